package dev.lanestep.reference;

import static dev.lanestep.reference.Moment.Growth.LINEAR;
import static dev.lanestep.reference.Moment.Growth.MEAN_OF_SQUARES;
import static dev.lanestep.reference.Option.AMS_GRAD;
import static dev.lanestep.reference.Option.BETA1;
import static dev.lanestep.reference.Option.BETA2;
import static dev.lanestep.reference.Option.BIAS_CORRECTION;

import java.util.List;
import java.util.function.UnaryOperator;

/** Adam and AdamW. */
final class AdamFormula extends Formula {
  AdamFormula(RuleSpec rule) {
    super(rule);
  }

  @Override
  List<Moment> moments() {
    Moment m = new Moment("exp_avg", LINEAR);
    Moment v = new Moment("exp_avg_sq", MEAN_OF_SQUARES);
    return rule.flag(AMS_GRAD)
        ? List.of(m, v, new Moment("max_exp_avg_sq", MEAN_OF_SQUARES))
        : List.of(m, v);
  }

  @Override
  Update update(double rate, long t, Interval norm) {
    double beta1 = rule.number(BETA1);
    double beta2 = rule.number(BETA2);
    boolean corrects = rule.flag(BIAS_CORRECTION);
    Interval correction1 = corrects ? correction(beta1, t) : ONE;
    UnaryOperator<Interval> root = root(corrects ? correction(beta2, t) : ONE);
    boolean amsGrad = rule.flag(AMS_GRAD);
    Update adam =
        (p, g, state) -> {
          state[0] = average(state[0], beta1, g);
          state[1] = average(state[1], beta2, g.squared());
          if (amsGrad) {
            state[2] = state[2].max(state[1]);
          }
          return p.minus(
              state[0].over(correction1).times(rate).over(root.apply(state[amsGrad ? 2 : 1])));
        };
    return rule.algorithm() == Algorithm.ADAM_W
        ? withDecayOfWeight(rate, adam)
        : withDecayInGradient(adam);
  }
}
