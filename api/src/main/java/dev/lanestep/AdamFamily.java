package dev.lanestep;

import dev.lanestep.internal.rule.BiasCorrection;
import dev.lanestep.internal.rule.Formula;
import dev.lanestep.internal.rule.Now;
import dev.lanestep.internal.rule.Option;
import dev.lanestep.internal.rule.Options;
import dev.lanestep.internal.rule.State;
import dev.lanestep.kernel.Step;
import dev.lanestep.kernel.derived.AdamStep;
import java.util.function.Function;

/**
 * What {@link Adam} and {@link AdamW} share: everything but the meaning of weight decay.
 *
 * @param <R> the rule itself
 */
public abstract class AdamFamily<R extends AdamFamily<R>> extends Rule {
  static final Options DEFAULTS = new Options("Adam");
  private static final Option<Double> BETA1 = DEFAULTS.fraction("beta1", 0.9);
  private static final Option<Double> BETA2 = DEFAULTS.fraction("beta2", 0.999);
  private static final Option<Double> EPSILON = DEFAULTS.positive("epsilon", 1e-8);
  private static final Option<EpsilonPlacement> PLACEMENT =
      EpsilonPlacement.declare(DEFAULTS, true);
  private static final Option<Boolean> AMS_GRAD = DEFAULTS.any("amsGrad", false);
  private static final Option<Boolean> CORRECTION = DEFAULTS.any("biasCorrection", true);
  private static final Option<Double> WEIGHT_DECAY = DEFAULTS.nonNegative("weightDecay", 0);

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
  final Formula declare() {
    double beta1 = options.get(BETA1);
    double beta2 = options.get(BETA2);
    double epsilon = options.get(EPSILON);
    EpsilonPlacement placement = options.get(PLACEMENT);
    boolean insideRoot = placement == EpsilonPlacement.INSIDE_ROOT;
    boolean amsGrad = options.get(AMS_GRAD);
    boolean corrects = options.get(CORRECTION);
    double decay = options.get(WEIGHT_DECAY);
    double rootGain = Math.sqrt(1 - beta2);
    Function<Now, Step> loop =
        now -> {
          // Both corrections move into the rate and epsilon, which leaves a root and a division.
          double correction1 = corrects ? BiasCorrection.of(beta1, now.t) : 1;
          double correction2 = corrects ? BiasCorrection.of(beta2, now.t) : 1;
          double gain = now.gain();
          return new AdamStep(
              !decoupled && decay != 0,
              decay / gain,
              beta1,
              gain * (1 - beta1),
              beta2,
              gain * rootGain,
              amsGrad,
              placement.fold(epsilon, correction2),
              insideRoot,
              decoupled ? 1 - now.rate * decay : 1,
              now.rate * Math.sqrt(correction2) / correction1);
        };
    return new Formula(options, loop)
        .keeps(State.linear("exp_avg"))
        .keeps(State.meanSquare("exp_avg_sq"))
        .keepsIf(amsGrad, State.meanSquare("max_exp_avg_sq"))
        .epsilon(epsilon, placement.fold(epsilon, corrects ? 1 - beta2 : 1), insideRoot, 1 - beta2)
        .decays(decay)
        .needsFullStateIf(
            amsGrad,
            "amsGrad needs FULL state, as a maximum ratchets up on the noise of bfloat16 rounding");
  }
}
