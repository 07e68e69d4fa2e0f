package dev.lanestep.spark;

import dev.lanestep.LoadReport;
import dev.lanestep.minimize.Differentiable;
import dev.lanestep.minimize.Lbfgs;
import dev.lanestep.minimize.LbfgsRun;
import dev.lanestep.minimize.Result;
import dev.lanestep.minimize.Sampling;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Runs {@link Lbfgs} on a cluster: each evaluation is one job over all the examples.
 *
 * <pre>{@code
 * try (SparkSum loss = SparkSum.withValues(examples, Example::evaluate)) {
 *   Result result = SparkLbfgs.of(Lbfgs.defaults().withL1(1e-4))
 *       .withCheckpoints("hdfs:///runs/a.safetensors", 10)
 *       .minimize(loss, new double[features]);
 * }
 * }</pre>
 *
 * <p>For a given partitioning the result is the same bits, whichever tasks finish first, fail or
 * run twice. An instance is immutable.
 */
public final class SparkLbfgs {
  private final Lbfgs lbfgs;
  private final Differentiable penalty;
  private final @Nullable CheckpointPlan plan;

  private SparkLbfgs(Lbfgs lbfgs, Differentiable penalty, @Nullable CheckpointPlan plan) {
    this.lbfgs = Objects.requireNonNull(lbfgs, "lbfgs");
    this.penalty = Objects.requireNonNull(penalty, "penalty");
    this.plan = plan;
  }

  /** Takes the bounds, the L1 penalty, the reasons to stop and the progress callback. */
  public static SparkLbfgs of(Lbfgs lbfgs) {
    return new SparkLbfgs(lbfgs, (x, gradient) -> 0, null);
  }

  /**
   * Adds a smooth function of the weights, such as an L2 penalty, to the mean loss. The driver
   * evaluates it, so it costs nothing for each example, and need not be serializable.
   */
  public SparkLbfgs withPenalty(Differentiable penalty) {
    return new SparkLbfgs(lbfgs, penalty, plan);
  }

  /** As {@link SparkMinimizer#withCheckpoints(String, long)}. */
  public SparkLbfgs withCheckpoints(String path, long everySteps) {
    return new SparkLbfgs(lbfgs, penalty, CheckpointPlan.of(path, everySteps));
  }

  /** As {@link SparkMinimizer#withCheckpoints(Path, long)}. */
  public SparkLbfgs withCheckpoints(Path file, long everySteps) {
    return new SparkLbfgs(lbfgs, penalty, CheckpointPlan.of(file, everySteps));
  }

  /**
   * Minimizes the mean loss with the penalties. A job that fails throws what any Spark action
   * would.
   *
   * @param start a finite point of at most 250 million dimensions, which is left as it is
   * @throws IllegalArgumentException if the sum has no values, or {@link Lbfgs} refuses the start
   * @throws IllegalStateException if a lost partition comes back with other examples, or another
   *     run in this JVM is saving to the same file
   * @throws java.io.UncheckedIOException if the checkpoint cannot be saved or read, or belongs to
   *     another run
   */
  public Result minimize(SparkSum sum, double[] start) {
    Objects.requireNonNull(sum, "sum").checkRun(start);
    if (!sum.hasValues()) {
      throw new IllegalArgumentException(
          "L-BFGS needs the value of the loss; use SparkSum.withValues or FiniteSum.withValues");
    }
    Run run = new Run(sum, start);
    try (Checkpoints checkpoints = plan == null ? null : plan.open(sum, Map.of())) {
      return run.finish(checkpoints);
    }
  }

  private final class Run implements RunState {
    private final SparkSum sum;
    private final LbfgsRun steps;

    /** A load evaluates the function to compare it, which accumulators are not to count. */
    private boolean loading;

    Run(SparkSum sum, double[] start) {
      this.sum = sum;
      this.steps = lbfgs.newRun(this::evaluate, start);
    }

    Result finish(@Nullable Checkpoints checkpoints) {
      if (checkpoints != null) {
        checkpoints.start(this, Sampling.fullBatch(), /* start= */ null);
      }
      while (steps.step()) {
        if (checkpoints != null) {
          checkpoints.saveIfDue(this, steps.steps());
        }
      }
      Result result = steps.result();
      if (checkpoints != null) {
        checkpoints.finish(this, result);
      }
      return result;
    }

    private double evaluate(double[] x, double[] gradient) {
      double value = penalty.evaluate(x, gradient); // First, as it expects zeros.
      return value + sum.evaluate(x, gradient, /* counted= */ !loading);
    }

    @Override
    public LoadReport load(Path file) throws IOException {
      loading = true;
      LoadReport report = steps.load(file);
      loading = false;
      return report;
    }

    @Override
    public void save(Path file, Map<String, String> metadata) throws IOException {
      steps.save(file, metadata);
    }
  }
}
