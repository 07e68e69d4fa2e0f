package dev.lanestep.minimize;

import dev.lanestep.Gradients;
import dev.lanestep.NonFinite;
import dev.lanestep.Optimizer;
import java.util.Arrays;
import java.util.function.IntUnaryOperator;

/** Steps on gradients that the calling thread computes, and takes a bad one for divergence. */
final class LocalStepper implements Stepper {
  private final FiniteSum sum;
  private final Sampling sampling;
  private final Optimizer optimizer;
  private final double[] x;
  private final double[] gradient;
  private final double[] total;
  private IntUnaryOperator sequence = place -> place;

  LocalStepper(
      FiniteSum sum, Sampling sampling, Optimizer.Builder builder, double[] x, double[] gradient) {
    this.sum = sum;
    this.sampling = sampling;
    // Each gradient has passed a stricter check.
    this.optimizer = builder.onNonFinite(NonFinite.UNCHECKED).build();
    this.x = x;
    this.gradient = gradient;
    this.total = new double[sum.size() == 1 && isFullBatch() ? 0 : x.length];
  }

  @Override
  public long stepsPerEpoch() {
    return sampling.stepsPerEpoch(sum.size());
  }

  @Override
  public boolean isFullBatch() {
    return sampling.isWhole(sum.size());
  }

  @Override
  public boolean evaluateWhole() {
    return evaluate(place -> place, 0, sum.size());
  }

  @Override
  public boolean step(long steps, boolean holdsWhole) {
    Batch batch = sampling.batch(steps, sum.size());
    sequence = batch.from() == 0 ? batch.sequence(sum.size()) : sequence; // One lasts an epoch.
    if (!holdsWhole && !evaluate(sequence, (int) batch.from(), (int) batch.to())) {
      return false;
    }
    optimizer.step();
    return true;
  }

  /** Takes a batch's mean gradient at the point, and says whether it is safe to step on. */
  private boolean evaluate(IntUnaryOperator examples, int from, int to) {
    boolean alone = to - from == 1; // It is its own mean, which saves two passes.
    for (int place = from; place < to; place++) {
      sum.terms().addGradient(examples.applyAsInt(place), x, alone ? gradient : total);
    }
    if (!alone) {
      Gradients.addScaled(gradient, total, 1.0 / (to - from));
      Arrays.fill(total, 0);
    }
    return Descent.isBounded(gradient);
  }
}
