package dev.lanestep.reference;

import static dev.lanestep.reference.Moment.Growth.LINEAR;
import static dev.lanestep.reference.Option.EPSILON;
import static dev.lanestep.reference.Option.ITERATIONS;
import static dev.lanestep.reference.Option.MOMENTUM;
import static dev.lanestep.reference.Option.NESTEROV;
import static dev.lanestep.reference.Option.RATE_ADJUSTMENT;
import static dev.lanestep.reference.Option.WEIGHT_DECAY;
import static dev.lanestep.reference.PlainNewtonSchulz.norm;

import dev.lanestep.Muon.RateAdjustment;
import java.util.Arrays;
import java.util.List;

/** Muon. */
final class MuonFormula extends WholeFormula {
  MuonFormula(RuleSpec rule) {
    super(rule);
  }

  @Override
  List<Moment> moments() {
    return List.of(new Moment("momentum_buffer", LINEAR));
  }

  @Override
  boolean keepsFullState() {
    return true;
  }

  @Override
  boolean suits(List<Integer> shape) {
    return shape.size() >= 2;
  }

  @Override
  void step(
      List<Integer> shape, Interval[] p, Interval[] g, Interval[][] state, double rate, long t) {
    double momentum = rule.number(MOMENTUM);
    Interval[] buffer = state[0];
    Arrays.setAll(buffer, i -> average(buffer[i], momentum, g[i]));
    Interval[] x = buffer.clone();
    if (rule.flag(NESTEROV)) {
      Arrays.setAll(x, i -> average(buffer[i], momentum, g[i]));
    }
    int rows = shape.get(0);
    double columns = (double) p.length / rows;
    double adjustment =
        rule.value(RATE_ADJUSTMENT) == RateAdjustment.ORIGINAL
            ? Math.sqrt(Math.max(1, rows / columns))
            : 0.2 * Math.sqrt(Math.max(rows, columns));
    Interval shrink = ONE.minus(Precision.DOUBLE.exact(rate).times(rule.number(WEIGHT_DECAY)));
    orthogonalize(x, rows);
    Arrays.setAll(p, i -> p[i].times(shrink).minus(x[i].times(adjustment).times(rate)));
  }

  /**
   * Intervals would grow without end in products of matrices. So this iterates on their middles,
   * and allows every element the norm of the error, which each iteration multiplies by the slope.
   */
  private void orthogonalize(Interval[] x, int rows) {
    Precision precision = x[0].precision();
    if (!Arrays.stream(x).allMatch(Interval::isBounded)) {
      Arrays.fill(x, precision.unbounded());
      return;
    }
    double[] middles = Arrays.stream(x).mapToDouble(i -> i.low() / 2 + i.high() / 2).toArray();
    double[] radii = Arrays.stream(x).mapToDouble(i -> i.high() / 2 - i.low() / 2).toArray();
    int iterations = (Integer) rule.value(ITERATIONS);
    double epsilon = rule.number(EPSILON);
    // Sums along the longer side gather errors as a random walk does.
    double roundings = 8 + Math.sqrt(Math.max(rows, x.length / rows));
    double error =
        (norm(radii) + roundings * precision.roundoff * norm(middles))
                / Math.max(norm(middles), epsilon)
            + Math.sqrt(x.length) * precision.roundoff * precision.roundoff; // Dropped as tiny.
    double allowed = error * Math.pow(PlainNewtonSchulz.SLOPE, iterations);
    double[] result = PlainNewtonSchulz.of(middles, rows, iterations, epsilon);
    Arrays.setAll(x, i -> precision.exact(result[i]).within(allowed));
  }
}
