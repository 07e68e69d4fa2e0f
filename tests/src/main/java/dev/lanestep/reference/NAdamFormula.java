package dev.lanestep.reference;

import static dev.lanestep.reference.Moment.Growth.LINEAR;
import static dev.lanestep.reference.Moment.Growth.MEAN_OF_SQUARES;
import static dev.lanestep.reference.Option.BETA1;
import static dev.lanestep.reference.Option.BETA2;
import static dev.lanestep.reference.Option.DECOUPLED_WEIGHT_DECAY;
import static dev.lanestep.reference.Option.MOMENTUM_DECAY;
import static dev.lanestep.reference.Option.SIMPLE_CORRECTION;
import static dev.lanestep.reference.Precision.DOUBLE;

import java.util.List;
import java.util.function.UnaryOperator;

/** NAdam, with its momenta multiplied up one by one. */
final class NAdamFormula extends Formula {
  NAdamFormula(RuleSpec rule) {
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
    Interval product = productOfMomenta(t);
    Interval nextMu = mu((double) t + 1);
    Interval ofGradient = ONE.minus(mu((double) t)).over(ONE.minus(product));
    boolean simple = rule.flag(SIMPLE_CORRECTION);
    Interval ofMean = nextMu.over(ONE.minus(simple ? product : product.times(nextMu)));
    UnaryOperator<Interval> root = simple ? root() : root(correction(beta2, t));
    Update nadam =
        (p, g, state) -> {
          state[0] = average(state[0], beta1, g);
          state[1] = average(state[1], beta2, g.squared());
          Interval ahead = state[0].times(ofMean).plus(g.times(ofGradient));
          return p.minus(ahead.times(rate).over(root.apply(state[1])));
        };
    return rule.flag(DECOUPLED_WEIGHT_DECAY)
        ? withDecayOfWeight(rate, nadam)
        : withDecayInGradient(nadam);
  }

  private Interval mu(double t) {
    double fading = Math.pow(0.96, t * rule.number(MOMENTUM_DECAY));
    return ONE.minus(DOUBLE.exact(fading).times(0.5)).times(rule.number(BETA1));
  }

  private Interval productOfMomenta(long t) {
    Interval product = ONE;
    for (long i = 1; i <= t; i++) {
      product = product.times(mu((double) i));
      if (product.largest() < 1e-30) { // The rest, all below 1, can only make it smaller.
        return DOUBLE.between(0, product.largest());
      }
    }
    return product;
  }
}
