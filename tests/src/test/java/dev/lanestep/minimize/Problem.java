package dev.lanestep.minimize;

import java.util.Arrays;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.function.IntToDoubleFunction;
import java.util.stream.IntStream;

/**
 * A function to minimize, from a start, within bounds and under L1 penalties.
 *
 * @param published its least value, or that of the local minimum near the start; NaN if unknown
 */
@SuppressWarnings("ArrayRecordComponent")
record Problem(
    String name,
    Differentiable function,
    double[] start,
    double[] lower,
    double[] upper,
    double[] penalties,
    double published) {
  static final double INFINITY = Double.POSITIVE_INFINITY;

  static Problem of(String name, Differentiable function, double... start) {
    int n = start.length;
    return new Problem(
        name,
        function,
        start,
        vector(n, i -> -INFINITY),
        vector(n, i -> INFINITY),
        new double[n],
        Double.NaN);
  }

  /** The sum of the squares of some residuals. */
  static Problem squares(String name, Function<Dual[], Dual[]> residuals, double... start) {
    return of(
        name,
        (x, gradient) -> {
          Dual[] each = residuals.apply(Dual.variables(x));
          Dual sum = Dual.sum(0, each.length - 1, i -> each[i].square());
          Arrays.setAll(gradient, sum::component);
          return sum.value;
        },
        start);
  }

  /** The same for so many residuals, which are numbered from 1. */
  static Problem squares(
      String name, int count, BiFunction<Dual[], Integer, Dual> residual, double... start) {
    return squares(
        name,
        x ->
            IntStream.rangeClosed(1, count)
                .mapToObj(i -> residual.apply(x, i))
                .toArray(Dual[]::new),
        start);
  }

  static double[] vector(int length, IntToDoubleFunction element) {
    return IntStream.range(0, length).mapToDouble(element).toArray();
  }

  Problem least(double value) {
    return new Problem(name, function, start, lower, upper, penalties, value);
  }

  Problem from(String how, double... newStart) {
    return new Problem(name + " " + how, function, newStart, lower, upper, penalties, Double.NaN);
  }

  Problem within(String how, IntToDoubleFunction low, IntToDoubleFunction high) {
    int n = start.length;
    return new Problem(
        name + " " + how, function, start, vector(n, low), vector(n, high), penalties, Double.NaN);
  }

  Problem penalized(String how, IntToDoubleFunction penalty) {
    return new Problem(
        name + " " + how, function, start, lower, upper, vector(start.length, penalty), Double.NaN);
  }

  /** The defaults, with only the options that the problem needs. */
  Lbfgs lbfgs() {
    Lbfgs lbfgs = Lbfgs.defaults();
    if (Arrays.stream(lower).anyMatch(Double::isFinite)
        || Arrays.stream(upper).anyMatch(Double::isFinite)) {
      lbfgs = lbfgs.withBounds(lower, upper);
    }
    return Arrays.stream(penalties).sum() > 0 ? lbfgs.withL1(penalties) : lbfgs;
  }

  Result solve() {
    return lbfgs().minimize(function, start);
  }

  @Override
  public String toString() {
    return name;
  }
}
