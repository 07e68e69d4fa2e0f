package dev.lanestep.tribuo;

import dev.lanestep.Rule;
import java.util.function.LongToDoubleFunction;

/**
 * One of Tribuo's optimisers in Lanestep's terms.
 *
 * @param rate the learning rate at a step, counted from 1
 * @param initialState what every element of the state starts at
 */
record Recipe(Rule rule, LongToDoubleFunction rate, Weighting weighting, double initialState) {

  /** What an example's weight multiplies. */
  enum Weighting {
    /** The gradient, so the state sees the weight. */
    GRADIENT,
    /** The learning rate alone. */
    RATE,
    NOTHING
  }
}
