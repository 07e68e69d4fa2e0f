package dev.lanestep;

import dev.lanestep.internal.rule.BiasCorrection;
import dev.lanestep.internal.rule.Formula;
import dev.lanestep.internal.rule.Now;
import dev.lanestep.internal.rule.Option;
import dev.lanestep.internal.rule.Options;
import dev.lanestep.internal.rule.State;
import dev.lanestep.kernel.Step;
import dev.lanestep.kernel.derived.RAdamStep;
import java.util.function.Function;

/**
 * Rectified Adam (Liu et al., 2020), as PyTorch has it, which warms itself up. {@code M} and {@code
 * v} are {@link Adam}'s.
 *
 * <pre>
 * N = 2 / (1 - beta2) - 1;  n = N - 2 t beta2^t / (1 - beta2^t)
 * r = sqrt((n - 4) (n - 2) N / ((N - 4) (N - 2) n))
 * p -= rate M r sqrt(1 - beta2^t) / (sqrt(v) + epsilon)   once n &gt; 5
 * p -= rate M                                             until then
 * </pre>
 */
public final class RAdam extends Rule {
  private static final Options DEFAULTS = new Options("RAdam");
  private static final Option<Double> BETA1 = DEFAULTS.fraction("beta1", 0.9);
  private static final Option<Double> BETA2 = DEFAULTS.fraction("beta2", 0.999);
  private static final Option<Double> EPSILON = DEFAULTS.positive("epsilon", 1e-8);
  private static final Option<Boolean> DECOUPLED = DEFAULTS.any("decoupledWeightDecay", false);
  private static final Option<Double> WEIGHT_DECAY = DEFAULTS.nonNegative("weightDecay", 0);

  private RAdam(Options options) {
    super(options);
  }

  /** Betas 0.9 and 0.999, epsilon 1e-8, and no weight decay. */
  public static RAdam defaults() {
    return new RAdam(DEFAULTS);
  }

  /** Sets the decays of {@code m} and {@code v}, each at least 0 and below 1. */
  public RAdam withBetas(double beta1, double beta2) {
    return new RAdam(options.with(BETA1, beta1).with(BETA2, beta2));
  }

  /** Sets epsilon, above 0. */
  public RAdam withEpsilon(double epsilon) {
    return new RAdam(options.with(EPSILON, epsilon));
  }

  /** Adds {@code weightDecay p} to the gradient, unless the decay is decoupled. */
  public RAdam withWeightDecay(double weightDecay) {
    return new RAdam(options.with(WEIGHT_DECAY, weightDecay));
  }

  /** Decays the weights as {@link AdamW} does: {@code p *= 1 - rate weightDecay}. */
  public RAdam withDecoupledWeightDecay(boolean decoupled) {
    return new RAdam(options.with(DECOUPLED, decoupled));
  }

  @Override
  Formula declare() {
    double beta1 = options.get(BETA1);
    double beta2 = options.get(BETA2);
    double epsilon = options.get(EPSILON);
    boolean decoupled = options.get(DECOUPLED);
    double decay = options.get(WEIGHT_DECAY);
    double longest = (1 + beta2) / (1 - beta2);
    double logBeta2 = StrictMath.log(beta2);
    Function<Now, Step> loop =
        now -> {
          double t = (double) now.t;
          // A small difference of large terms, which is never above t but for rounding.
          double length = Math.min(t, longest - 2 * t / StrictMath.expm1(-t * logBeta2));
          boolean rectified = length > 5;
          double rectifier =
              rectified
                  ? Math.sqrt(BiasCorrection.of(beta2, now.t) * trust(length) / trust(longest))
                  : 1;
          return new RAdamStep(
              !decoupled && decay != 0,
              decay / now.gain(),
              beta1,
              now.gain() * (1 - beta1),
              beta2,
              now.gain() * Math.sqrt(1 - beta2),
              rectified,
              epsilon,
              decoupled ? 1 - now.rate * decay : 1,
              now.rate * rectifier / BiasCorrection.of(beta1, now.t));
        };
    return new Formula(options, loop)
        .keeps(State.linear("exp_avg"))
        .keeps(State.meanSquare("exp_avg_sq"))
        .epsilon(epsilon, epsilon, false, 1 - beta2)
        .decays(decay);
  }

  /** Inverse to the variance of the adaptive rate, after an average of this many squares. */
  private static double trust(double length) {
    return (length - 4) * (length - 2) / length;
  }
}
