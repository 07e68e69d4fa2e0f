package dev.lanestep.minimize;

import dev.lanestep.internal.lbfgs.Constraints;
import dev.lanestep.internal.lbfgs.Differences;
import java.util.Arrays;

/**
 * The worst component of a gradient, as {@link Lbfgs#checkGradient} found it.
 *
 * @param component its index
 * @param given what the function says of it
 * @param estimated what the function's values say
 * @param error the part of their difference that the estimate's own error cannot explain, as a
 *     share of the larger; infinite if either is not finite
 */
public record GradientCheck(int component, double given, double estimated, double error) {
  private static final double MAX_ERROR = 1e-4;

  /** A function's value is taken to be off by so many roundings. */
  private static final int ROUNDINGS = 16;

  /** And each component by this share of the largest. */
  private static final double FLOOR = 1e-9;

  /** Whether the error is at most 1e-4. */
  public boolean passes() {
    return error <= MAX_ERROR;
  }

  @Override
  public String toString() {
    return "the gradient %s: its worst component, at index %s, is %s, and differences give %s"
        .formatted(passes() ? "passes" : "is wrong", component, given, estimated);
  }

  static GradientCheck of(Differentiable function, Constraints constraints, double[] x) {
    double[] gradient = new double[x.length];
    double value = function.evaluate(x.clone(), gradient);
    Require.that(Double.isFinite(value), "the function's value must be finite at the point", value);
    double floor =
        FLOOR * Arrays.stream(gradient).filter(Double::isFinite).map(Math::abs).max().orElse(0);
    double[] unused = new double[x.length];
    Differences differences =
        new Differences(
            beside -> {
              Arrays.fill(unused, 0);
              return function.evaluate(beside, unused);
            },
            constraints,
            x.length);
    GradientCheck worst = null;
    for (int i = 0; i < x.length; i++) {
      if (constraints.lower(i) < constraints.upper(i)) {
        double estimate = differences.slope(x, value, i, 1);
        // A longer step shows what the curvature does to it, and a shorter one what noise does.
        double doubt =
            Math.abs(estimate - differences.slope(x, value, i, 2))
                + 2 * Math.abs(estimate - differences.slope(x, value, i, 0.125))
                + ROUNDINGS * differences.resolution(x, value, i)
                + floor;
        double excess = Math.abs(gradient[i] - estimate) - doubt;
        double share = excess / Math.max(Math.abs(gradient[i]), Math.abs(estimate));
        double error = Double.isFinite(excess) ? Math.max(0, share) : Double.POSITIVE_INFINITY;
        var check = new GradientCheck(i, gradient[i], estimate, excess <= 0 ? 0 : error);
        worst = worst == null || check.isWorseThan(worst) ? check : worst;
      }
    }
    if (worst == null) {
      throw new IllegalArgumentException("no coordinate can move, so none can be checked");
    }
    return worst;
  }

  private boolean isWorseThan(GradientCheck other) {
    return error == other.error
        ? Math.abs(given - estimated) > Math.abs(other.given - other.estimated)
        : error > other.error;
  }
}
