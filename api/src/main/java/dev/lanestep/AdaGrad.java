package dev.lanestep;

import dev.lanestep.kernel.AdaGradStep;
import dev.lanestep.kernel.Step;
import java.util.List;

/**
 * AdaGrad (Duchi, Hazan and Singer, 2011).
 *
 * <pre>
 * s += g^2
 * p -= rate g / (sqrt(s) + epsilon)
 * </pre>
 */
public final class AdaGrad extends Rule {
  private static final Option<Double> EPSILON = Option.epsilon(1e-10);
  private static final Option<EpsilonPlacement> PLACEMENT = Option.placement(false);
  private static final Option<Double> INITIAL = Option.nonNegative("initialAccumulator", 0);

  private final double epsilon = options.get(EPSILON);
  private final boolean insideRoot = options.get(PLACEMENT) == EpsilonPlacement.INSIDE_ROOT;
  private final double weightDecay = options.get(WEIGHT_DECAY);

  private AdaGrad(Options options) {
    super(options);
  }

  /** Epsilon 1e-10, a sum that starts at 0, and no weight decay. */
  public static AdaGrad defaults() {
    return new AdaGrad(Options.defaults(EPSILON, PLACEMENT, INITIAL, WEIGHT_DECAY));
  }

  /** Sets epsilon, above 0. */
  public AdaGrad withEpsilon(double epsilon) {
    return new AdaGrad(options.with(EPSILON, epsilon));
  }

  /** Puts epsilon outside or inside the root. */
  public AdaGrad withEpsilonPlacement(EpsilonPlacement placement) {
    return new AdaGrad(options.with(PLACEMENT, placement));
  }

  /** Sets the value that {@code s} starts at. */
  public AdaGrad withInitialAccumulator(double initial) {
    return new AdaGrad(options.with(INITIAL, initial));
  }

  /** Adds {@code weightDecay p} to the gradient. */
  public AdaGrad withWeightDecay(double weightDecay) {
    return new AdaGrad(options.with(WEIGHT_DECAY, weightDecay));
  }

  @Override
  List<Moment> moments() {
    return List.of(new Moment("sum", Moment.Kind.SUM_SQUARE, options.get(INITIAL)));
  }

  @Override
  Step step(double rate, long t, double gain) {
    return new AdaGradStep(weightDecay / gain, gain, epsilon, insideRoot, rate);
  }

  @Override
  double negligibleSquare() {
    return negligibleSquare(epsilon, insideRoot, 0x1p-24);
  }

  @Override
  double smallestEpsilon() {
    return epsilon;
  }
}
