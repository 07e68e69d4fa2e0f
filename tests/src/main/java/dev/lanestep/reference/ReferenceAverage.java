package dev.lanestep.reference;

import static dev.lanestep.reference.Moment.Growth.LINEAR;

import java.util.Arrays;

/**
 * What the moving average of a tensor may be. A weight that steps leave out counts, for each of
 * them, with the value that it has when it is next stepped or read.
 */
final class ReferenceAverage {
  private final double decay;
  private final Interval[] values;
  private final int[] missed;

  ReferenceAverage(double decay, Interval[] weights) {
    this.decay = decay;
    this.values = weights.clone();
    this.missed = new int[weights.length];
  }

  ReferenceAverage copy() {
    ReferenceAverage copy = new ReferenceAverage(decay, values);
    System.arraycopy(missed, 0, copy.missed, 0, missed.length);
    return copy;
  }

  boolean isBounded() {
    return Arrays.stream(values).allMatch(Interval::isBounded);
  }

  /** Takes in one step of the optimizer, which has moved the weights at these indices. */
  void step(int[] indices, Interval[] before, Interval[] after, boolean isFirst) {
    for (int i : indices) {
      values[i] = isFirst ? after[i] : blend(now(i, before[i]), after[i], 1);
      missed[i] = -1;
    }
    Arrays.setAll(missed, i -> missed[i] + 1);
  }

  Interval now(int i, Interval weight) {
    return missed[i] == 0 ? values[i] : blend(values[i], weight, missed[i]);
  }

  /** Any number of steps with one weight are a single blend, whose share is rounded once. */
  private Interval blend(Interval average, Interval weight, int steps) {
    Interval gap = weight.minus(average);
    Precision precision = gap.precision();
    double error = 4 * (gap.largest() * precision.roundoff + LINEAR.flushThreshold(precision));
    double kept = Math.pow(decay, steps);
    return gap.isBounded() ? Formula.average(average, kept, weight).within(error) : gap;
  }
}
