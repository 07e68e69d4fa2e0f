package dev.lanestep;

import dev.lanestep.internal.rule.Formula;
import dev.lanestep.internal.rule.Option;
import dev.lanestep.internal.rule.Options;
import dev.lanestep.internal.rule.State;
import dev.lanestep.kernel.derived.AdaGradStep;

/**
 * AdaGrad (Duchi, Hazan and Singer, 2011).
 *
 * <pre>
 * s += g^2
 * p -= rate g / (sqrt(s) + epsilon)
 * </pre>
 */
public final class AdaGrad extends Rule {
  private static final Options DEFAULTS = new Options("AdaGrad");
  private static final Option<Double> EPSILON = DEFAULTS.positive("epsilon", 1e-10);
  private static final Option<EpsilonPlacement> PLACEMENT =
      EpsilonPlacement.declare(DEFAULTS, false);
  private static final Option<Double> INITIAL = DEFAULTS.nonNegative("initialAccumulator", 0);
  private static final Option<Double> WEIGHT_DECAY = DEFAULTS.nonNegative("weightDecay", 0);

  /** A sum forgets nothing, but stops growing after this many equal terms. */
  private static final double HORIZON = 0x1p24;

  private AdaGrad(Options options) {
    super(options);
  }

  /** Epsilon 1e-10, a sum that starts at 0, and no weight decay. */
  public static AdaGrad defaults() {
    return new AdaGrad(DEFAULTS);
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
  Formula declare() {
    double epsilon = options.get(EPSILON);
    boolean insideRoot = options.get(PLACEMENT) == EpsilonPlacement.INSIDE_ROOT;
    double decay = options.get(WEIGHT_DECAY);
    return new Formula(
            options,
            now ->
                new AdaGradStep(
                    decay != 0, decay / now.gain(), now.gain(), epsilon, insideRoot, now.rate))
        .keeps(State.sumOfSquares("sum", options.get(INITIAL)))
        .epsilon(epsilon, epsilon, insideRoot, 1 / HORIZON)
        .decays(decay);
  }
}
