package dev.lanestep.reference;

import static dev.lanestep.reference.Moment.Growth.LINEAR;
import static dev.lanestep.reference.Option.BETA1;
import static dev.lanestep.reference.Option.BETA2;

import java.util.List;

/** Lion. */
final class LionFormula extends Formula {
  LionFormula(RuleSpec rule) {
    super(rule);
  }

  @Override
  List<Moment> moments() {
    return List.of(new Moment("exp_avg", LINEAR));
  }

  @Override
  Update update(double rate, long t, Interval norm) {
    double beta1 = rule.number(BETA1);
    double beta2 = rule.number(BETA2);
    return withDecayOfWeight(
        rate,
        (p, g, state) -> {
          Interval direction = average(state[0], beta1, g).sign();
          state[0] = average(state[0], beta2, g);
          return p.minus(direction.times(rate));
        });
  }
}
