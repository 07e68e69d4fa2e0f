package dev.lanestep;

import dev.lanestep.internal.rule.BiasCorrection;
import dev.lanestep.internal.rule.Formula;
import dev.lanestep.internal.rule.Now;
import dev.lanestep.internal.rule.Option;
import dev.lanestep.internal.rule.Options;
import dev.lanestep.internal.rule.State;
import dev.lanestep.kernel.Step;
import dev.lanestep.kernel.derived.NAdamStep;
import java.util.function.Function;
import java.util.stream.DoubleStream;

/**
 * Adam with Nesterov's momentum (Dozat, 2016), as PyTorch has it. {@code m} and {@code V} are
 * {@link Adam}'s.
 *
 * <pre>
 * mu(t) = beta1 (1 - 0.96^(t momentumDecay) / 2);  P(t) = mu(1) ... mu(t)
 * M = mu(t + 1) m / (1 - P(t + 1)) + (1 - mu(t)) g / (1 - P(t))
 * p -= rate M / (sqrt(V) + epsilon)
 * </pre>
 */
public final class NAdam extends Rule {
  private static final Options DEFAULTS = new Options("NAdam");
  private static final Option<Double> BETA1 = DEFAULTS.fraction("beta1", 0.9);
  private static final Option<Double> BETA2 = DEFAULTS.fraction("beta2", 0.999);
  private static final Option<Double> EPSILON = DEFAULTS.positive("epsilon", 1e-8);
  private static final Option<EpsilonPlacement> PLACEMENT =
      EpsilonPlacement.declare(DEFAULTS, true);
  private static final Option<Double> MOMENTUM_DECAY = DEFAULTS.nonNegative("momentumDecay", 4e-3);
  private static final Option<Boolean> SIMPLE = DEFAULTS.any("simpleCorrection", false);
  private static final Option<Boolean> DECOUPLED = DEFAULTS.any("decoupledWeightDecay", false);
  private static final Option<Double> WEIGHT_DECAY = DEFAULTS.nonNegative("weightDecay", 0);

  /** A product this small no longer shows beside 1. */
  private static final double NEGLIGIBLE = 0x1p-54;

  private NAdam(Options options) {
    super(options);
  }

  /** Betas 0.9 and 0.999, epsilon 1e-8, a momentum decay of 0.004, and no weight decay. */
  public static NAdam defaults() {
    return new NAdam(DEFAULTS);
  }

  /** Sets the decays of {@code m} and {@code v}, each at least 0 and below 1. */
  public NAdam withBetas(double beta1, double beta2) {
    return new NAdam(options.with(BETA1, beta1).with(BETA2, beta2));
  }

  /** Sets epsilon, above 0. */
  public NAdam withEpsilon(double epsilon) {
    return new NAdam(options.with(EPSILON, epsilon));
  }

  /** Says where epsilon is added. */
  public NAdam withEpsilonPlacement(EpsilonPlacement placement) {
    return new NAdam(options.with(PLACEMENT, placement));
  }

  /** Sets how fast {@code mu} rises from half of {@code beta1} to all of it; at 0 it never does. */
  public NAdam withMomentumDecay(double momentumDecay) {
    return new NAdam(options.with(MOMENTUM_DECAY, momentumDecay));
  }

  /**
   * Corrects for bias as DL4J does: both terms of {@code M} are divided by {@code 1 - P(t)}, and
   * {@code V} is {@code v} itself.
   */
  public NAdam withSimpleCorrection(boolean simple) {
    return new NAdam(options.with(SIMPLE, simple));
  }

  /** Adds {@code weightDecay p} to the gradient, unless the decay is decoupled. */
  public NAdam withWeightDecay(double weightDecay) {
    return new NAdam(options.with(WEIGHT_DECAY, weightDecay));
  }

  /** Decays the weights as {@link AdamW} does: {@code p *= 1 - rate weightDecay}. */
  public NAdam withDecoupledWeightDecay(boolean decoupled) {
    return new NAdam(options.with(DECOUPLED, decoupled));
  }

  @Override
  Formula declare() {
    double beta1 = options.get(BETA1);
    double beta2 = options.get(BETA2);
    double epsilon = options.get(EPSILON);
    EpsilonPlacement placement = options.get(PLACEMENT);
    boolean insideRoot = placement == EpsilonPlacement.INSIDE_ROOT;
    double momentumDecay = options.get(MOMENTUM_DECAY);
    boolean simple = options.get(SIMPLE);
    boolean decoupled = options.get(DECOUPLED);
    double decay = options.get(WEIGHT_DECAY);
    double[] rampProducts = rampProducts(momentumDecay);
    Function<Now, Step> loop =
        now -> {
          double mu = beta1 * ramp((double) now.t, momentumDecay);
          double nextMu = beta1 * ramp((double) now.t + 1, momentumDecay);
          double product =
              BiasCorrection.power(beta1, now.t)
                  * rampProducts[(int) Math.min(now.t, rampProducts.length - 1)];
          double correction2 = simple ? 1 : BiasCorrection.of(beta2, now.t);
          double correctedRate = now.rate * Math.sqrt(correction2);
          double gain = now.gain();
          return new NAdamStep(
              !decoupled && decay != 0,
              decay / gain,
              beta1,
              gain * (1 - beta1),
              beta2,
              gain * Math.sqrt(1 - beta2),
              placement.fold(epsilon, correction2),
              insideRoot,
              decoupled ? 1 - now.rate * decay : 1,
              correctedRate * nextMu / (1 - (simple ? product : product * nextMu)),
              correctedRate * gain * (1 - mu) / (1 - product));
        };
    return new Formula(options, loop)
        .keeps(State.linear("exp_avg"))
        .keeps(State.meanSquare("exp_avg_sq"))
        .epsilon(epsilon, placement.fold(epsilon, simple ? 1 : 1 - beta2), insideRoot, 1 - beta2)
        .decays(decay);
  }

  /** {@code mu(t) / beta1}. */
  private static double ramp(double t, double momentumDecay) {
    return 1 - StrictMath.pow(0.96, t * momentumDecay) / 2;
  }

  /**
   * {@code P(t) / beta1^t} from {@code t = 0} on, so that no step depends on the one before. The
   * last entry serves all later steps, as either it is negligible or the ramp has reached 1. That
   * takes 56 entries by default, and never 2,500.
   */
  private static double[] rampProducts(double momentumDecay) {
    DoubleStream.Builder products = DoubleStream.builder().add(1);
    double product = 1;
    for (int t = 1; product > NEGLIGIBLE && ramp(t, momentumDecay) < 1; t++) {
      product *= ramp(t, momentumDecay);
      products.add(product);
    }
    return products.build().toArray();
  }
}
