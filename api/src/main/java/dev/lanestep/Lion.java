package dev.lanestep;

import dev.lanestep.internal.rule.Formula;
import dev.lanestep.internal.rule.Now;
import dev.lanestep.internal.rule.Option;
import dev.lanestep.internal.rule.Options;
import dev.lanestep.internal.rule.State;
import dev.lanestep.kernel.Step;
import dev.lanestep.kernel.derived.LionStep;
import java.util.function.Function;

/**
 * Lion (Chen et al., 2023), which moves every weight by the whole rate. The sign of 0 is 0.
 *
 * <pre>
 * p -= rate (sign(beta1 m + (1 - beta1) g) + weightDecay p)
 * m = beta2 m + (1 - beta2) g
 * </pre>
 */
public final class Lion extends Rule {
  private static final Options DEFAULTS = new Options("Lion");
  private static final Option<Double> BETA1 = DEFAULTS.fraction("beta1", 0.9);
  private static final Option<Double> BETA2 = DEFAULTS.fraction("beta2", 0.99);
  private static final Option<Double> WEIGHT_DECAY = DEFAULTS.nonNegative("weightDecay", 0);

  private Lion(Options options) {
    super(options);
  }

  /** The paper's betas, 0.9 and 0.99, and no weight decay. */
  public static Lion defaults() {
    return new Lion(DEFAULTS);
  }

  /** Sets the share of {@code m} in the sign, and its decay, each at least 0 and below 1. */
  public Lion withBetas(double beta1, double beta2) {
    return new Lion(options.with(BETA1, beta1).with(BETA2, beta2));
  }

  /** Sets the weight decay, which is decoupled as {@link AdamW}'s is. */
  public Lion withWeightDecay(double weightDecay) {
    return new Lion(options.with(WEIGHT_DECAY, weightDecay));
  }

  @Override
  Formula declare() {
    double beta1 = options.get(BETA1);
    double beta2 = options.get(BETA2);
    double decay = options.get(WEIGHT_DECAY);
    Function<Now, Step> loop =
        now ->
            new LionStep(
                beta1,
                now.gain() * (1 - beta1),
                beta2,
                now.gain() * (1 - beta2),
                1 - now.rate * decay,
                now.rate);
    return new Formula(options, loop).keeps(State.linear("exp_avg")).decays(decay);
  }
}
