package dev.lanestep.reference;

import static dev.lanestep.reference.Moment.Growth.SUM_OF_SQUARES;
import static dev.lanestep.reference.Option.INITIAL_ACCUMULATOR;

import java.util.List;
import java.util.function.UnaryOperator;

/** AdaGrad. */
final class AdaGradFormula extends Formula {
  AdaGradFormula(RuleSpec rule) {
    super(rule);
  }

  @Override
  List<Moment> moments() {
    return List.of(new Moment("sum", SUM_OF_SQUARES, rule.number(INITIAL_ACCUMULATOR)));
  }

  @Override
  Update update(double rate, long t, Interval norm) {
    UnaryOperator<Interval> root = root();
    return withDecayInGradient(
        (p, g, state) -> {
          state[0] = state[0].plus(g.squared());
          return p.minus(g.times(rate).over(root.apply(state[0])));
        });
  }
}
