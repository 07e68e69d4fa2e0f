package dev.lanestep;

import dev.lanestep.internal.rule.Formula;
import dev.lanestep.internal.rule.Now;
import dev.lanestep.internal.rule.Options;
import dev.lanestep.kernel.Step;
import dev.lanestep.kernel.derived.SgdStep;
import java.util.function.Function;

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
    super(new Options("NaturalGradient"));
  }

  /** The rule, which has no options and keeps no state. */
  public static NaturalGradient defaults() {
    return new NaturalGradient();
  }

  @Override
  Formula declare() {
    Function<Now, Step> loop =
        now -> {
          double gain = now.gainOver(1 + now.norm * now.norm, StrictMath.hypot(1, now.norm));
          return new SgdStep(false, 0, gain, false, 0, false, now.rate);
        };
    return new Formula(options, loop).usingNorm();
  }
}
