package dev.lanestep;

import dev.lanestep.kernel.LionStep;
import dev.lanestep.kernel.Step;
import java.util.List;

/**
 * Lion (Chen et al., 2023), which moves every weight by the whole rate. The sign of 0 is 0.
 *
 * <pre>
 * p -= rate (sign(beta1 m + (1 - beta1) g) + weightDecay p)
 * m = beta2 m + (1 - beta2) g
 * </pre>
 */
public final class Lion extends Rule {
  private static final Option<Double> BETA1 = Option.fraction("beta1", 0.9);
  private static final Option<Double> BETA2 = Option.fraction("beta2", 0.99);

  private final double beta1 = options.get(BETA1);
  private final double beta2 = options.get(BETA2);
  private final double weightDecay = options.get(WEIGHT_DECAY);

  private Lion(Options options) {
    super(options);
  }

  /** The paper's betas, 0.9 and 0.99, and no weight decay. */
  public static Lion defaults() {
    return new Lion(Options.defaults(BETA1, BETA2, WEIGHT_DECAY));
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
  List<Moment> moments() {
    return List.of(new Moment("exp_avg", Moment.Kind.LINEAR));
  }

  @Override
  Step step(double rate, long t, double gain) {
    return new LionStep(
        beta1, gain * (1 - beta1), beta2, gain * (1 - beta2), 1 - rate * weightDecay, rate);
  }
}
