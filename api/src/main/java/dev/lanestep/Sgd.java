package dev.lanestep;

import dev.lanestep.internal.Arguments;
import dev.lanestep.internal.rule.Formula;
import dev.lanestep.internal.rule.Now;
import dev.lanestep.internal.rule.Option;
import dev.lanestep.internal.rule.Options;
import dev.lanestep.internal.rule.State;
import dev.lanestep.kernel.Step;
import dev.lanestep.kernel.derived.SgdStep;
import java.util.function.Function;

/**
 * Stochastic gradient descent, with optional momentum (Polyak, 1964; Nesterov's in the form of
 * Sutskever et al., 2013).
 *
 * <pre>
 * b = momentum b + g
 * p -= rate b
 * </pre>
 */
public final class Sgd extends Rule {
  private static final Options DEFAULTS = new Options("Sgd");
  private static final Option<Double> MOMENTUM = DEFAULTS.fraction("momentum", 0);
  private static final Option<Boolean> NESTEROV = DEFAULTS.any("nesterov", false);
  private static final Option<Boolean> AVERAGED = DEFAULTS.any("averagedMomentum", false);
  private static final Option<Boolean> RATE_INSIDE = DEFAULTS.any("rateInMomentum", false);
  private static final Option<Double> WEIGHT_DECAY = DEFAULTS.nonNegative("weightDecay", 0);

  private Sgd(Options options) {
    super(options);
  }

  /** Plain descent, {@code p -= rate g}, which keeps no state. */
  public static Sgd defaults() {
    return new Sgd(DEFAULTS);
  }

  /** Sets the momentum, at least 0 and below 1. */
  public Sgd withMomentum(double momentum) {
    return new Sgd(options.with(MOMENTUM, momentum));
  }

  /** Looks ahead: {@code p -= rate (g + momentum b)}. Needs a momentum that is not averaged. */
  public Sgd withNesterov(boolean nesterov) {
    return new Sgd(options.with(NESTEROV, nesterov));
  }

  /** Makes the momentum an average: {@code b = momentum b + (1 - momentum) g}. */
  public Sgd withAveragedMomentum(boolean averaged) {
    return new Sgd(options.with(AVERAGED, averaged));
  }

  /**
   * Applies the rate on the way into the momentum, as DJL, DL4J and Caffe do: {@code b = momentum b
   * + rate g; p -= b}. The weights differ only once the rate changes.
   */
  public Sgd withRateInMomentum(boolean rateInMomentum) {
    return new Sgd(options.with(RATE_INSIDE, rateInMomentum));
  }

  /** Adds {@code weightDecay p} to the gradient. */
  public Sgd withWeightDecay(double weightDecay) {
    return new Sgd(options.with(WEIGHT_DECAY, weightDecay));
  }

  @Override
  Formula declare() {
    double momentum = options.get(MOMENTUM);
    boolean nesterov = options.get(NESTEROV);
    boolean averaged = options.get(AVERAGED);
    boolean rateInside = options.get(RATE_INSIDE);
    double decay = options.get(WEIGHT_DECAY);
    Arguments.check(!nesterov || momentum > 0, "Sgd: nesterov needs a momentum above 0");
    Arguments.check(!nesterov || !averaged, "Sgd: nesterov does not go with averagedMomentum");
    Function<Now, Step> loop =
        now -> {
          double share = averaged ? now.gain() * (1 - momentum) : now.gain();
          return new SgdStep(
              decay != 0,
              decay / now.gain(),
              rateInside ? share * now.rate : share,
              momentum != 0,
              momentum,
              nesterov,
              rateInside ? 1 : now.rate);
        };
    return new Formula(options, loop)
        .keepsIf(momentum != 0, State.linear("momentum_buffer"))
        .decays(decay);
  }
}
