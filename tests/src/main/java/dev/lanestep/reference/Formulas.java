package dev.lanestep.reference;

import static dev.lanestep.reference.Moment.Growth.LINEAR;
import static dev.lanestep.reference.Moment.Growth.MEAN_OF_SQUARES;
import static dev.lanestep.reference.Moment.Growth.SUM_OF_SQUARES;
import static dev.lanestep.reference.Option.AMS_GRAD;
import static dev.lanestep.reference.Option.AVERAGED_MOMENTUM;
import static dev.lanestep.reference.Option.BETA1;
import static dev.lanestep.reference.Option.BETA2;
import static dev.lanestep.reference.Option.BIAS_CORRECTION;
import static dev.lanestep.reference.Option.CENTERED;
import static dev.lanestep.reference.Option.DECAY;
import static dev.lanestep.reference.Option.EPSILON;
import static dev.lanestep.reference.Option.INITIAL_ACCUMULATOR;
import static dev.lanestep.reference.Option.MOMENTUM;
import static dev.lanestep.reference.Option.NESTEROV;
import static dev.lanestep.reference.Option.WEIGHT_DECAY;
import static dev.lanestep.reference.Precision.DOUBLE;

import dev.lanestep.EpsilonPlacement;
import java.util.ArrayList;
import java.util.List;
import java.util.function.UnaryOperator;

/** The rules as the manual states them, with nothing folded or reordered. */
final class Formulas {
  /** One step of one weight. */
  interface Update {
    /** Returns the new weight, and advances {@code state}, which is ordered as the moments are. */
    Interval apply(Interval p, Interval g, Interval[] state);
  }

  private Formulas() {}

  static List<Moment> moments(RuleSpec rule) {
    List<Moment> moments = new ArrayList<>();
    switch (rule.algorithm()) {
      case SGD, NATURAL_GRADIENT -> {}
      case ADA_GRAD ->
          moments.add(new Moment("sum", SUM_OF_SQUARES, rule.number(INITIAL_ACCUMULATOR)));
      case RMS_PROP ->
          moments.add(new Moment(rule.flag(CENTERED) ? "grad_var" : "square_avg", MEAN_OF_SQUARES));
      case ADAM, ADAM_W -> {
        moments.add(new Moment("exp_avg", LINEAR));
        moments.add(new Moment("exp_avg_sq", MEAN_OF_SQUARES));
      }
    }
    if (rule.flag(CENTERED)) {
      moments.add(new Moment("grad_avg", LINEAR));
    }
    if (rule.flag(AMS_GRAD)) {
      moments.add(new Moment("max_exp_avg_sq", MEAN_OF_SQUARES));
    }
    if (rule.has(MOMENTUM) && rule.number(MOMENTUM) != 0) {
      moments.add(new Moment("momentum_buffer", LINEAR));
    }
    return moments;
  }

  /** The documented limit on a gradient after clipping. */
  static double gradientLimit(RuleSpec rule, Precision precision) {
    double limit = precision.max;
    for (Moment moment : moments(rule)) {
      limit = Math.min(limit, moment.growth().gradientLimit(precision));
    }
    if (rule.flag(CENTERED)) {
      double epsilon = rule.number(EPSILON);
      boolean inside = rule.placement() == EpsilonPlacement.INSIDE_ROOT;
      double leastRoot = inside ? Math.sqrt(epsilon) : epsilon;
      limit = Math.min(limit, LINEAR.gradientLimit(precision) * leastRoot);
    }
    return limit;
  }

  /**
   * The update of step {@code t}, from 1.
   *
   * @param norm of all gradients, after clipping
   */
  static Update update(RuleSpec rule, double rate, long t, Interval norm) {
    return switch (rule.algorithm()) {
      case SGD -> withDecayInGradient(rule, sgd(rule, rate));
      case ADA_GRAD -> withDecayInGradient(rule, adaGrad(rule, rate));
      case RMS_PROP -> withDecayInGradient(rule, rmsProp(rule, rate));
      case ADAM -> withDecayInGradient(rule, adam(rule, rate, t));
      case ADAM_W -> withDecayOfWeight(rule, rate, adam(rule, rate, t));
      case NATURAL_GRADIENT -> naturalGradient(rate, norm);
    };
  }

  private static Update withDecayInGradient(RuleSpec rule, Update update) {
    double decay = rule.number(WEIGHT_DECAY);
    if (decay == 0) {
      return update;
    }
    return (p, g, state) -> {
      // Weights are not checked, so nothing is promised once their decay could overflow the state.
      Precision precision = p.precision();
      boolean safe = p.largest() * decay <= SUM_OF_SQUARES.gradientLimit(precision);
      return update.apply(p, safe ? g.plus(p.times(decay)) : precision.unbounded(), state);
    };
  }

  private static Update withDecayOfWeight(RuleSpec rule, double rate, Update update) {
    Interval shrink = DOUBLE.exact(1).minus(DOUBLE.exact(rate).times(rule.number(WEIGHT_DECAY)));
    return (p, g, state) -> update.apply(p.times(shrink), g, state);
  }

  private static Update sgd(RuleSpec rule, double rate) {
    double mu = rule.number(MOMENTUM);
    if (mu == 0) {
      return (p, g, state) -> p.minus(g.times(rate));
    }
    boolean averaged = rule.flag(AVERAGED_MOMENTUM);
    boolean nesterov = rule.flag(NESTEROV);
    return (p, g, state) -> {
      Interval b = averaged ? average(state[0], mu, g) : state[0].times(mu).plus(g);
      state[0] = b;
      return p.minus((nesterov ? g.plus(b.times(mu)) : b).times(rate));
    };
  }

  private static Update adaGrad(RuleSpec rule, double rate) {
    UnaryOperator<Interval> root = root(rule);
    return (p, g, state) -> {
      state[0] = state[0].plus(g.squared());
      return p.minus(g.times(rate).over(root.apply(state[0])));
    };
  }

  private static Update rmsProp(RuleSpec rule, double rate) {
    UnaryOperator<Interval> root = root(rule);
    double rho = rule.number(DECAY);
    double mu = rule.number(MOMENTUM);
    boolean centered = rule.flag(CENTERED);
    return (p, g, state) -> {
      if (centered) {
        // The average of g^2 less the squared average of g obeys this recurrence.
        Interval deviation = g.minus(state[1]);
        state[0] = average(state[0], rho, deviation.squared().times(rho));
        // The mean may be advanced by the deviation, and so inherit the rounding of that.
        double inherited = 4 * g.precision().roundoff * (1 - rho) * deviation.largest();
        state[1] = average(state[1], rho, g).within(inherited);
      } else {
        state[0] = average(state[0], rho, g.squared());
      }
      Interval b = g.over(root.apply(state[0]));
      if (mu != 0) {
        b = state[state.length - 1].times(mu).plus(b);
        state[state.length - 1] = b;
      }
      return p.minus(b.times(rate));
    };
  }

  private static Update adam(RuleSpec rule, double rate, long t) {
    UnaryOperator<Interval> root = root(rule);
    double beta1 = rule.number(BETA1);
    double beta2 = rule.number(BETA2);
    Interval correction1 = correction(rule, beta1, t);
    Interval correction2 = correction(rule, beta2, t);
    boolean amsGrad = rule.flag(AMS_GRAD);
    boolean epsilonFirst = rule.placement() == EpsilonPlacement.BEFORE_CORRECTION;
    return (p, g, state) -> {
      state[0] = average(state[0], beta1, g);
      state[1] = average(state[1], beta2, g.squared());
      if (amsGrad) {
        state[2] = state[2].max(state[1]);
      }
      Interval v = state[amsGrad ? 2 : 1];
      Interval denominator =
          epsilonFirst ? root.apply(v).over(correction2.sqrt()) : root.apply(v.over(correction2));
      return p.minus(state[0].over(correction1).times(rate).over(denominator));
    };
  }

  private static Update naturalGradient(double rate, Interval norm) {
    // Two divisions by the root of 1 + norm^2, since the square itself may overflow.
    Interval root = DOUBLE.between(Math.hypot(1, norm.smallest()), Math.hypot(1, norm.largest()));
    return (p, g, state) -> p.minus(g.over(root).times(rate).over(root));
  }

  private static Interval average(Interval previous, double decay, Interval value) {
    return previous.times(decay).plus(value.times(1 - decay));
  }

  private static Interval correction(RuleSpec rule, double beta, long t) {
    Interval one = DOUBLE.exact(1);
    return rule.flag(BIAS_CORRECTION) ? one.minus(one.times(Math.pow(beta, (double) t))) : one;
  }

  private static UnaryOperator<Interval> root(RuleSpec rule) {
    double epsilon = rule.number(EPSILON);
    return rule.placement() == EpsilonPlacement.INSIDE_ROOT
        ? v -> v.plus(epsilon).sqrt()
        : v -> v.sqrt().plus(epsilon);
  }
}
