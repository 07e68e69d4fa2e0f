package dev.lanestep.internal.lbfgs;

import dev.lanestep.internal.Arguments;
import java.util.Arrays;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The bounds and the L1 penalties of a problem, either of which may be absent. Immutable. */
public final class Constraints {
  public static final Constraints NONE = new Constraints(null, null, null, 0);

  final double @Nullable [] lower;
  final double @Nullable [] upper;
  final double @Nullable [] penalties;

  /** Stands for the penalties until the dimension is known. */
  private final double penalty;

  private Constraints(
      double @Nullable [] lower,
      double @Nullable [] upper,
      double @Nullable [] penalties,
      double penalty) {
    this.lower = lower;
    this.upper = upper;
    this.penalties = penalties;
    this.penalty = penalty;
  }

  public Constraints withBounds(double[] lowerBounds, double[] upperBounds) {
    double[] low = Objects.requireNonNull(lowerBounds, "lower").clone();
    double[] high = Objects.requireNonNull(upperBounds, "upper").clone();
    Arguments.check(
        low.length == high.length,
        "there are %d lower bounds, but %d upper ones",
        low.length,
        high.length);
    for (int i = 0; i < low.length; i++) {
      if (!(low[i] <= high[i] && low[i] <= Double.MAX_VALUE && high[i] >= -Double.MAX_VALUE)) {
        throw Arguments.refusal(
            "no number lies between the lower bound %s and the upper bound %s, at index %d",
            low[i], high[i], i);
      }
    }
    return new Constraints(low, high, penalties, penalty);
  }

  public Constraints withPenalty(double all) {
    Arguments.check(
        isPenalty(all), "the L1 penalty must be finite and not negative, but is %s", all);
    return new Constraints(lower, upper, null, all);
  }

  public Constraints withPenalties(double[] each) {
    double[] own = Objects.requireNonNull(each, "penalties").clone();
    for (int i = 0; i < own.length; i++) {
      if (!isPenalty(own[i])) {
        throw Arguments.refusal(
            "an L1 penalty must be finite and not negative, but is %s at index %d", own[i], i);
      }
    }
    return new Constraints(lower, upper, own, 0);
  }

  private static boolean isPenalty(double penalty) {
    return penalty >= 0 && Double.isFinite(penalty);
  }

  public void checkDimensions(int dimensions) {
    checkLength("bounds", lower, dimensions);
    checkLength("L1 penalties", penalties, dimensions);
  }

  /** These constraints for a point with so many coordinates. */
  public Constraints inDimensions(int dimensions) {
    if (penalty == 0) {
      return this;
    }
    double[] each = new double[dimensions];
    Arrays.fill(each, penalty);
    return new Constraints(lower, upper, each, 0);
  }

  private static void checkLength(String what, double @Nullable [] values, int dimensions) {
    if (values != null && values.length != dimensions) {
      throw Arguments.refusal(
          "the point has %d coordinates, but there are %s for %d", dimensions, what, values.length);
    }
  }

  public double lower(int coordinate) {
    return lower == null ? Double.NEGATIVE_INFINITY : lower[coordinate];
  }

  public double upper(int coordinate) {
    return upper == null ? Double.POSITIVE_INFINITY : upper[coordinate];
  }

  /** The nearest number within the bounds of a coordinate. */
  public double clamp(int coordinate, double value) {
    return Math.min(Math.max(value, lower(coordinate)), upper(coordinate));
  }

  /** The nearest point within the bounds, in a new array. */
  public double[] clamp(double[] point) {
    double[] inside = new double[point.length];
    Arrays.setAll(inside, i -> clamp(i, point[i]));
    return inside;
  }

  /** Whether every bound is finite. */
  boolean isBox() {
    return lower != null
        && upper != null
        && Stream.of(lower, upper).flatMapToDouble(Arrays::stream).allMatch(Double::isFinite);
  }

  /** How fast a coordinate with this slope can lower the value and its penalty; 0 if it is held. */
  double descent(int coordinate, double value, double slope) {
    double cost = penalties == null ? penalty : penalties[coordinate];
    double up = value == upper(coordinate) ? 0 : (value < 0 ? cost : -cost) - slope;
    double down = value == lower(coordinate) ? 0 : (value > 0 ? cost : -cost) + slope;
    return Math.max(0, Math.max(up, down));
  }

  /** How far a point can go in a direction before some coordinate meets an edge. */
  double firstEdge(double[] point, double[] direction) {
    double least = Double.POSITIVE_INFINITY;
    for (int i = 0; i < point.length; i++) {
      double edge = direction[i] > 0 ? upper(i) : lower(i);
      boolean crossesZero = direction[i] > 0 ? point[i] < 0 && edge > 0 : point[i] > 0 && edge < 0;
      edge = crossesZero && penalties != null && penalties[i] > 0 ? 0 : edge;
      least = direction[i] == 0 ? least : Math.min(least, (edge - point[i]) / direction[i]);
    }
    return least;
  }

  boolean exist() {
    return lower != null || penalties != null;
  }

  /** Two vectors, and then those of these constraints, as the loops take them. */
  double[][] after(double[] first, double[] second) {
    return Stream.of(first, second, lower, upper, penalties)
        .filter(Objects::nonNull)
        .toArray(double[][]::new);
  }
}
