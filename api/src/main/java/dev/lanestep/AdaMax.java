package dev.lanestep;

import dev.lanestep.internal.rule.BiasCorrection;
import dev.lanestep.internal.rule.Formula;
import dev.lanestep.internal.rule.Now;
import dev.lanestep.internal.rule.Option;
import dev.lanestep.internal.rule.Options;
import dev.lanestep.internal.rule.State;
import dev.lanestep.kernel.Step;
import dev.lanestep.kernel.derived.AdaMaxStep;
import java.util.function.Function;

/**
 * AdaMax (Kingma and Ba, 2015), as PyTorch has it: {@link Adam} with a fading maximum in place of
 * the root.
 *
 * <pre>
 * m = beta1 m + (1 - beta1) g
 * u = max(beta2 u, |g| + epsilon)
 * p -= rate m / ((1 - beta1^t) u)
 * </pre>
 */
public final class AdaMax extends Rule {
  private static final Options DEFAULTS = new Options("AdaMax");
  private static final Option<Double> BETA1 = DEFAULTS.fraction("beta1", 0.9);
  private static final Option<Double> BETA2 = DEFAULTS.fraction("beta2", 0.999);
  private static final Option<Double> EPSILON = DEFAULTS.positive("epsilon", 1e-8);
  private static final Option<Double> WEIGHT_DECAY = DEFAULTS.nonNegative("weightDecay", 0);

  private AdaMax(Options options) {
    super(options);
  }

  /** Betas 0.9 and 0.999, epsilon 1e-8, and no weight decay. */
  public static AdaMax defaults() {
    return new AdaMax(DEFAULTS);
  }

  /** Sets the decays of {@code m} and {@code u}, each at least 0 and below 1. */
  public AdaMax withBetas(double beta1, double beta2) {
    return new AdaMax(options.with(BETA1, beta1).with(BETA2, beta2));
  }

  /** Sets epsilon, above 0. */
  public AdaMax withEpsilon(double epsilon) {
    return new AdaMax(options.with(EPSILON, epsilon));
  }

  /** Adds {@code weightDecay p} to the gradient. */
  public AdaMax withWeightDecay(double weightDecay) {
    return new AdaMax(options.with(WEIGHT_DECAY, weightDecay));
  }

  @Override
  Formula declare() {
    double beta1 = options.get(BETA1);
    double beta2 = options.get(BETA2);
    double epsilon = options.get(EPSILON);
    double decay = options.get(WEIGHT_DECAY);
    Function<Now, Step> loop =
        now ->
            new AdaMaxStep(
                decay != 0,
                decay / now.gain(),
                now.gain(),
                beta1,
                now.gain() * (1 - beta1),
                beta2,
                epsilon,
                now.rate / BiasCorrection.of(beta1, now.t));
    return new Formula(options, loop)
        .keeps(State.linear("exp_avg"))
        .keeps(State.linear("exp_inf"))
        .needsSixteenBits("a maximum ratchets up on the noise of 8-bit rounding")
        .linearEpsilon(epsilon, 1 - beta1)
        .decays(decay);
  }
}
