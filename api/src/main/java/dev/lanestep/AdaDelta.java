package dev.lanestep;

import dev.lanestep.internal.rule.Formula;
import dev.lanestep.internal.rule.Now;
import dev.lanestep.internal.rule.Option;
import dev.lanestep.internal.rule.Options;
import dev.lanestep.internal.rule.State;
import dev.lanestep.kernel.Step;
import dev.lanestep.kernel.derived.AdaDeltaStep;
import java.util.function.Function;

/**
 * AdaDelta (Zeiler, 2012), which sizes each step by the ones before it. Its usual rate is 1.
 *
 * <pre>
 * v = decay v + (1 - decay) g^2
 * d = g sqrt(a + epsilon) / sqrt(v + epsilon)
 * a = decay a + (1 - decay) d^2
 * p -= rate d
 * </pre>
 */
public final class AdaDelta extends Rule {
  private static final Options DEFAULTS = new Options("AdaDelta");
  private static final Option<Double> DECAY = DEFAULTS.fraction("decay", 0.9);
  private static final Option<Double> EPSILON = DEFAULTS.positive("epsilon", 1e-6);
  private static final Option<Double> WEIGHT_DECAY = DEFAULTS.nonNegative("weightDecay", 0);

  private AdaDelta(Options options) {
    super(options);
  }

  /** Decay 0.9, epsilon 1e-6, and no weight decay. */
  public static AdaDelta defaults() {
    return new AdaDelta(DEFAULTS);
  }

  /** Sets the decay of both running averages, PyTorch's {@code rho}: at least 0 and below 1. */
  public AdaDelta withDecay(double decay) {
    return new AdaDelta(options.with(DECAY, decay));
  }

  /** Sets epsilon, above 0. Its root sets the size of the first steps. */
  public AdaDelta withEpsilon(double epsilon) {
    return new AdaDelta(options.with(EPSILON, epsilon));
  }

  /** Adds {@code weightDecay p} to the gradient. */
  public AdaDelta withWeightDecay(double weightDecay) {
    return new AdaDelta(options.with(WEIGHT_DECAY, weightDecay));
  }

  @Override
  Formula declare() {
    double decay = options.get(DECAY);
    double epsilon = options.get(EPSILON);
    double weightDecay = options.get(WEIGHT_DECAY);
    Function<Now, Step> loop =
        now ->
            new AdaDeltaStep(
                weightDecay != 0,
                weightDecay / now.gain(),
                now.gain(),
                decay,
                1 - decay,
                epsilon,
                now.rate);
    return new Formula(options, loop)
        .keeps(State.meanSquare("square_avg"))
        .keeps(State.meanSquare("acc_delta"))
        .needsSixteenBits("its steps feed on their own rounding, and in 8 bits grow without end")
        .epsilon(epsilon, epsilon, true, 1 - decay)
        .decays(weightDecay);
  }
}
