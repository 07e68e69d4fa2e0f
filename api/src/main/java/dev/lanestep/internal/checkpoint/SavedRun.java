package dev.lanestep.internal.checkpoint;

import dev.lanestep.internal.step.Accumulation;
import dev.lanestep.internal.step.Training;

/** What a checkpoint says of a run as a whole; docs/checkpoint-format.md has the format. */
record SavedRun(
    long steps, long scheduleStart, double rateScale, boolean mayHaveOverflowed, Pending pending) {
  static final String FORMAT_NAME = "lanestep";
  static final int FORMAT_VERSION = 2;

  // The keys of the metadata.
  static final String FORMAT = "format";
  static final String VERSION = "version";
  static final String STEP = "step";
  static final String ACCUMULATING = "accumulating";
  static final String UNIT = "accumulation_unit";
  static final String TOTAL = "accumulation_total";

  // From version 2.
  static final String SCALE = "accumulation_scale";
  static final String SCHEDULE_START = "schedule_start";
  static final String RATE_SCALE = "rate_scale";
  static final String MAY_HAVE_OVERFLOWED = "may_have_overflowed";
  static final String STATE_PRECISION = "state_precision";
  static final String AVERAGE_DECAY = "average_decay";

  /** The micro-batches that wait for a step; {@code total} is 0 if there are none. */
  record Pending(boolean accumulating, double unit, double total, double scale) {}

  static SavedRun of(Training training) {
    Accumulation sum = training.accumulation;
    return new SavedRun(
        training.steps(),
        training.rates.start(),
        training.rates.scale(),
        training.model.members.stream().anyMatch(member -> member.recipe.mayHaveOverflowed),
        new Pending(sum.used, sum.unit, sum.total, sum.scale));
  }

  boolean isPending() {
    return pending.total > 0;
  }

  SavedRun withNothingPending() {
    return new SavedRun(
        steps,
        scheduleStart,
        rateScale,
        mayHaveOverflowed,
        new Pending(pending.accumulating, 0, 0, 1));
  }
}
