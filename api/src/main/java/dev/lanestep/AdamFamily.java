package dev.lanestep;

import dev.lanestep.kernel.AdamStep;
import dev.lanestep.kernel.Step;
import java.util.List;

/**
 * What {@link Adam} and {@link AdamW} share: everything but the meaning of weight decay.
 *
 * @param <R> the rule itself
 */
public abstract class AdamFamily<R extends AdamFamily<R>> extends Rule {
  static final Option<Double> BETA1 = Option.fraction("beta1", 0.9);
  static final Option<Double> BETA2 = Option.fraction("beta2", 0.999);
  static final Option<Double> EPSILON = Option.epsilon(1e-8);
  static final Option<EpsilonPlacement> PLACEMENT = Option.placement(true);
  private static final Option<Boolean> AMS_GRAD = Option.flag("amsGrad", false);
  private static final Option<Boolean> CORRECTION = Option.flag("biasCorrection", true);

  static final Options DEFAULTS =
      Options.defaults(BETA1, BETA2, EPSILON, PLACEMENT, AMS_GRAD, CORRECTION, WEIGHT_DECAY);

  private final double beta1 = options.get(BETA1);
  private final double beta2 = options.get(BETA2);
  private final double epsilon = options.get(EPSILON);
  private final EpsilonPlacement placement = options.get(PLACEMENT);
  private final boolean amsGrad = options.get(AMS_GRAD);
  private final boolean corrects = options.get(CORRECTION);
  private final double weightDecay = options.get(WEIGHT_DECAY);
  private final double rootGain = Math.sqrt(1 - beta2);
  private final boolean decoupled;

  AdamFamily(Options options, boolean decoupled) {
    super(options);
    this.decoupled = decoupled;
  }

  abstract R copy(Options options);

  /** Sets the decays of {@code m} and {@code v}, each at least 0 and below 1. */
  public R withBetas(double beta1, double beta2) {
    return copy(options.with(BETA1, beta1).with(BETA2, beta2));
  }

  /** Sets epsilon, above 0. */
  public R withEpsilon(double epsilon) {
    return copy(options.with(EPSILON, epsilon));
  }

  /** Says where epsilon is added. */
  public R withEpsilonPlacement(EpsilonPlacement placement) {
    return copy(options.with(PLACEMENT, placement));
  }

  /**
   * Puts the largest {@code v} so far in the root (Reddi, Kale and Kumar, 2018). Needs
   * full-precision state.
   */
  public R withAmsGrad(boolean amsGrad) {
    return copy(options.with(AMS_GRAD, amsGrad));
  }

  /** Says whether {@code m} and {@code v} are divided by {@code 1 - beta^t}. */
  public R withBiasCorrection(boolean biasCorrection) {
    return copy(options.with(CORRECTION, biasCorrection));
  }

  /** Sets the weight decay, in the sense that the rule's class describes. */
  public R withWeightDecay(double weightDecay) {
    return copy(options.with(WEIGHT_DECAY, weightDecay));
  }

  @Override
  final List<Moment> moments() {
    Moment m = new Moment("exp_avg", Moment.Kind.LINEAR);
    Moment v = new Moment("exp_avg_sq", Moment.Kind.MEAN_SQUARE);
    return amsGrad ? List.of(m, v, new Moment("max_exp_avg_sq", v.kind())) : List.of(m, v);
  }

  @Override
  final Step step(double rate, long t, double gain) {
    // Both corrections move into the rate and epsilon, which leaves one root and one division.
    double correction2 = correction(beta2, t);
    return new AdamStep(
        decoupled ? 0 : weightDecay / gain,
        beta1,
        gain * (1 - beta1),
        beta2,
        gain * rootGain,
        amsGrad,
        BiasCorrection.foldInto(epsilon, placement, correction2),
        placement == EpsilonPlacement.INSIDE_ROOT,
        decoupled ? 1 - rate * weightDecay : 1,
        rate * Math.sqrt(correction2) / correction(beta1, t));
  }

  @Override
  final void validate(StatePrecision precision) {
    super.validate(precision);
    Arguments.check(
        !amsGrad || precision == StatePrecision.FULL,
        "%s: amsGrad needs FULL state, as a maximum ratchets up on the noise of bfloat16 rounding",
        name());
  }

  @Override
  final double negligibleSquare() {
    return negligibleSquare(epsilon, placement == EpsilonPlacement.INSIDE_ROOT, 1 - beta2);
  }

  @Override
  final double smallestEpsilon() {
    return BiasCorrection.foldInto(epsilon, placement, correction(beta2, 1));
  }

  private double correction(double beta, long t) {
    return corrects ? BiasCorrection.of(beta, t) : 1;
  }
}
