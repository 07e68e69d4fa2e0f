package dev.lanestep.bench.contender;

import dev.lanestep.NonFinite;
import dev.lanestep.StatePrecision;
import dev.lanestep.bench.scenario.Scenario;
import dev.lanestep.bench.scenario.Work;
import java.util.Arrays;
import java.util.List;

/** The columns of the comparison. */
public enum Entrant {
  /** Unchecked, as PyTorch's step is. */
  LANESTEP,
  /** The default step, which reads the gradients once more. */
  CHECKED,
  BFLOAT16,
  /** Direct buffers in the order of x86 and Arm. This and the next six are a {@link Feature}. */
  BUFFERS,
  BIG_ENDIAN,
  /** Slices of two flat arrays, at unequal offsets. */
  SLICES,
  /** A group for each tensor. */
  GROUPS,
  CLIP_VALUE,
  /** Every option of the rule that costs arithmetic or state. */
  OPTIONS,
  UPDATER,
  /** Checked, after a gradient and then 2,000 steps of zeros, and still on zeros. */
  AFTER_ZEROS,
  /** Checked, after a skipped step. */
  AFTER_SKIP,
  PYTORCH,
  LOOP,
  CEILING;

  public static List<Entrant> of(Scenario scenario) {
    return Arrays.stream(values()).filter(entrant -> entrant.enters(scenario.work())).toList();
  }

  private boolean enters(Work work) {
    return switch (this) {
      case LANESTEP, PYTORCH -> work != Work.HISTORY && work != Work.FEATURES;
      case CHECKED -> work != Work.WHOLE; // Which has its norm already.
      case BFLOAT16 -> work == Work.WHOLE || work == Work.FEATURES;
      case BUFFERS, BIG_ENDIAN, SLICES, GROUPS, CLIP_VALUE, OPTIONS, UPDATER ->
          work == Work.FEATURES;
      case AFTER_ZEROS, AFTER_SKIP -> work == Work.HISTORY;
      case LOOP, CEILING -> work == Work.BARE || work == Work.WHOLE || work.microBatches > 0;
    };
  }

  public boolean isPeer() {
    return this == PYTORCH || this == LOOP || this == CEILING;
  }

  /** Whether its weights must agree with the other contenders'. */
  boolean computesTheUpdate() {
    return this != CEILING && this != AFTER_ZEROS && this != OPTIONS;
  }

  public Contender create(Scenario scenario) {
    boolean sparse = scenario.work() == Work.SPARSE;
    return switch (this) {
      case PYTORCH -> sparse ? new TorchSparse(scenario) : new TorchDense(scenario);
      case LOOP -> new PlainJava(scenario, false);
      case CEILING -> new PlainJava(scenario, true);
      case LANESTEP ->
          new Lanestep(
              scenario,
              scenario.work() == Work.WHOLE ? NonFinite.FAIL : NonFinite.UNCHECKED,
              StatePrecision.FULL);
      case CHECKED -> new Lanestep(scenario, NonFinite.FAIL, StatePrecision.FULL);
      case BFLOAT16 -> new Lanestep(scenario, NonFinite.FAIL, StatePrecision.BFLOAT16);
      case BUFFERS, BIG_ENDIAN, SLICES, GROUPS, CLIP_VALUE, OPTIONS, UPDATER ->
          new Feature(scenario, this);
      case AFTER_ZEROS -> new Lanestep(scenario, NonFinite.FAIL, StatePrecision.FULL).afterZeros();
      case AFTER_SKIP -> new Lanestep(scenario, NonFinite.SKIP, StatePrecision.FULL).afterSkip();
    };
  }
}
