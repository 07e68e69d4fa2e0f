package dev.lanestep.minimize;

/** A function to minimize, given by its gradient: no rule needs its value. */
@FunctionalInterface
public interface Objective {
  /**
   * Writes the gradient at {@code x}. Both arrays are lent for the call only.
   *
   * @param x not to be changed
   * @param gradient all zeros on entry
   */
  void gradient(double[] x, double[] gradient);
}
