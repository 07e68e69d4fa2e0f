package dev.lanestep.djl;

import dev.lanestep.Operands;
import dev.lanestep.Span;
import dev.lanestep.Updater;
import java.util.List;

/** The arithmetic of one of DJL's optimizers, as calls of {@link Updater}. */
interface Formula {
  /** How many arrays of state a parameter needs. They start at zero. */
  int stateCount();

  /** Whether {@link #apply} uses the gradient as scratch space. */
  default boolean overwritesGradient() {
    return false;
  }

  /** Updates the weights and state and returns true, or leaves both as they were. */
  boolean apply(long step, double rate, String name, Span weights, Span gradient, Span[] state);

  /** A formula that is one of Lanestep's rules, on a gradient that is first rescaled. */
  record SingleRule(Updater updater, double rescale) implements Formula {
    @Override
    public int stateCount() {
      return updater.stateNames().size();
    }

    @Override
    public boolean apply(
        long step, double rate, String name, Span weights, Span gradient, Span[] state) {
      Operands operands = Operands.of(name, weights, withSignOf(rescale, gradient), state);
      return updater.apply(step, rate, Math.abs(rescale), List.of(operands));
    }
  }

  /** DJL lets a negative rescale turn descent into ascent, and an updater takes no such scale. */
  static Span withSignOf(double rescale, Span gradient) {
    return rescale < 0 ? gradient.negated() : gradient;
  }
}
