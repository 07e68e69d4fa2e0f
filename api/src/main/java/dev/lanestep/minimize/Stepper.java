package dev.lanestep.minimize;

import dev.lanestep.Optimizer;

/**
 * Takes the steps of one {@linkplain Minimizer#run run}, while the minimizer decides when to stop.
 * For adapters that compute gradients elsewhere, such as on a cluster.
 */
public interface Stepper {
  /** Makes the stepper of a run. */
  @FunctionalInterface
  interface Factory {
    /**
     * Called once, before the first step.
     *
     * @param optimizer has the rule, the schedule and one parameter over the two arrays, and clears
     *     the gradient at each step
     * @param x the start, which a resumed run overwrites
     * @param gradient all zeros
     */
    Stepper start(Optimizer.Builder optimizer, double[] x, double[] gradient);
  }

  /** How many steps lie between two tests of the tolerance; at least 1. */
  long stepsPerEpoch();

  /** Whether a step is on the full gradient, so that the one just tested can serve. */
  default boolean isFullBatch() {
    return stepsPerEpoch() == 1;
  }

  /**
   * Writes the full gradient at the point, for the tolerance to be tested on.
   *
   * @return false if the run has diverged
   */
  boolean evaluateWhole();

  /**
   * Takes the next step.
   *
   * @param steps how many came before
   * @param holdsWhole whether the gradient is as {@link #evaluateWhole} left it, rather than zeros;
   *     never so unless {@link #isFullBatch}
   * @return false, without moving the point, if the run has diverged
   */
  boolean step(long steps, boolean holdsWhole);

  /** How many steps had been taken at the start, which is 0 unless the run resumes. */
  default long resumedSteps() {
    return 0;
  }

  /** Called when the run has ended without an exception. */
  default void finish(Result result) {}
}
