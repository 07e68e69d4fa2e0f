package dev.lanestep;

import dev.lanestep.kernel.Step;

/** Tensors with the same group and step count, whose scalars are therefore folded once. */
final class Cohort {
  /** A smaller gain could push the folded scalars out of the range of a float. */
  private static final double SMALLEST_FOLDED_GAIN = 0x1p-30;

  final Group group;

  /** The steps applied so far, counting the one under way. */
  long steps;

  /** The rate of the coming step, set for all cohorts before any of them advances. */
  double rate;

  Step step;

  // What the step was folded from. An updater is often called for each tensor of the same step.
  private long foldedSteps = 1;
  private double foldedRate;
  private double foldedGain = 1;

  /** Stored gradients are first clamped to this magnitude, unless it is infinite. */
  double clamp = Double.POSITIVE_INFINITY;

  /** If not 1, gradients are multiplied by this twice before the rule sees them. */
  double rootOfGain = 1;

  Cohort(Group group, long steps) {
    this.group = group;
    this.steps = steps;
    this.step = group.rule.step(foldedRate, foldedSteps, foldedGain);
  }

  /** Whether the rule's loop can take the gradients as they are stored. */
  boolean takesStoredGradients() {
    return rootOfGain == 1 && clamp == Double.POSITIVE_INFINITY;
  }

  /**
   * Begins the next step.
   *
   * @param gain what the stored gradients are still to be multiplied by
   * @param norm their global norm once that is done
   */
  void advance(double gain, double norm) {
    Rule rule = group.rule;
    double damping = rule.dampedByNorm() ? norm : 0;
    double damped = damping == 0 ? gain : gain / (1 + damping * damping);
    boolean folds = damped >= SMALLEST_FOLDED_GAIN;
    clamp = group.clipValue / gain;
    rootOfGain = folds ? 1 : Math.sqrt(gain) / StrictMath.hypot(1, damping);
    double gainToFold = folds ? damped : 1;
    if (++steps != foldedSteps || rate != foldedRate || gainToFold != foldedGain) {
      step = rule.step(rate, steps, gainToFold);
      foldedSteps = steps;
      foldedRate = rate;
      foldedGain = gainToFold;
    }
  }
}
