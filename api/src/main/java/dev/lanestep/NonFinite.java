package dev.lanestep;

/**
 * What a step does with a gradient that is NaN, infinite, or after clipping so large that the
 * rule's state could overflow.
 */
public enum NonFinite {
  /**
   * Change nothing, and throw an {@link ArithmeticException} that names the element. The default.
   */
  FAIL,
  /** Change nothing, and return a result that is not {@linkplain StepResult#applied applied}. */
  SKIP,
  /** Do not look. This saves one read of the gradients, and a bad one reaches the weights. */
  UNCHECKED
}
