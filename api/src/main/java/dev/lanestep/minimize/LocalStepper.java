package dev.lanestep.minimize;

import dev.lanestep.NonFinite;
import dev.lanestep.Optimizer;
import java.util.Arrays;

/** Steps on gradients that the calling thread computes, and takes a bad one for divergence. */
final class LocalStepper implements Stepper {
  private final Objective whole;
  private final Objective batch;
  private final long stepsPerEpoch;
  private final Optimizer optimizer;
  private final double[] x;
  private final double[] gradient;

  /**
   * Prepares a run.
   *
   * @param whole gives the gradient that is tested, once in {@code stepsPerEpoch}
   * @param batch gives the gradient that is stepped on; if it is {@code whole}, one call does both
   */
  LocalStepper(
      Objective whole,
      Objective batch,
      long stepsPerEpoch,
      Optimizer.Builder optimizer,
      double[] x,
      double[] gradient) {
    this.whole = whole;
    this.batch = batch;
    this.stepsPerEpoch = stepsPerEpoch;
    // Each gradient has passed a stricter check.
    this.optimizer = optimizer.onNonFinite(NonFinite.UNCHECKED).build();
    this.x = x;
    this.gradient = gradient;
  }

  @Override
  public long stepsPerEpoch() {
    return stepsPerEpoch;
  }

  @Override
  public boolean evaluateWhole() {
    return evaluate(whole);
  }

  @Override
  public boolean step(long steps, boolean holdsWhole) {
    if (holdsWhole && batch != whole) {
      Arrays.fill(gradient, 0);
    }
    if ((!holdsWhole || batch != whole) && !evaluate(batch)) {
      return false;
    }
    optimizer.step();
    return true;
  }

  /** Takes the gradient at the point, and says whether it is safe to step on. */
  private boolean evaluate(Objective objective) {
    objective.gradient(x, gradient);
    return Descent.isBounded(gradient);
  }
}
