package dev.lanestep.internal.lbfgs;

import java.util.function.DoubleFunction;
import java.util.function.DoubleSupplier;
import org.jspecify.annotations.Nullable;

/**
 * One search for a step that meets the strong Wolfe conditions. It chooses its trials as Moré and
 * Thuente do (1994, section 4). Where rounding hides the change in value, it goes by the slopes, as
 * Hager and Zhang do (2005, section 4).
 */
final class LineSearch {
  private static final double DECREASE = 1e-4;
  private static final double FLATTENING = 0.9;

  /** A change in value of this share of it may be all rounding. */
  static final double NOISE = 1e-12;

  // Once a trial has gone too far, the search ends after so many more, or so many that tell
  // nothing.
  private static final int MAX_TRIALS = 30;
  private static final int MAX_REPEATS = 2;

  private static final double MIN_GROWTH = 1.1;
  private static final double MAX_GROWTH = 4;
  private static final double SHRINKAGE = 0.66;
  private static final double RETREAT = 0.25;

  /**
   * The function at a distance along the path.
   *
   * @param rise its value, less that at the start
   * @param slopeAtStart of the coordinates that have not stopped at an edge on the way
   */
  record Trial(double distance, double rise, double slope, double slopeAtStart) {
    boolean isFinite() {
      return Double.isFinite(rise) && Double.isFinite(slope);
    }
  }

  enum Outcome {
    /** The last trial is the step. */
    FOUND,
    FAILED,
    /** The function still fell where the path left the range of sound points. */
    ENDLESS
  }

  private final double startSlope;
  private final double noise;

  /** The interval's lower end by value. It falls from there towards the other, if there is one. */
  private Trial low;

  private @Nullable Trial high;

  /** The trial of least value, which may be the start. */
  Trial best;

  /** Where the slopes put the minimum, if one of them has turned upwards. */
  double turn = Double.POSITIVE_INFINITY;

  LineSearch(double value, double slope) {
    startSlope = slope;
    noise = NOISE * Math.abs(value);
    low = new Trial(0, 0, slope, slope);
    best = low;
  }

  /** Searches from a distance of 1. The path gives null for a point that is too far out to try. */
  Outcome run(DoubleFunction<@Nullable Trial> path, DoubleSupplier firstCorner) {
    double distance = 1;
    double width = Double.POSITIVE_INFINITY;
    double earlierWidth = width;
    double corner = Double.NaN;
    boolean triedCorner = false;
    for (int trials = 0, repeats = 0; trials < MAX_TRIALS && repeats < MAX_REPEATS; ) {
      Trial seen = path.apply(distance);
      if (seen == null && high == null && best.rise < 0) {
        return Outcome.ENDLESS;
      }
      Trial trial = seen == null ? new Trial(distance, Double.NaN, Double.NaN, 0) : note(seen);
      if (isAcceptable(trial)) {
        return Outcome.FOUND;
      }
      repeats += high != null && trial.slope == low.slope && Math.abs(trial.rise) <= noise ? 1 : 0;
      distance = narrow(trial);
      if (high != null) {
        trials++;
        double span = high.distance - low.distance;
        double share = (distance - low.distance) / span;
        boolean slow = Math.abs(span) >= SHRINKAGE * earlierWidth;
        distance = slow || !(share > 0 && share < 1) ? low.distance + span / 2 : distance;
        if (high.isFinite() && isBent(high) && !triedCorner) {
          // The path may turn uphill at a corner, to which interpolation would only creep.
          corner = Double.isNaN(corner) ? firstCorner.getAsDouble() : corner;
          triedCorner = distance < corner && corner < high.distance;
          distance = triedCorner ? corner : distance;
        }
        earlierWidth = width;
        width = Math.abs(span);
      }
    }
    return Outcome.FAILED;
  }

  /** Returns the trial, with the rise that its slopes imply if rounding hides the real one. */
  private Trial note(Trial trial) {
    if (!trial.isFinite()) {
      return trial;
    }
    best = trial.rise < best.rise ? trial : best;
    if (trial.slope >= 0) {
      turn = trial.distance * startSlope / (startSlope - trial.slope);
    }
    double implied = trial.distance * (trial.slopeAtStart + trial.slope) / 2;
    return Math.abs(trial.rise) <= noise && Math.abs(implied) <= noise
        ? new Trial(trial.distance, implied, trial.slope, trial.slopeAtStart)
        : trial;
  }

  private static boolean hasFallen(Trial trial) {
    return trial.isFinite()
        && trial.rise <= DECREASE * trial.distance * Math.min(0, trial.slopeAtStart);
  }

  /**
   * No step need be flat where the path has a corner, or just short of where the function is not
   * finite.
   */
  private boolean isAcceptable(Trial trial) {
    boolean blocked = high != null && (!high.isFinite() || isBent(trial));
    boolean farEnough = trial.slope >= FLATTENING * startSlope || blocked;
    boolean nearEnough = trial.slope <= -FLATTENING * startSlope || isBent(trial);
    return hasFallen(trial) && farEnough && nearEnough;
  }

  /** Whether some coordinate has stopped at an edge on the way. */
  private boolean isBent(Trial trial) {
    return trial.slopeAtStart != startSlope;
  }

  /** Makes the trial an end of the interval, and returns the next distance to try. */
  private double narrow(Trial trial) {
    Trial old = low;
    double span = trial.distance - old.distance;
    if (!trial.isFinite()) {
      high = trial;
      return old.distance + RETREAT * span;
    }
    double cubic = cubicMinimum(old, trial);
    if (trial.rise > old.rise || !hasFallen(trial)) {
      high = trial;
      double parabola =
          old.distance + span / 2 * old.slope / (old.slope - (trial.rise - old.rise) / span);
      return isNearer(cubic, parabola, old) ? cubic : (cubic + parabola) / 2;
    }
    low = trial;
    double secant = trial.distance + span * trial.slope / (old.slope - trial.slope);
    if ((trial.slope > 0) != (old.slope > 0)) {
      high = old;
      return isNearer(cubic, secant, trial) ? secant : cubic;
    }
    boolean flattens = Math.abs(trial.slope) < Math.abs(old.slope);
    double limit = high == null ? trial.distance + MAX_GROWTH * span : high.distance;
    if (!flattens) {
      return high == null ? limit : cubicMinimum(trial, high);
    }
    cubic = (cubic - trial.distance) / span > 0 ? cubic : limit;
    if (high == null) {
      return Math.min(limit, Math.max(trial.distance + MIN_GROWTH * span, Math.max(cubic, secant)));
    }
    double guess = isNearer(cubic, secant, trial) ? cubic : secant;
    double farthest = trial.distance + SHRINKAGE * (limit - trial.distance);
    return isNearer(guess, farthest, trial) ? guess : farthest;
  }

  private static boolean isNearer(double one, double other, Trial to) {
    return Math.abs(one - to.distance) < Math.abs(other - to.distance);
  }

  /** Of the cubic with the values and slopes of both trials; NaN if it has none. */
  private static double cubicMinimum(Trial a, Trial b) {
    double span = b.distance - a.distance;
    double bend = a.slope + b.slope - 3 * (b.rise - a.rise) / span;
    double unit = Math.max(Math.abs(bend), Math.max(Math.abs(a.slope), Math.abs(b.slope)));
    double square = (bend / unit) * (bend / unit) - (a.slope / unit) * (b.slope / unit);
    double root = Math.copySign(unit * Math.sqrt(square), span);
    return a.distance + span * (root + bend - a.slope) / (2 * root + b.slope - a.slope);
  }
}
