package dev.lanestep.bench;

import dev.lanestep.NonFinite;
import dev.lanestep.StatePrecision;
import java.util.Arrays;
import java.util.List;

/** The columns of the comparison. */
enum Entrant {
  /** Unchecked, as PyTorch's step is. */
  LANESTEP,
  /** The default step, which reads the gradients once more. */
  CHECKED,
  BFLOAT16,
  /** Checked, after a gradient and then 2,000 steps of zeros, and still on zeros. */
  AFTER_ZEROS,
  /** Checked, after a skipped step. */
  AFTER_SKIP,
  PYTORCH,
  LOOP,
  CEILING;

  static List<Entrant> of(Scenario scenario) {
    return Arrays.stream(values()).filter(entrant -> entrant.enters(scenario.work())).toList();
  }

  private boolean enters(Work work) {
    return switch (this) {
      case LANESTEP, PYTORCH -> work != Work.HISTORY;
      case CHECKED -> work != Work.WHOLE; // Which has its norm already.
      case BFLOAT16 -> work == Work.WHOLE;
      case AFTER_ZEROS, AFTER_SKIP -> work == Work.HISTORY;
      case LOOP, CEILING -> work == Work.BARE || work == Work.WHOLE || work.microBatches > 0;
    };
  }

  boolean isPeer() {
    return this == PYTORCH || this == LOOP || this == CEILING;
  }

  /** Whether its weights must agree with the other contenders'. */
  boolean computesTheUpdate() {
    return this != CEILING && this != AFTER_ZEROS;
  }

  Contender create(Scenario scenario) {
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
      case AFTER_ZEROS -> new Lanestep(scenario, NonFinite.FAIL, StatePrecision.FULL).afterZeros();
      case AFTER_SKIP -> new Lanestep(scenario, NonFinite.SKIP, StatePrecision.FULL).afterSkip();
    };
  }
}
