package dev.lanestep.spark;

import dev.lanestep.Optimizer;
import dev.lanestep.minimize.Result;
import dev.lanestep.minimize.Sampling;
import dev.lanestep.minimize.Stepper;
import dev.lanestep.spark.Partials.Suspect;
import java.lang.System.Logger.Level;
import org.jspecify.annotations.Nullable;

/** The driver's side of one run. Its steps count batches, including those that were skipped. */
final class SparkStepper implements Stepper {
  /** The norm past which the minimizer calls a run diverged. Every rule can step on less. */
  static final double RUNAWAY = 1e140;

  private final SparkSum sum;
  private final StepOptions options;
  private final Sampling sampling;
  private final @Nullable Checkpoints checkpoints;
  private final Optimizer optimizer;
  private final RunState state;
  private final double[] x;
  private final double[] gradient;
  private final long resumedSteps;

  /** Who is to blame if the gradient that was last computed is bad. */
  private @Nullable Suspect suspect;

  SparkStepper(
      SparkSum sum,
      Sampling sampling,
      @Nullable Checkpoints checkpoints,
      StepOptions options,
      Optimizer.Builder builder,
      double[] x,
      double[] gradient) {
    this.sum = sum;
    this.sampling = sampling;
    this.options = options;
    this.x = x;
    this.gradient = gradient;
    this.optimizer = options.applyTo(builder).build();
    this.checkpoints = checkpoints;
    this.state = new OptimizerState(sum, sampling, optimizer, x);
    this.resumedSteps = checkpoints == null ? 0 : checkpoints.start(state, sampling, x.clone());
  }

  @Override
  public long resumedSteps() {
    return resumedSteps;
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
    suspect = sum.gradient(Sampling.fullBatch(), 0, x, gradient);
    return true; // A bad gradient is not flat, and the policy is applied to the batch that has it.
  }

  @Override
  public boolean step(long steps, boolean holdsWhole) {
    if (!holdsWhole) {
      suspect = sum.gradient(sampling, steps, x, gradient);
    }
    if (options.letAllThrough() && isSuspectRunaway()) {
      return false; // It could overflow the rule's state, and freeze a point that looks sound.
    }
    if (!apply(steps + 1) && isFullBatch()) {
      return false; // Every later step would have the same point and batch, and be skipped too.
    }
    if (checkpoints != null) {
      checkpoints.saveIfDue(state, steps + 1);
    }
    return true;
  }

  @Override
  public void finish(Result result) {
    if (checkpoints != null) {
      checkpoints.finish(state, result);
    }
  }

  private boolean isSuspectRunaway() {
    return suspect != null && !(suspect.norm() <= RUNAWAY);
  }

  private boolean apply(long step) {
    try {
      boolean applied = optimizer.step().applied();
      if (!applied) {
        SparkSum.LOG.log(Level.WARNING, "Lanestep skipped step " + step + ": " + suspect);
      }
      return applied;
    } catch (ArithmeticException e) {
      if (!isSuspectRunaway()) {
        throw e; // The schedule's own.
      }
      ArithmeticException named =
          new ArithmeticException("step " + step + ": " + suspect + "; " + e.getMessage());
      named.initCause(e);
      throw named;
    }
  }
}
