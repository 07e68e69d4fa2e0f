package dev.lanestep.reference;

import static dev.lanestep.reference.Moment.Growth.LINEAR;
import static dev.lanestep.reference.Moment.Growth.MEAN_OF_SQUARES;
import static dev.lanestep.reference.Option.BETA1;
import static dev.lanestep.reference.Option.BETA2;
import static dev.lanestep.reference.Option.DECOUPLED_WEIGHT_DECAY;
import static dev.lanestep.reference.Option.EPSILON;

import java.util.List;

/** RAdam. */
final class RAdamFormula extends Formula {
  RAdamFormula(RuleSpec rule) {
    super(rule);
  }

  @Override
  List<Moment> moments() {
    return List.of(new Moment("exp_avg", LINEAR), new Moment("exp_avg_sq", MEAN_OF_SQUARES));
  }

  @Override
  Update update(double rate, long t, Interval norm) {
    double beta1 = rule.number(BETA1);
    double beta2 = rule.number(BETA2);
    Interval correction2 = correction(beta2, t);
    Interval longest = ONE.times(2).over(ONE.plus(-beta2)).plus(-1);
    Interval n = longest.minus(ONE.times(2.0 * t * Math.pow(beta2, (double) t)).over(correction2));
    Interval r =
        n.plus(-4)
            .times(n.plus(-2))
            .times(longest)
            .over(longest.plus(-4).times(longest.plus(-2)).times(n))
            .sqrt();
    Update radam =
        (p, g, state) -> {
          state[0] = average(state[0], beta1, g);
          state[1] = average(state[1], beta2, g.squared());
          Interval move = state[0].over(correction(beta1, t)).times(rate);
          Interval root = state[1].sqrt().plus(rule.number(EPSILON));
          return p.minus(n.low() > 5 ? move.times(r).times(correction2.sqrt()).over(root) : move);
        };
    return rule.flag(DECOUPLED_WEIGHT_DECAY)
        ? withDecayOfWeight(rate, radam)
        : withDecayInGradient(radam);
  }
}
