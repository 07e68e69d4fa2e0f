package dev.lanestep.tribuo;

import java.util.Arrays;

/**
 * One array of a tensor's state, row after row.
 *
 * <p>In Tribuo all of the state decays at every step, also where a sparse gradient has no entry.
 * That decay is kept as one factor, so that a sparse step costs only what it touches. The rule
 * itself decays the factor, which goes through the step as one more element, with a gradient of 0.
 */
final class StateArray {
  /** Below this the factor is multiplied in: at a decay of 0.9, every 2,186 sparse steps. */
  private static final double SMALLEST_FACTOR = 1e-100;

  /** An element's value is what is held here times {@link #factor}. */
  private double[] held;

  private double factor = 1;

  StateArray(int length, double initial) {
    held = new double[length];
    Arrays.fill(held, initial);
  }

  /**
   * The values, for a dense step to update and then hand to {@link #adopt}. After sparse steps they
   * are a copy, so that a refused step does not even change how they are rounded.
   */
  double[] values() {
    return factor == 1 ? held : timesFactor(new double[held.length]);
  }

  void adopt(double[] values) {
    held = values;
    factor = 1;
  }

  void readAll(double[] values, int at) {
    System.arraycopy(values(), 0, values, at, held.length);
  }

  void writeAll(double[] values, int at) {
    System.arraycopy(values, at, held, 0, held.length);
    factor = 1;
  }

  /**
   * Reads the values at {@code positions[from..to)} into the same range of {@code values}, and the
   * factor into {@code values[to]}.
   */
  void gather(int[] positions, double[] values, int from, int to) {
    for (int i = from; i < to; i++) {
      values[i] = held[positions[i]] * factor;
    }
    values[to] = factor;
  }

  /** Ends a sparse step: writes back what was gathered and updated. */
  void scatter(int[] positions, double[] values, int from, int to) {
    factor = values[to];
    if (factor < SMALLEST_FACTOR || !tryScatter(positions, values, from, to)) {
      adopt(timesFactor(held));
      tryScatter(positions, values, from, to);
    }
  }

  /** Fails if a value is too large to be divided by the factor. */
  private boolean tryScatter(int[] positions, double[] values, int from, int to) {
    double inverse = 1 / factor;
    for (int i = from; i < to; i++) {
      double value = values[i] * inverse;
      if (Double.isInfinite(value)) {
        return false;
      }
      held[positions[i]] = value;
    }
    return true;
  }

  private double[] timesFactor(double[] target) {
    for (int i = 0; i < held.length; i++) {
      target[i] = held[i] * factor;
    }
    return target;
  }
}
