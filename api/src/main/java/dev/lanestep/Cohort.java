package dev.lanestep;

import dev.lanestep.kernel.Step;

/** Tensors with the same group and step count, whose scalars are therefore folded once. */
final class Cohort {
  /** A smaller gain could push the folded scalars out of the range of a float. */
  private static final double SMALLEST_FOLDED_GAIN = 0x1p-30;

  private record Inputs(double rate, long t, double gain) {}

  final Group group;

  /** The steps applied so far, counting the one under way. */
  long steps;

  /** The rate of the coming step, set for all cohorts before any of them advances. */
  double rate;

  Step step;
  private Inputs folded = new Inputs(0, 1, 1);

  /** Stored gradients are first clamped to this magnitude, unless it is infinite. */
  double clamp = Double.POSITIVE_INFINITY;

  /** If not 1, gradients are multiplied by this twice before the rule sees them. */
  double rootOfGain = 1;

  Cohort(Group group, long steps) {
    this.group = group;
    this.steps = steps;
    this.step = group.rule.step(folded.rate, folded.t, folded.gain);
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
    Inputs inputs = new Inputs(rate, ++steps, folds ? damped : 1);
    if (!inputs.equals(folded)) { // An updater is often called for each tensor of the same step.
      step = rule.step(inputs.rate, inputs.t, inputs.gain);
      folded = inputs;
    }
  }
}
