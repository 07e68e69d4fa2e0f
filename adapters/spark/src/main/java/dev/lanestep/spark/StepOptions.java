package dev.lanestep.spark;

import dev.lanestep.NonFinite;
import dev.lanestep.Optimizer;
import dev.lanestep.minimize.Minimizer;
import java.util.Map;
import java.util.TreeMap;

/** What the driver's optimizer does with a gradient before it steps. */
record StepOptions(double clipNorm, double clipValue, NonFinite onNonFinite) {
  static final StepOptions DEFAULTS =
      new StepOptions(Double.POSITIVE_INFINITY, Double.POSITIVE_INFINITY, NonFinite.FAIL);

  Optimizer.Builder applyTo(Optimizer.Builder optimizer) {
    return optimizer.clipNorm(clipNorm).clipValue(clipValue).onNonFinite(onNonFinite);
  }

  /** As a checkpoint holds them, with those of the minimizer. */
  Map<String, String> describe(Minimizer minimizer) {
    return new TreeMap<>(
        Map.of(
            "clipNorm", String.valueOf(clipNorm),
            "clipValue", String.valueOf(clipValue),
            "onNonFinite", onNonFinite.name(),
            "minimizer", minimizer.toString()));
  }

  /** Whether a gradient of any size would reach the rule's state. */
  boolean letAllThrough() {
    return onNonFinite == NonFinite.UNCHECKED
        && Math.min(clipNorm, clipValue) > SparkStepper.RUNAWAY;
  }
}
