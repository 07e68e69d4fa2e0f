package dev.lanestep.reference;

import static dev.lanestep.reference.Moment.Growth.MEAN_OF_SQUARES;
import static dev.lanestep.reference.Option.DECAY;
import static dev.lanestep.reference.Option.EPSILON;

import java.util.List;

/** AdaDelta. */
final class AdaDeltaFormula extends Formula {
  AdaDeltaFormula(RuleSpec rule) {
    super(rule);
  }

  @Override
  List<Moment> moments() {
    return List.of(
        new Moment("square_avg", MEAN_OF_SQUARES), new Moment("acc_delta", MEAN_OF_SQUARES));
  }

  @Override
  Update update(double rate, long t, Interval norm) {
    double decay = rule.number(DECAY);
    double epsilon = rule.number(EPSILON);
    return withDecayInGradient(
        (p, g, state) -> {
          state[0] = average(state[0], decay, g.squared());
          Interval d = state[1].plus(epsilon).sqrt().over(state[0].plus(epsilon).sqrt()).times(g);
          state[1] = average(state[1], decay, d.squared());
          return p.minus(d.times(rate));
        });
  }
}
