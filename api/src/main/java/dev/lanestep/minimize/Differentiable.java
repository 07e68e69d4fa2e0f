package dev.lanestep.minimize;

/** A function to minimize, with its value and its gradient, as {@link Lbfgs} needs them. */
@FunctionalInterface
public interface Differentiable {
  /**
   * Writes the gradient at {@code x}, and returns the value. Both arrays are lent for the call
   * only. Where the function is not defined, return NaN or infinity.
   *
   * @param gradient all zeros on entry
   */
  double evaluate(double[] x, double[] gradient);
}
