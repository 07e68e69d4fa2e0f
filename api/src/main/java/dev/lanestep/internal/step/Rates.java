package dev.lanestep.internal.step;

import dev.lanestep.internal.Arguments;
import java.lang.System.Logger.Level;
import java.util.function.LongToDoubleFunction;

/** Where a run stands in its schedules, and the rates that follow from that. */
public final class Rates {
  private static final System.Logger LOG = System.getLogger("dev.lanestep.load");

  private final LongToDoubleFunction schedule;

  /** The step count at which the schedules are at their step 0. */
  private long start;

  private double scale = 1;
  private boolean restarted;
  private boolean justLoaded;

  Rates(LongToDoubleFunction schedule) {
    this.schedule = schedule;
  }

  public long start() {
    return start;
  }

  public double scale() {
    return scale;
  }

  /** Whether the caller asked for a restart at this step count, and no load has come since. */
  public boolean wasRestartedAt(long steps) {
    return restarted && start == steps;
  }

  public void restart(long steps) {
    start = steps;
    restarted = true;
  }

  public void setScale(double scale) {
    Arguments.check(
        Arguments.isRate(scale),
        "setRateScale: the scale must be finite and not negative, but is %s",
        scale);
    this.scale = scale;
  }

  public void restore(long start, double scale) {
    this.start = start;
    this.scale = scale;
    restarted = false;
    justLoaded = true;
  }

  /** Gives each group its rate. Returns the optimizer's own if one has that, or else the first. */
  double assign(StepGroup[] groups, long steps) {
    long step = steps - start;
    double own = Double.NaN;
    double reported = Double.NaN;
    boolean moves = false;
    for (StepGroup group : groups) {
      Recipe recipe = group.recipe;
      if (recipe.schedule == null && Double.isNaN(own)) {
        own = Arguments.checkRate(schedule.applyAsDouble(step), step);
      }
      double rate =
          recipe.schedule == null
              ? own * recipe.rateScale
              : Arguments.checkRate(recipe.schedule.applyAsDouble(step), step);
      group.rate = Arguments.checkRate(rate * scale, step);
      moves |= rate > 0;
      if (Double.isNaN(reported) || (recipe.schedule == null && recipe.rateScale == 1)) {
        reported = group.rate;
      }
    }
    if (justLoaded && groups.length > 0) {
      if (step > 0 && (own == 0 || !moves)) {
        warnOfTheEnd(step);
      }
      justLoaded = false;
    }
    return reported;
  }

  private static void warnOfTheEnd(long step) {
    LOG.log(
        Level.WARNING,
        "the loaded run is at step "
            + step
            + " of its schedule, where the rate is 0. If the schedule is over, every rate from here"
            + " on is 0: call restartSchedule() after the load, or use a longer schedule");
  }
}
