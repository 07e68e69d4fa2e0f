package dev.lanestep;

import dev.lanestep.kernel.SgdStep;
import dev.lanestep.kernel.Step;
import java.util.List;

/**
 * Natural gradient descent (Amari, 1998) with the rank-one metric {@code I + g g^T}, whose inverse
 * only rescales the gradient. The norm is over all parameters, after clipping.
 *
 * <pre>
 * p -= rate g / (1 + norm(g)^2)
 * </pre>
 */
public final class NaturalGradient extends Rule {
  private NaturalGradient() {
    super(Options.defaults());
  }

  /** The rule, which has no options and keeps no state. */
  public static NaturalGradient defaults() {
    return new NaturalGradient();
  }

  @Override
  List<Moment> moments() {
    return List.of();
  }

  @Override
  boolean dampedByNorm() {
    return true;
  }

  @Override
  Step step(double rate, long t, double gain) {
    return new SgdStep(0, gain, 0, false, rate);
  }
}
