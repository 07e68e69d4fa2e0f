package dev.lanestep;

import dev.lanestep.internal.rule.Option;
import dev.lanestep.internal.rule.Options;

/** Where an adaptive rule adds epsilon. Libraries differ, and with small gradients it shows. */
public enum EpsilonPlacement {
  /** {@code sqrt(V) + eps}, as in PyTorch. The default. */
  OUTSIDE_ROOT,
  /** {@code sqrt(V + eps)}. */
  INSIDE_ROOT,
  /**
   * {@code sqrt(v) + eps} before {@code v} is bias-corrected, as in TensorFlow, DJL and DL4J. For
   * rules with a bias correction only.
   */
  BEFORE_CORRECTION;

  static Option<EpsilonPlacement> declare(Options defaults, boolean hasCorrection) {
    return defaults.declare(
        "epsilonPlacement",
        OUTSIDE_ROOT,
        x -> hasCorrection || x != BEFORE_CORRECTION,
        "OUTSIDE_ROOT or INSIDE_ROOT, as the rule has no bias correction");
  }

  /** Epsilon for a loop that leaves {@code v} uncorrected, and has its correction in the rate. */
  double fold(double epsilon, double correction) {
    return switch (this) {
      case OUTSIDE_ROOT -> epsilon * Math.sqrt(correction);
      case INSIDE_ROOT -> epsilon * correction;
      case BEFORE_CORRECTION -> epsilon;
    };
  }
}
