package dev.lanestep.reference;

import static dev.lanestep.reference.Moment.Growth.LINEAR;
import static dev.lanestep.reference.Option.BETA1;
import static dev.lanestep.reference.Option.BETA2;
import static dev.lanestep.reference.Option.EPSILON;

import java.util.List;

/** AdaMax. */
final class AdaMaxFormula extends Formula {
  AdaMaxFormula(RuleSpec rule) {
    super(rule);
  }

  @Override
  List<Moment> moments() {
    return List.of(new Moment("exp_avg", LINEAR), new Moment("exp_inf", LINEAR));
  }

  @Override
  Update update(double rate, long t, Interval norm) {
    double beta1 = rule.number(BETA1);
    return withDecayInGradient(
        (p, g, state) -> {
          Interval magnitude = g.precision().between(g.smallest(), g.largest());
          state[0] = average(state[0], beta1, g);
          state[1] = state[1].times(rule.number(BETA2)).max(magnitude.plus(rule.number(EPSILON)));
          return p.minus(state[0].over(state[1]).over(correction(beta1, t)).times(rate));
        });
  }
}
