package dev.lanestep.spark;

import dev.lanestep.Gradients;
import dev.lanestep.minimize.Sampling;
import java.util.SplittableRandom;

/**
 * Tells one function from another by its gradient at a saved point. The start would not do: at the
 * origin, a penalty has no gradient.
 *
 * @param value the gradient's length along a fixed random direction; never 0
 * @param margin how far rounding on another machine might move the value
 */
record FunctionCheck(double value, double margin) {
  private static final int LEAST_EXAMPLES = 1024;
  private static final int BATCHES_TRIED = 16;
  private static final double RELATIVE_MARGIN = 1e-6;

  /** What another order can do to a sum of 1,024 terms, relative to their size. */
  private static final double ORDER_MARGIN = 0x1p-42;

  /** Costs about a step. It is not finite only if none of the run's next gradients is. */
  static FunctionCheck at(SparkSum sum, Sampling sampling, long steps, double[] x) {
    Sampling wide =
        Sampling.shuffled(Math.max(LEAST_EXAMPLES, sampling.batchSize()), sampling.seed());
    FunctionCheck check = of(sum.uncountedGradient(wide, steps, x));
    // A bad example spoils some batches, whereas a bad point spoils them all.
    int tries = sampling.isWhole(sum.size()) ? 0 : BATCHES_TRIED;
    for (int next = 0; next < tries && !check.isFinite(); next++) {
      check = of(sum.uncountedGradient(sampling, steps + next, x));
    }
    return check;
  }

  /** As {@link #at}, on examples that are the same however they are partitioned. */
  static FunctionCheck onSample(SparkSum sum, Census census, double[] x) {
    return of(sum.sampleGradient(census.sampleLimit(1), x));
  }

  /**
   * Widens a check {@link #onSample} for another order of summation. At a minimum the terms cancel
   * and leave only rounding, so their size is taken from half of them.
   */
  FunctionCheck inAnyOrder(SparkSum sum, Census census, double[] x) {
    double size = Gradients.norm(sum.sampleGradient(census.sampleLimit(0.5), x));
    return new FunctionCheck(value, margin + ORDER_MARGIN * size);
  }

  private static FunctionCheck of(double[] gradient) {
    SplittableRandom direction = new SplittableRandom(0);
    double value = 0;
    for (double component : gradient) {
      value += component * ((double) direction.nextLong() * 0x1p-63);
    }
    return new FunctionCheck(
        value == 0 ? Double.MIN_VALUE : value, RELATIVE_MARGIN * Gradients.norm(gradient));
  }

  boolean isFinite() {
    return Double.isFinite(value);
  }

  boolean matches(double other) {
    return isFinite() && Math.abs(value - other) <= margin;
  }
}
