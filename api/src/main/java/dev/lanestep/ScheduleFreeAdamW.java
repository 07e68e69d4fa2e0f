package dev.lanestep;

import dev.lanestep.internal.rule.BiasCorrection;
import dev.lanestep.internal.rule.Formula;
import dev.lanestep.internal.rule.Now;
import dev.lanestep.internal.rule.Option;
import dev.lanestep.internal.rule.Options;
import dev.lanestep.internal.rule.State;
import dev.lanestep.kernel.Step;
import dev.lanestep.kernel.derived.ScheduleFreeAdamWStep;
import java.util.function.Function;

/**
 * Schedule-free AdamW (Defazio et al., 2024), as Optax has it. It averages its steps instead of
 * lowering its rate. Evaluate and export the average {@code x}, through {@link
 * Optimizer#useAveragedWeights}. {@code V} is {@link Adam}'s, and {@code z} starts as the weights.
 *
 * <pre>
 * z -= rate (g / (sqrt(V) + epsilon) + weightDecay p)
 * x += c (z - x);  c = w(t) / (w(1) + ... + w(t));  w(t) = (the highest rate so far)^ratePower
 * p = beta1 x + (1 - beta1) z
 * </pre>
 */
public final class ScheduleFreeAdamW extends Rule {
  private static final Options DEFAULTS = new Options("ScheduleFreeAdamW");

  /** The average is not kept, but found from the weights, and so is divided by this. */
  private static final Option<Double> BETA1 =
      DEFAULTS.declare("beta1", 0.9, x -> x >= 0.01 && x < 1, "at least 0.01 and below 1");

  private static final Option<Double> BETA2 = DEFAULTS.fraction("beta2", 0.999);
  private static final Option<Double> EPSILON = DEFAULTS.positive("epsilon", 1e-8);
  private static final Option<Double> RATE_POWER = DEFAULTS.nonNegative("ratePower", 2);
  private static final Option<Double> WEIGHT_DECAY = DEFAULTS.nonNegative("weightDecay", 0);

  private ScheduleFreeAdamW(Options options) {
    super(options);
  }

  /** Betas 0.9 and 0.999, epsilon 1e-8, a rate power of 2, and no weight decay. */
  public static ScheduleFreeAdamW defaults() {
    return new ScheduleFreeAdamW(DEFAULTS);
  }

  /**
   * Sets the share of {@code x} in the weights, at least 0.01, and the decay of {@code v}, at least
   * 0. Both are below 1.
   */
  public ScheduleFreeAdamW withBetas(double beta1, double beta2) {
    return new ScheduleFreeAdamW(options.with(BETA1, beta1).with(BETA2, beta2));
  }

  /** Sets epsilon, above 0. */
  public ScheduleFreeAdamW withEpsilon(double epsilon) {
    return new ScheduleFreeAdamW(options.with(EPSILON, epsilon));
  }

  /** Sets how much less the steps of a warm-up count in the average; at 0 all count alike. */
  public ScheduleFreeAdamW withRatePower(double ratePower) {
    return new ScheduleFreeAdamW(options.with(RATE_POWER, ratePower));
  }

  /** Sets the weight decay, which is decoupled as {@link AdamW}'s is. */
  public ScheduleFreeAdamW withWeightDecay(double weightDecay) {
    return new ScheduleFreeAdamW(options.with(WEIGHT_DECAY, weightDecay));
  }

  @Override
  Formula declare() {
    double beta1 = options.get(BETA1);
    double beta2 = options.get(BETA2);
    double epsilon = options.get(EPSILON);
    double decay = options.get(WEIGHT_DECAY);
    Function<Now, Step> loop =
        now -> {
          double rootOfCorrection = Math.sqrt(BiasCorrection.of(beta2, now.t));
          double share = now.history.shareOfLastStep();
          return new ScheduleFreeAdamWStep(
              beta2,
              now.gain() * Math.sqrt(1 - beta2),
              epsilon * rootOfCorrection,
              now.gain() * now.rate * rootOfCorrection,
              decay != 0,
              now.rate * decay,
              1 - share,
              1 - beta1 * (1 - share));
        };
    return new Formula(options, loop)
        .keeps(State.meanSquare("exp_avg_sq"))
        .keeps(State.copyOfWeights("z"))
        .epsilon(epsilon, epsilon * Math.sqrt(1 - beta2), false, 1 - beta2)
        .decays(decay)
        .averages(new Formula.OwnAverage(options.get(RATE_POWER), "z", (beta1 - 1) / beta1));
  }
}
