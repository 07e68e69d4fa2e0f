package dev.lanestep.bench.contender;

import dev.lanestep.StatePrecision;
import dev.lanestep.bench.scenario.Scenario;
import dev.lanestep.bench.scenario.Work;
import java.util.EnumSet;
import java.util.Locale;

/** Who does a scenario's work: Lanestep with one feature in use, or a yardstick. */
public enum Entrant {
  /** An optimizer on plain arrays. */
  LANESTEP,
  /** A call of an updater for each tensor. */
  UPDATER,
  BFLOAT16,
  INT8,
  /** Direct buffers in the order of x86 and Arm. */
  BUFFERS,
  BIG_ENDIAN,
  /** Slices of two flat arrays, at unequal offsets. */
  SLICES,
  /** A {@code float[][]} with rows of 64. */
  ROWS64,
  ROWS8,
  /** A group for each tensor. */
  GROUPS,
  CLIP_VALUE,
  /** With a moving average of the weights. */
  AVERAGED,
  /** Every option of the rule that costs arithmetic or state. */
  OPTIONS,
  /** After a gradient and then 2,000 steps of zeros, and still on zeros. */
  AFTER_ZEROS,
  /** Lanestep's AdamW, whatever the rule. */
  ADAMW,
  PYTORCH,
  /** Plain Java loops that C2 vectorizes, and a bare vector loop for any norm. */
  LOOP,
  /** The loop's loads and stores with one addition each. */
  CEILING,
  /** No optimizer, but a trainer's own vector loop in another width than Lanestep's. */
  TRAINER,
  /** The trainer's arithmetic as a plain loop. */
  TRAINER_LOOP;

  public String id() {
    return name().toLowerCase(Locale.ROOT);
  }

  /** Whether it can do that work. */
  public boolean enters(Scenario scenario) {
    Work work = scenario.work();
    if (!scenario.algorithm().isElementwise()
        && (this == LOOP || this == CEILING || work == Work.SPARSE)) {
      return false;
    }
    return switch (this) {
      case LANESTEP, AVERAGED, ADAMW -> true;
      case PYTORCH -> work != Work.CHECKED;
      case UPDATER -> AFTER_ZEROS.enters(scenario) && scenario.algorithm().suitsAnUpdater();
      case AFTER_ZEROS, ROWS64, ROWS8 -> work == Work.BARE || work == Work.CHECKED;
      default -> work != Work.DOUBLE && work != Work.SPARSE;
    };
  }

  /** Whether this one's time is worth stating as a multiple of the other's. */
  public boolean isMeasuredBy(Entrant other) {
    return switch (this) {
      case ADAMW, PYTORCH, LOOP, CEILING, TRAINER_LOOP -> false;
      case TRAINER -> other == TRAINER_LOOP;
      default ->
          other != this && EnumSet.of(LANESTEP, ADAMW, PYTORCH, LOOP, CEILING).contains(other);
    };
  }

  StatePrecision precision() {
    return switch (this) {
      case BFLOAT16 -> StatePrecision.BFLOAT16;
      case INT8 -> StatePrecision.INT8;
      default -> StatePrecision.FULL;
    };
  }

  /** How far rounding its state may move an update, as a share of that. */
  double tolerance() {
    return this == INT8 ? 0.15 : this == BFLOAT16 ? 1e-2 : 1e-3;
  }

  /** Whether its weights must agree with the other contenders'. */
  boolean computesTheUpdate() {
    return switch (this) {
      case OPTIONS, AFTER_ZEROS, ADAMW, CEILING, TRAINER, TRAINER_LOOP -> false;
      default -> true;
    };
  }

  public Contender create(Scenario scenario) {
    return switch (this) {
      case PYTORCH ->
          scenario.work() == Work.SPARSE ? new TorchSparse(scenario) : new TorchDense(scenario);
      case LOOP, CEILING -> new PlainJava(scenario, this == CEILING);
      case TRAINER, TRAINER_LOOP -> new Trainer(scenario, this == TRAINER);
      case UPDATER -> new ByUpdater(scenario);
      case AFTER_ZEROS -> new ByOptimizer(scenario, this).afterZeros();
      default -> new ByOptimizer(scenario, this);
    };
  }
}
