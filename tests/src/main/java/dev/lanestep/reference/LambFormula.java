package dev.lanestep.reference;

import static dev.lanestep.reference.Moment.Growth.LINEAR;
import static dev.lanestep.reference.Moment.Growth.MEAN_OF_SQUARES;
import static dev.lanestep.reference.Option.BETA1;
import static dev.lanestep.reference.Option.BETA2;
import static dev.lanestep.reference.Option.EPSILON;
import static dev.lanestep.reference.Option.WEIGHT_DECAY;
import static dev.lanestep.reference.Precision.DOUBLE;

import java.util.Arrays;
import java.util.List;

/** LAMB. */
final class LambFormula extends WholeFormula {
  LambFormula(RuleSpec rule) {
    super(rule);
  }

  @Override
  List<Moment> moments() {
    return List.of(new Moment("exp_avg", LINEAR), new Moment("exp_avg_sq", MEAN_OF_SQUARES));
  }

  @Override
  double gradientLimit(Precision precision) {
    return Math.min(
        super.gradientLimit(precision), LINEAR.gradientLimit(precision) * rule.number(EPSILON));
  }

  @Override
  void step(
      List<Integer> shape, Interval[] p, Interval[] g, Interval[][] state, double rate, long t) {
    double beta1 = rule.number(BETA1);
    double beta2 = rule.number(BETA2);
    Interval[] u = new Interval[p.length];
    for (int i = 0; i < p.length; i++) {
      state[0][i] = average(state[0][i], beta1, g[i]);
      state[1][i] = average(state[1][i], beta2, g[i].squared());
      Interval root = state[1][i].over(correction(beta2, t)).sqrt().plus(rule.number(EPSILON));
      Interval adam = state[0][i].over(correction(beta1, t)).over(root);
      u[i] = adam.plus(p[i].times(rule.number(WEIGHT_DECAY)));
    }
    Interval ofWeights = Sums.norm(Arrays.asList(p));
    Interval ofDirections = Sums.norm(Arrays.asList(u));
    boolean mayBeZero = Arrays.stream(p).allMatch(x -> x.smallest() == 0);
    boolean isZero = Arrays.stream(p).allMatch(x -> x.largest() == 0);
    Precision precision = p[0].precision();
    for (int i = 0; i < p.length; i++) {
      Interval plain = u[i].times(rate);
      // No element of a unit vector is past 1, however little is known of its direction.
      Interval unit =
          ofDirections.smallest() > 0 ? u[i].over(ofDirections) : precision.between(-1, 1);
      Interval trusted = unit.times(ofWeights.times(DOUBLE.exact(rate)));
      Interval move = isZero ? plain : mayBeZero ? trusted.or(plain) : trusted;
      p[i] = ofDirections.isBounded() ? p[i].minus(move) : precision.unbounded();
    }
  }
}
