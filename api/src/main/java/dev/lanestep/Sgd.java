package dev.lanestep;

import dev.lanestep.kernel.SgdStep;
import dev.lanestep.kernel.Step;
import java.util.List;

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
  private static final Option<Double> MOMENTUM = Option.fraction("momentum", 0);
  private static final Option<Boolean> NESTEROV = Option.flag("nesterov", false);
  private static final Option<Boolean> AVERAGED = Option.flag("averagedMomentum", false);

  private final double momentum = options.get(MOMENTUM);
  private final boolean nesterov = options.get(NESTEROV);
  private final boolean averaged = options.get(AVERAGED);
  private final boolean rateInside = options.get(RATE_INSIDE);
  private final double weightDecay = options.get(WEIGHT_DECAY);

  private Sgd(Options options) {
    super(options);
  }

  /** Plain descent, {@code p -= rate g}, which keeps no state. */
  public static Sgd defaults() {
    return new Sgd(Options.defaults(MOMENTUM, NESTEROV, AVERAGED, RATE_INSIDE, WEIGHT_DECAY));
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
  List<Moment> moments() {
    return momentum == 0 ? List.of() : List.of(new Moment("momentum_buffer", Moment.Kind.LINEAR));
  }

  @Override
  Step step(double rate, long t, double gain) {
    double share = averaged ? gain * (1 - momentum) : gain;
    return rateInside
        ? new SgdStep(weightDecay / gain, share * rate, momentum, nesterov, 1)
        : new SgdStep(weightDecay / gain, share, momentum, nesterov, rate);
  }

  @Override
  void validate(StatePrecision precision) {
    super.validate(precision);
    Arguments.check(!nesterov || momentum > 0, "Sgd: nesterov needs a momentum above 0");
    Arguments.check(!nesterov || !averaged, "Sgd: nesterov does not go with averagedMomentum");
  }
}
