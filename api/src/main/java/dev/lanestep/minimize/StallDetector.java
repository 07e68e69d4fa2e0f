package dev.lanestep.minimize;

import dev.lanestep.Schedule;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** Notices that a run's point stands still, and that no higher rate is to come. */
final class StallDetector {
  /** Under a rate above 0, momentum may be building up, or a rare example be yet to come. */
  private static final int STILL_STEPS = 1024;

  private static final int STILL_EPOCHS = 32;

  /** The schedule is read at every step for so far ahead, and in growing strides beyond. */
  private static final int STEPS_READ_AHEAD = 1 << 20;

  private final Minimizer settings;

  /** The schedule's own step, which lags behind the run's if batches are skipped. */
  private long step;

  private double rate = Double.NaN;
  private long risesAt;

  /** A copy of the point, from now and then, for as long as the point equals it. */
  private double @Nullable [] held;

  private long stillSteps;

  StallDetector(Minimizer settings) {
    this.settings = settings;
  }

  /** The run's schedule, through which the detector learns each rate that is used. */
  Schedule schedule() {
    return asked -> {
      step = asked;
      rate = settings.schedule.rate(asked);
      return rate;
    };
  }

  /** To be called after every step. */
  boolean isStalled(long steps, long stepsPerEpoch, double[] x) {
    // Without a tolerance the gradient may be noise, which can be 0 for any length of time.
    boolean waits = settings.testsGradient();
    if (!Arrays.equals(x, held)) {
      held = rate == 0 || (waits && steps % STILL_STEPS == 0) ? x.clone() : null;
      stillSteps = 0;
      return false;
    }
    stillSteps++;
    boolean waited = stillSteps >= STILL_STEPS && stillSteps / STILL_EPOCHS >= stepsPerEpoch;
    return (rate == 0 || (waits && waited)) && !rateRises(settings.maxSteps - steps);
  }

  private boolean rateRises(long stepsLeft) {
    // The sum turns negative if the run has no limit to speak of.
    for (long ahead = 1;
        risesAt <= step && ahead <= stepsLeft && step + ahead > 0;
        ahead += 1 + ahead / STEPS_READ_AHEAD * (STEPS_READ_AHEAD / 1024)) {
      if (mayBeHigher(step + ahead)) {
        risesAt = step + ahead;
      }
    }
    return risesAt > step;
  }

  private boolean mayBeHigher(long later) {
    try {
      return settings.schedule.rate(later) > rate;
    } catch (RuntimeException e) {
      return true; // It is thrown again if the run gets there, which a callback may prevent.
    }
  }
}
