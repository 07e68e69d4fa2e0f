package dev.lanestep;

import dev.lanestep.internal.rule.Formula;
import dev.lanestep.internal.rule.Now;
import dev.lanestep.internal.rule.Option;
import dev.lanestep.internal.rule.Options;
import dev.lanestep.internal.rule.State;
import dev.lanestep.kernel.Step;
import dev.lanestep.kernel.derived.RmsPropStep;
import java.util.function.Function;

/**
 * RMSProp (Tieleman and Hinton, 2012; centered as in Graves, 2013).
 *
 * <pre>
 * v = decay v + (1 - decay) g^2
 * b = momentum b + g / (sqrt(v) + epsilon)
 * p -= rate b
 * </pre>
 */
public final class RmsProp extends Rule {
  private static final Options DEFAULTS = new Options("RmsProp");
  private static final Option<Double> DECAY = DEFAULTS.fraction("decay", 0.99);
  private static final Option<Double> EPSILON = DEFAULTS.positive("epsilon", 1e-8);
  private static final Option<EpsilonPlacement> PLACEMENT =
      EpsilonPlacement.declare(DEFAULTS, false);
  private static final Option<Double> MOMENTUM = DEFAULTS.fraction("momentum", 0);
  private static final Option<Boolean> CENTERED = DEFAULTS.any("centered", false);
  private static final Option<Boolean> RATE_INSIDE = DEFAULTS.any("rateInMomentum", false);
  private static final Option<Double> WEIGHT_DECAY = DEFAULTS.nonNegative("weightDecay", 0);

  private RmsProp(Options options) {
    super(options);
  }

  /** Decay 0.99, epsilon 1e-8, not centered, and no momentum or weight decay. */
  public static RmsProp defaults() {
    return new RmsProp(DEFAULTS);
  }

  /** Sets the decay of the running averages, at least 0 and below 1. */
  public RmsProp withDecay(double decay) {
    return new RmsProp(options.with(DECAY, decay));
  }

  /** Sets epsilon, above 0. */
  public RmsProp withEpsilon(double epsilon) {
    return new RmsProp(options.with(EPSILON, epsilon));
  }

  /** Puts epsilon outside or inside the root. */
  public RmsProp withEpsilonPlacement(EpsilonPlacement placement) {
    return new RmsProp(options.with(PLACEMENT, placement));
  }

  /** Sets the momentum, at least 0 and below 1. */
  public RmsProp withMomentum(double momentum) {
    return new RmsProp(options.with(MOMENTUM, momentum));
  }

  /**
   * Applies the rate on the way into the momentum, as DJL and TensorFlow do, and then {@code p -=
   * b}. The weights differ only once the rate changes.
   */
  public RmsProp withRateInMomentum(boolean rateInMomentum) {
    return new RmsProp(options.with(RATE_INSIDE, rateInMomentum));
  }

  /**
   * Puts the running variance of the gradient in place of {@code v}. Needs full-precision state.
   */
  public RmsProp withCentered(boolean centered) {
    return new RmsProp(options.with(CENTERED, centered));
  }

  /** Adds {@code weightDecay p} to the gradient. */
  public RmsProp withWeightDecay(double weightDecay) {
    return new RmsProp(options.with(WEIGHT_DECAY, weightDecay));
  }

  @Override
  Formula declare() {
    double decay = options.get(DECAY);
    double epsilon = options.get(EPSILON);
    boolean insideRoot = options.get(PLACEMENT) == EpsilonPlacement.INSIDE_ROOT;
    double momentum = options.get(MOMENTUM);
    boolean centered = options.get(CENTERED);
    boolean rateInside = options.get(RATE_INSIDE) && momentum != 0;
    double weightDecay = options.get(WEIGHT_DECAY);
    // The variance is kept directly: as a difference of two averages it could round below zero.
    double squareGain = centered ? decay * (1 - decay) : 1 - decay;
    Function<Now, Step> loop =
        now ->
            new RmsPropStep(
                weightDecay != 0,
                weightDecay / now.gain(),
                now.gain(),
                centered,
                1 - decay,
                decay,
                squareGain,
                epsilon,
                insideRoot,
                momentum != 0,
                momentum,
                rateInside ? now.rate : 1,
                rateInside ? 1 : now.rate);
    Formula formula =
        new Formula(options, loop)
            .keeps(State.meanSquare(centered ? "grad_var" : "square_avg"))
            .keepsIf(centered, State.linear("grad_avg"))
            .keepsIf(momentum != 0, State.linear("momentum_buffer"))
            .epsilon(epsilon, epsilon, insideRoot, 1 - decay)
            .decays(weightDecay)
            .needsFullStateIf(
                centered,
                "centered needs FULL state, as a mean rounded to bfloat16 swamps a small variance");
    // A steady gradient has no variance, which leaves it divided by epsilon alone.
    return centered ? formula.dividingBy(insideRoot ? Math.sqrt(epsilon) : epsilon) : formula;
  }
}
