package dev.lanestep.reference;

import static dev.lanestep.reference.Moment.Growth.LINEAR;
import static dev.lanestep.reference.Option.AVERAGED_MOMENTUM;
import static dev.lanestep.reference.Option.MOMENTUM;
import static dev.lanestep.reference.Option.NESTEROV;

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
    return withDecayInGradient(
        (p, g, state) -> {
          Interval b = averaged ? average(state[0], mu, g) : state[0].times(mu).plus(g);
          state[0] = b;
          return p.minus((nesterov ? g.plus(b.times(mu)) : b).times(rate));
        });
  }
}
