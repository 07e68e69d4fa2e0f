package dev.lanestep;

import dev.lanestep.kernel.ElementType;
import dev.lanestep.kernel.RmsPropStep;
import dev.lanestep.kernel.Step;
import java.util.ArrayList;
import java.util.List;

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
  private static final Option<Double> DECAY = Option.fraction("decay", 0.99);
  private static final Option<Double> EPSILON = Option.epsilon(1e-8);
  private static final Option<EpsilonPlacement> PLACEMENT = Option.placement(false);
  private static final Option<Double> MOMENTUM = Option.fraction("momentum", 0);
  private static final Option<Boolean> CENTERED = Option.flag("centered", false);

  private final double decay = options.get(DECAY);
  private final double epsilon = options.get(EPSILON);
  private final boolean insideRoot = options.get(PLACEMENT) == EpsilonPlacement.INSIDE_ROOT;
  private final double momentum = options.get(MOMENTUM);
  private final boolean centered = options.get(CENTERED);
  private final boolean rateInside = options.get(RATE_INSIDE) && momentum != 0;
  private final double weightDecay = options.get(WEIGHT_DECAY);

  private RmsProp(Options options) {
    super(options);
  }

  /** Decay 0.99, epsilon 1e-8, not centered, and no momentum or weight decay. */
  public static RmsProp defaults() {
    return new RmsProp(
        Options.defaults(DECAY, EPSILON, PLACEMENT, MOMENTUM, CENTERED, RATE_INSIDE, WEIGHT_DECAY));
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
  List<Moment> moments() {
    List<Moment> moments = new ArrayList<>();
    moments.add(new Moment(centered ? "grad_var" : "square_avg", Moment.Kind.MEAN_SQUARE));
    if (centered) {
      moments.add(new Moment("grad_avg", Moment.Kind.LINEAR));
    }
    if (momentum != 0) {
      moments.add(new Moment("momentum_buffer", Moment.Kind.LINEAR));
    }
    return moments;
  }

  @Override
  Step step(double rate, long t, double gain) {
    // The variance is kept directly: as a difference of two averages it could round below zero.
    double squareGain = centered ? decay * (1 - decay) : 1 - decay;
    return new RmsPropStep(
        weightDecay / gain,
        gain,
        centered,
        1 - decay,
        decay,
        squareGain,
        epsilon,
        insideRoot,
        momentum,
        rateInside ? rate : 1,
        rateInside ? 1 : rate);
  }

  @Override
  void validate(StatePrecision precision) {
    super.validate(precision);
    Arguments.check(
        !centered || precision == StatePrecision.FULL,
        "RmsProp: centered needs FULL state, as a mean rounded to bfloat16 swamps a small variance");
  }

  @Override
  double negligibleSquare() {
    return negligibleSquare(epsilon, insideRoot, 1 - decay);
  }

  @Override
  double smallestEpsilon() {
    return epsilon;
  }

  @Override
  double gradientLimit(ElementType<?> type) {
    double limit = super.gradientLimit(type);
    // A steady gradient has no variance, which leaves it divided by epsilon alone.
    double floor = insideRoot ? Math.sqrt(epsilon) : epsilon;
    return centered ? Math.min(limit, Moment.Kind.LINEAR.gradientLimit(type) * floor) : limit;
  }
}
