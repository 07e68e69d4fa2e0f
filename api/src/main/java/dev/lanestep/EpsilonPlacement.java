package dev.lanestep;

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
  BEFORE_CORRECTION
}
