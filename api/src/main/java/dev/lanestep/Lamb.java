package dev.lanestep;

import dev.lanestep.internal.routine.LambRoutine;
import dev.lanestep.internal.rule.Formula;
import dev.lanestep.internal.rule.Option;
import dev.lanestep.internal.rule.Options;
import dev.lanestep.internal.rule.State;

/**
 * LAMB (You et al., 2020), as {@code optax.lamb}: each parameter moves in {@link AdamW}'s
 * direction, by the rate times its own norm.
 *
 * <pre>
 * u = m' / (sqrt(v') + epsilon) + weightDecay p    m' and v' are Adam's corrected moments
 * p -= rate u norm(p) / norm(u)
 * </pre>
 *
 * <p>The ratio of the norms is 1 if either is 0 or is not finite. The rule needs dense gradients,
 * and an {@link Optimizer} rather than an {@link Updater}.
 */
public final class Lamb extends Rule {
  private static final Options DEFAULTS = new Options("Lamb");
  private static final Option<Double> BETA1 = DEFAULTS.fraction("beta1", 0.9);
  private static final Option<Double> BETA2 = DEFAULTS.fraction("beta2", 0.999);
  private static final Option<Double> EPSILON = DEFAULTS.positive("epsilon", 1e-6);
  private static final Option<Double> WEIGHT_DECAY = DEFAULTS.nonNegative("weightDecay", 0);

  private Lamb(Options options) {
    super(options);
  }

  /** Optax's defaults: betas of 0.9 and 0.999, an epsilon of 1e-6, and no weight decay. */
  public static Lamb defaults() {
    return new Lamb(DEFAULTS);
  }

  /** Sets the decays of {@code m} and {@code v}, each at least 0 and below 1. */
  public Lamb withBetas(double beta1, double beta2) {
    return new Lamb(options.with(BETA1, beta1).with(BETA2, beta2));
  }

  /** Sets epsilon, above 0. */
  public Lamb withEpsilon(double epsilon) {
    return new Lamb(options.with(EPSILON, epsilon));
  }

  /** Sets the weight decay, which is part of the direction. */
  public Lamb withWeightDecay(double weightDecay) {
    return new Lamb(options.with(WEIGHT_DECAY, weightDecay));
  }

  @Override
  Formula declare() {
    double beta2 = options.get(BETA2);
    double epsilon = options.get(EPSILON);
    var settings =
        new LambRoutine.Settings(options.get(BETA1), beta2, epsilon, options.get(WEIGHT_DECAY));
    return new Formula(options, (now, site) -> new LambRoutine(settings, now, site))
        .keeps(State.linear("exp_avg"))
        .keeps(State.meanSquare("exp_avg_sq"))
        .epsilon(epsilon, epsilon * Math.sqrt(1 - beta2), false, 1 - beta2)
        .dividingBy(epsilon)
        .decays(settings.weightDecay());
  }
}
