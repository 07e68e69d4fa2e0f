package dev.lanestep.reference;

import static dev.lanestep.reference.Moment.Growth.SUM_OF_SQUARES;
import static dev.lanestep.reference.Option.BETA2_DECAY;
import static dev.lanestep.reference.Option.CLIP_THRESHOLD;
import static dev.lanestep.reference.Option.EPSILON1;
import static dev.lanestep.reference.Option.EPSILON2;
import static dev.lanestep.reference.Option.WEIGHT_DECAY;
import static dev.lanestep.reference.Precision.DOUBLE;

import java.util.Arrays;
import java.util.List;
import java.util.function.IntFunction;
import java.util.stream.IntStream;

/** Adafactor. */
final class AdafactorFormula extends WholeFormula {
  private static final Moment ROWS = new Moment("row_var", SUM_OF_SQUARES);
  private static final Moment COLUMNS = new Moment("col_var", SUM_OF_SQUARES);
  private static final Moment ELEMENTS = new Moment("variance", SUM_OF_SQUARES);

  AdafactorFormula(RuleSpec rule) {
    super(rule);
  }

  @Override
  List<Moment> moments() {
    return List.of(ROWS, COLUMNS, ELEMENTS);
  }

  @Override
  int length(Moment moment, TensorSpec tensor) {
    List<Integer> shape = tensor.shape();
    if (shape.size() < 2 || moment.equals(ELEMENTS)) {
      return shape.size() < 2 && moment.equals(ELEMENTS) ? tensor.length() : 0;
    }
    int matrices = shape.stream().limit(shape.size() - 2).reduce(1, (a, b) -> a * b);
    return matrices * shape.get(shape.size() - (moment.equals(ROWS) ? 2 : 1));
  }

  @Override
  boolean keepsFullState() {
    return true;
  }

  @Override
  void step(
      List<Integer> shape, Interval[] p, Interval[] g, Interval[][] state, double rate, long t) {
    Precision precision = p[0].precision();
    double epsilon = rule.number(EPSILON1) > 0 ? rule.number(EPSILON1) : 2 * precision.roundoff;
    double share = Math.pow((double) t, rule.number(BETA2_DECAY));
    Interval[] roots = new Interval[p.length];
    if (shape.size() < 2) {
      Arrays.setAll(state[2], i -> toward(state[2][i], share, g[i].squared()));
      Arrays.setAll(roots, i -> state[2][i].sqrt());
    } else {
      int height = shape.get(shape.size() - 2);
      int width = shape.get(shape.size() - 1);
      Interval[] r = state[0];
      Interval[] c = state[1];
      Arrays.setAll(r, i -> toward(r[i], share, mean(width, j -> g[i * width + j].squared())));
      Arrays.setAll(
          c,
          j -> {
            int top = j / width * height * width + j % width;
            return toward(c[j], share, mean(height, i -> g[top + i * width].squared()));
          });
      Interval[] means = new Interval[r.length / height];
      Arrays.setAll(means, k -> mean(height, i -> r[k * height + i]).max(precision.exact(epsilon)));
      // Each has a root of its own, as their product may overflow.
      Arrays.setAll(
          roots,
          at -> {
            int k = at / width / height;
            return r[at / width]
                .sqrt()
                .over(means[k].sqrt())
                .times(c[k * width + at % width].sqrt());
          });
    }
    Interval[] u = new Interval[p.length];
    Arrays.setAll(u, i -> g[i].over(roots[i].max(precision.exact(epsilon))));
    Interval size =
        rms(p)
            .max(DOUBLE.exact(rule.number(EPSILON2)))
            .times(Math.min(rate, 1 / Math.sqrt((double) t)));
    Interval excess = rms(u).over(DOUBLE.exact(rule.number(CLIP_THRESHOLD))).max(ONE);
    Interval shrink = ONE.minus(DOUBLE.exact(rate).times(rule.number(WEIGHT_DECAY)));
    Arrays.setAll(p, i -> p[i].times(shrink).minus(u[i].over(excess).times(size)));
  }

  private static Interval toward(Interval previous, double share, Interval value) {
    return previous.times(ONE.minus(ONE.times(share))).plus(value.times(share));
  }

  private static Interval mean(int count, IntFunction<Interval> term) {
    return Sums.meanOfPositive(IntStream.range(0, count).mapToObj(term).toList());
  }

  private static Interval rms(Interval[] values) {
    return Sums.norm(Arrays.asList(values)).over(DOUBLE.exact(values.length).sqrt());
  }
}
