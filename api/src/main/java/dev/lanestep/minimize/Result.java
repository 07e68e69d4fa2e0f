package dev.lanestep.minimize;

import java.util.Arrays;

/** Where a run ended, and why. */
public final class Result {
  private static final int COORDINATES_SHOWN = 16;

  /** Why a run ended. */
  public enum Reason {
    /** Every component of the full gradient at the point is smaller than the tolerance. */
    CONVERGED,
    /** The run took all the steps that it was allowed. */
    STEP_LIMIT,
    /** The progress callback said so. */
    STOPPED,
    /**
     * The gradient or the point was not finite, or had a norm past 1e140. For L-BFGS, the function
     * fell without end.
     */
    DIVERGED,
    /**
     * The point has stopped moving, and no higher rate is to come: the schedule has reached 0, the
     * steps are lost to rounding, or weight decay cancels them. For L-BFGS, rounding hides any
     * further gain, so the point is usually as good as a minimum.
     */
    STALLED,
    /**
     * L-BFGS found no step, though the gradient promised one, and the point is the best so far.
     * Most often the gradient is wrong: see {@link Lbfgs#checkGradient}.
     */
    LINE_SEARCH_FAILED
  }

  private final double[] point;
  private final long steps;
  private final Reason reason;
  private final double value;
  private final long evaluations;

  Result(double[] point, long steps, Reason reason) {
    this(point, steps, reason, Double.NaN, 0);
  }

  Result(double[] point, long steps, Reason reason, double value, long evaluations) {
    this.value = value;
    this.evaluations = evaluations;
    this.point = point;
    this.steps = steps;
    this.reason = reason;
  }

  /** The last point, which is finite even after divergence. The array is the caller's to keep. */
  public double[] point() {
    return point;
  }

  /** How many steps led to the point. */
  public long steps() {
    return steps;
  }

  /**
   * The function's value at the point, with the L1 penalty. It is NaN after a {@link Minimizer},
   * which sees only gradients.
   */
  public double value() {
    return value;
  }

  /** How often the function gave its value, which is never for a {@link Minimizer}. */
  public long evaluations() {
    return evaluations;
  }

  /** Why the run ended. */
  public Reason reason() {
    return reason;
  }

  @Override
  public String toString() {
    String where =
        point.length <= COORDINATES_SHOWN
            ? Arrays.toString(point)
            : "a point in " + point.length + " dimensions";
    String worth = Double.isNaN(value) ? "" : ", with the value " + value;
    String advice =
        reason == Reason.LINE_SEARCH_FAILED ? "; check the gradient with checkGradient" : "";
    return reason + " after " + steps + " steps at " + where + worth + advice;
  }
}
