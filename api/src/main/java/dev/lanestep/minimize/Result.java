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
    /** The gradient or the point was not finite, or had a norm past 1e140. */
    DIVERGED,
    /**
     * The point has stopped moving, and no higher rate is to come: the schedule has reached 0, the
     * steps are lost to rounding, or weight decay cancels them.
     */
    STALLED
  }

  private final double[] point;
  private final long steps;
  private final Reason reason;

  Result(double[] point, long steps, Reason reason) {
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
    return reason + " after " + steps + " steps at " + where;
  }
}
