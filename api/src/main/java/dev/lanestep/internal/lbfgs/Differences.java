package dev.lanestep.internal.lbfgs;

import java.util.function.ToDoubleFunction;

/** Estimates slopes from a function's values, without leaving the bounds. */
public final class Differences {
  /** The cube root of the precision, which balances rounding against the third derivative. */
  private static final double STEP = 6e-6;

  // A slope that looks like 0 is taken again over ever wider steps, up to a tenth of the
  // coordinate.
  private static final int WIDENING = 4;
  private static final int MAX_STRETCH = 1 << 14;

  private final ToDoubleFunction<double[]> function;
  private final Constraints constraints;

  /** The function gets a copy each time, so it cannot disturb the next call. */
  private final double[] lent;

  private long calls;

  public Differences(ToDoubleFunction<double[]> function, Constraints constraints, int dimensions) {
    this.function = function;
    this.constraints = constraints;
    this.lent = new double[dimensions];
  }

  public long calls() {
    return calls;
  }

  /** Writes the gradient, and returns the value. */
  public double evaluate(double[] x, double[] gradient) {
    double value = valueAt(x);
    for (int i = 0; i < x.length && Double.isFinite(value); i++) {
      gradient[i] = slope(x, value, i, 1);
    }
    return value;
  }

  /** Whether a point that looks flat may have a slope past the limit, which rounding has hidden. */
  public boolean hidesSlope(double[] x, double limit) {
    double value = valueAt(x);
    for (int i = 0; i < x.length; i++) {
      double resolution = resolution(x, value, i);
      if (resolution > limit
          || (Math.abs(slope(x, value, i, 1)) <= resolution
              && fallsFartherOut(x, value, i, limit))) {
        return true;
      }
    }
    return false;
  }

  /**
   * A function may round more coarsely than a double, as a float does. A real slope is then the
   * same over two wider steps, whereas the error that curvature causes grows with the step.
   */
  private boolean fallsFartherOut(double[] x, double value, int i, double limit) {
    double narrower = 0;
    for (int stretch = WIDENING; stretch <= MAX_STRETCH; stretch *= WIDENING) {
      double wider = slope(x, value, i, stretch);
      if (constraints.descent(i, x[i], narrower) - 2 * Math.abs(wider - narrower) > limit) {
        return true;
      }
      narrower = wider;
    }
    return false;
  }

  /** The least slope of a coordinate that the rounding of this value would not hide. */
  public double resolution(double[] x, double value, int coordinate) {
    double room = constraints.upper(coordinate) - constraints.lower(coordinate);
    return room == 0 ? 0 : Math.ulp(value) / Math.min(room, 2 * step(x[coordinate]));
  }

  private static double step(double coordinate) {
    return STEP * Math.max(1, Math.abs(coordinate));
  }

  /**
   * The slope of a parabola through the point and two beside it: one on each side, or near a bound
   * both on the side that has more room.
   *
   * @param stretch a multiple of the usual step
   */
  public double slope(double[] x, double value, int i, double stretch) {
    double step = stretch * step(x[i]);
    double below = x[i] - constraints.lower(i);
    double above = constraints.upper(i) - x[i];
    boolean central = below >= step && above >= step;
    step = Math.copySign(Math.min(step, Math.max(below, above) / 2), above >= below ? 1 : -1);
    double near = constraints.clamp(i, x[i] + step);
    double far = constraints.clamp(i, central ? x[i] - step : x[i] + 2 * step);
    double a = near - x[i];
    double b = far - x[i];
    if (b == 0) {
      return 0;
    }
    double farSlope = (valueAt(x, i, far) - value) / b;
    if (a == 0 || a == b) {
      return farSlope;
    }
    double nearSlope = (valueAt(x, i, near) - value) / a;
    return (b * nearSlope - a * farSlope) / (b - a);
  }

  private double valueAt(double[] x) {
    System.arraycopy(x, 0, lent, 0, x.length);
    return call();
  }

  private double valueAt(double[] x, int i, double coordinate) {
    System.arraycopy(x, 0, lent, 0, x.length);
    lent[i] = coordinate;
    return call();
  }

  private double call() {
    calls++;
    return function.applyAsDouble(lent);
  }
}
