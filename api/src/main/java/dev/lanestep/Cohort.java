package dev.lanestep;

import dev.lanestep.kernel.Step;

/** Tensors with the same rule, rate and step count, whose scalars are therefore folded once. */
final class Cohort {
  /** A smaller gain could push the folded scalars out of the range of a float. */
  private static final double SMALLEST_FOLDED_GAIN = 0x1p-30;

  final Rule rule;

  /** The steps applied so far, counting the one under way. */
  long steps;

  Step step;

  /** If not 1, gradients are multiplied by this twice before the rule sees them. */
  double rootOfGain = 1;

  Cohort(Rule rule, long steps) {
    this.rule = rule;
    this.steps = steps;
    this.step = rule.step(0, 1, 1);
  }

  /** Begins the next step, on gradients that are still to be multiplied by {@code gain}. */
  void advance(double rate, double gain) {
    boolean folds = gain >= SMALLEST_FOLDED_GAIN;
    rootOfGain = folds ? 1 : Math.sqrt(gain);
    step = rule.step(rate, ++steps, folds ? gain : 1);
  }
}
