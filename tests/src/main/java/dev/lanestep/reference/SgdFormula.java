package dev.lanestep.reference;

import static dev.lanestep.reference.Moment.Growth.LINEAR;
import static dev.lanestep.reference.Option.AVERAGED_MOMENTUM;
import static dev.lanestep.reference.Option.MOMENTUM;
import static dev.lanestep.reference.Option.NESTEROV;
import static dev.lanestep.reference.Option.RATE_IN_MOMENTUM;

import java.util.List;

/** Gradient descent, with every kind of momentum. */
final class SgdFormula extends Formula {
  SgdFormula(RuleSpec rule) {
    super(rule);
  }

  @Override
  List<Moment> moments() {
    return rule.number(MOMENTUM) == 0 ? List.of() : List.of(new Moment("momentum_buffer", LINEAR));
  }

  @Override
  Update update(double rate, long t, Interval norm) {
    double mu = rule.number(MOMENTUM);
    if (mu == 0) {
      return withDecayInGradient((p, g, state) -> p.minus(g.times(rate)));
    }
    boolean averaged = rule.flag(AVERAGED_MOMENTUM);
    boolean nesterov = rule.flag(NESTEROV);
    boolean rateInside = rule.flag(RATE_IN_MOMENTUM);
    return withDecayInGradient(
        (p, g, state) -> {
          Interval push = rateInside ? g.times(rate) : g;
          Interval b = averaged ? average(state[0], mu, push) : state[0].times(mu).plus(push);
          state[0] = b;
          Interval direction = nesterov ? push.plus(b.times(mu)) : b;
          return p.minus(rateInside ? direction : direction.times(rate));
        });
  }
}
