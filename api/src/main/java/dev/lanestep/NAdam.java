package dev.lanestep;

import static dev.lanestep.AdamFamily.BETA1;
import static dev.lanestep.AdamFamily.BETA2;
import static dev.lanestep.AdamFamily.EPSILON;
import static dev.lanestep.AdamFamily.PLACEMENT;

import dev.lanestep.kernel.NAdamStep;
import dev.lanestep.kernel.Step;
import java.util.List;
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
  private static final Option<Double> MOMENTUM_DECAY = Option.nonNegative("momentumDecay", 4e-3);
  private static final Option<Boolean> DECOUPLED = Option.flag("decoupledWeightDecay", false);

  /** A product this small no longer shows beside 1. */
  private static final double NEGLIGIBLE = 0x1p-54;

  private final double beta1 = options.get(BETA1);
  private final double beta2 = options.get(BETA2);
  private final double epsilon = options.get(EPSILON);
  private final EpsilonPlacement placement = options.get(PLACEMENT);
  private final double momentumDecay = options.get(MOMENTUM_DECAY);
  private final boolean decoupled = options.get(DECOUPLED);
  private final double weightDecay = options.get(WEIGHT_DECAY);
  private final double[] rampProducts = rampProducts();

  private NAdam(Options options) {
    super(options);
  }

  /** Betas 0.9 and 0.999, epsilon 1e-8, a momentum decay of 0.004, and no weight decay. */
  public static NAdam defaults() {
    return new NAdam(
        Options.defaults(
            BETA1, BETA2, EPSILON, PLACEMENT, MOMENTUM_DECAY, DECOUPLED, WEIGHT_DECAY));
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

  /** Adds {@code weightDecay p} to the gradient, unless the decay is decoupled. */
  public NAdam withWeightDecay(double weightDecay) {
    return new NAdam(options.with(WEIGHT_DECAY, weightDecay));
  }

  /** Decays the weights as {@link AdamW} does: {@code p *= 1 - rate weightDecay}. */
  public NAdam withDecoupledWeightDecay(boolean decoupled) {
    return new NAdam(options.with(DECOUPLED, decoupled));
  }

  @Override
  List<Moment> moments() {
    return List.of(
        new Moment("exp_avg", Moment.Kind.LINEAR),
        new Moment("exp_avg_sq", Moment.Kind.MEAN_SQUARE));
  }

  @Override
  Step step(double rate, long t, double gain) {
    double mu = beta1 * ramp((double) t);
    double nextMu = beta1 * ramp((double) t + 1);
    double product =
        BiasCorrection.power(beta1, t) * rampProducts[(int) Math.min(t, rampProducts.length - 1)];
    double correction2 = BiasCorrection.of(beta2, t);
    double correctedRate = rate * Math.sqrt(correction2);
    return new NAdamStep(
        decoupled ? 0 : weightDecay / gain,
        beta1,
        gain * (1 - beta1),
        beta2,
        gain * Math.sqrt(1 - beta2),
        BiasCorrection.foldInto(epsilon, placement, correction2),
        placement == EpsilonPlacement.INSIDE_ROOT,
        decoupled ? 1 - rate * weightDecay : 1,
        correctedRate * nextMu / (1 - product * nextMu),
        correctedRate * gain * (1 - mu) / (1 - product));
  }

  @Override
  double negligibleSquare() {
    return negligibleSquare(epsilon, placement == EpsilonPlacement.INSIDE_ROOT, 1 - beta2);
  }

  @Override
  double smallestEpsilon() {
    return BiasCorrection.foldInto(epsilon, placement, BiasCorrection.of(beta2, 1));
  }

  /** {@code mu(t) / beta1}. */
  private double ramp(double t) {
    return 1 - StrictMath.pow(0.96, t * momentumDecay) / 2;
  }

  /**
   * {@code P(t) / beta1^t} from {@code t = 0} on, so that no step depends on the one before. The
   * last entry serves all later steps, as either it is negligible or the ramp has reached 1. That
   * takes 56 entries by default, and never 2,500.
   */
  private double[] rampProducts() {
    DoubleStream.Builder products = DoubleStream.builder().add(1);
    double product = 1;
    for (int t = 1; product > NEGLIGIBLE && ramp(t) < 1; t++) {
      product *= ramp(t);
      products.add(product);
    }
    return products.build().toArray();
  }
}
