package dev.lanestep.reference;

import static dev.lanestep.reference.Moment.Growth.LINEAR;
import static dev.lanestep.reference.Moment.Growth.MEAN_OF_SQUARES;
import static dev.lanestep.reference.Option.BETA1;
import static dev.lanestep.reference.Option.BETA2;
import static dev.lanestep.reference.Option.EPSILON;
import static dev.lanestep.reference.Option.RATE_POWER;
import static dev.lanestep.reference.Option.WEIGHT_DECAY;
import static dev.lanestep.reference.Precision.DOUBLE;

import java.util.List;

/** Schedule-free AdamW, with its three sequences, and every step's weight summed anew. */
final class ScheduleFreeFormula extends Formula {
  ScheduleFreeFormula(RuleSpec rule) {
    super(rule);
  }

  @Override
  List<Moment> moments() {
    return List.of(new Moment("exp_avg_sq", MEAN_OF_SQUARES), new Moment("z", LINEAR, 0, true));
  }

  @Override
  Update update(double rate, long t, Interval norm) {
    throw new UnsupportedOperationException("a step depends on the rates before it");
  }

  @Override
  Update update(List<Taken> steps, Interval norm) {
    double beta2 = rule.number(BETA2);
    double rate = steps.get(steps.size() - 1).rate();
    Interval c = shareOfLast(steps);
    return (p, g, state) -> {
      Interval before = x(p, state[1]);
      double fromRoundingC = p.precision().roundoff * p.minus(state[1]).largest();
      state[0] = average(state[0], beta2, g.squared());
      Interval root =
          state[0].over(correction(beta2, steps.size())).sqrt().plus(rule.number(EPSILON));
      state[1] = state[1].minus(g.over(root).plus(p.times(rule.number(WEIGHT_DECAY))).times(rate));
      Interval x = before.times(ONE.minus(c)).plus(state[1].times(c));
      return average(x, rule.number(BETA1), state[1]).within(fromRoundingC);
    };
  }

  /** The average, of which the weight {@code p} is a blend with {@code z}. */
  Interval x(Interval p, Interval z) {
    return p.minus(z.times(1 - rule.number(BETA1))).over(DOUBLE.exact(rule.number(BETA1)));
  }

  /** Weights are taken relative to the last, as a load may have changed the power. */
  private static Interval shareOfLast(List<Taken> steps) {
    double[] peaks = new double[steps.size() + 1];
    for (int t = 1; t < peaks.length; t++) {
      peaks[t] = Math.max(peaks[t - 1], steps.get(t - 1).rate());
    }
    Interval sum = DOUBLE.exact(0);
    Interval weight = ONE;
    for (int t = steps.size(); t > 0; t--) {
      double power = steps.get(t - 1).rule().number(RATE_POWER);
      if (Math.pow(peaks[t], Math.signum(power)) == 0) {
        break;
      }
      sum = sum.plus(weight);
      if (peaks[t - 1] < peaks[t]) {
        weight = weight.times(Math.pow(peaks[t - 1] / peaks[t], power));
      }
    }
    return sum.largest() == 0 ? sum : ONE.over(sum);
  }
}
