package dev.lanestep.reference;

import static dev.lanestep.EpsilonPlacement.INSIDE_ROOT;
import static dev.lanestep.reference.Moment.Growth.LINEAR;
import static dev.lanestep.reference.Moment.Growth.MEAN_OF_SQUARES;
import static dev.lanestep.reference.Option.CENTERED;
import static dev.lanestep.reference.Option.DECAY;
import static dev.lanestep.reference.Option.EPSILON;
import static dev.lanestep.reference.Option.MOMENTUM;
import static dev.lanestep.reference.Option.RATE_IN_MOMENTUM;

import java.util.ArrayList;
import java.util.List;
import java.util.function.UnaryOperator;

/** RMSProp, plain or centered. */
final class RmsPropFormula extends Formula {
  RmsPropFormula(RuleSpec rule) {
    super(rule);
  }

  @Override
  List<Moment> moments() {
    List<Moment> moments = new ArrayList<>();
    moments.add(new Moment(rule.flag(CENTERED) ? "grad_var" : "square_avg", MEAN_OF_SQUARES));
    if (rule.flag(CENTERED)) {
      moments.add(new Moment("grad_avg", LINEAR));
    }
    if (rule.number(MOMENTUM) != 0) {
      moments.add(new Moment("momentum_buffer", LINEAR));
    }
    return moments;
  }

  @Override
  Update update(double rate, long t, Interval norm) {
    UnaryOperator<Interval> root = root();
    double rho = rule.number(DECAY);
    double mu = rule.number(MOMENTUM);
    boolean centered = rule.flag(CENTERED);
    boolean rateInside = rule.flag(RATE_IN_MOMENTUM);
    return withDecayInGradient(
        (p, g, state) -> {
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
            b = state[state.length - 1].times(mu).plus(rateInside ? b.times(rate) : b);
            state[state.length - 1] = b;
          }
          return p.minus(rateInside && mu != 0 ? b : b.times(rate));
        });
  }

  @Override
  double gradientLimit(Precision precision) {
    double limit = super.gradientLimit(precision);
    double epsilon = rule.number(EPSILON);
    double leastRoot = rule.placement() == INSIDE_ROOT ? Math.sqrt(epsilon) : epsilon;
    return rule.flag(CENTERED)
        ? Math.min(limit, LINEAR.gradientLimit(precision) * leastRoot)
        : limit;
  }
}
