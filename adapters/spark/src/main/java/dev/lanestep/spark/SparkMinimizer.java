package dev.lanestep.spark;

import dev.lanestep.NonFinite;
import dev.lanestep.minimize.Minimizer;
import dev.lanestep.minimize.Result;
import dev.lanestep.minimize.Sampling;
import java.nio.file.Path;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Runs a {@link Minimizer} on a cluster: the executors compute gradients, and the driver steps.
 *
 * <pre>{@code
 * try (SparkSum loss = SparkSum.of(examples, (example, x, sum) -> ...)) {
 *   Result result = SparkMinimizer.of(Minimizer.of(Adam.defaults(), 0.01).withMaxSteps(1000))
 *       .withClipNorm(1)
 *       .minimize(loss, Sampling.shuffled(4096, seed), new double[features]);
 * }
 * }</pre>
 *
 * <p>For a given seed and partitioning the result is the same bits, whichever tasks finish first,
 * fail or run twice. An instance is immutable.
 */
public final class SparkMinimizer {
  private final Minimizer minimizer;
  private final StepOptions options;
  private final @Nullable CheckpointPlan plan;

  private SparkMinimizer(Minimizer minimizer, StepOptions options, @Nullable CheckpointPlan plan) {
    this.minimizer = minimizer;
    this.options = options;
    this.plan = plan;
  }

  /** Takes the rule, schedule, tolerance, step limit and progress callback from a minimizer. */
  public static SparkMinimizer of(Minimizer minimizer) {
    return new SparkMinimizer(
        Objects.requireNonNull(minimizer, "minimizer"), StepOptions.DEFAULTS, null);
  }

  /** Scales a batch's mean gradient down whenever its L2 norm is past {@code maxNorm}. */
  public SparkMinimizer withClipNorm(double maxNorm) {
    return with(new StepOptions(maxNorm, options.clipValue(), options.onNonFinite()));
  }

  /** Clamps each element of a batch's mean gradient to {@code [-limit, limit]}, after the norm. */
  public SparkMinimizer withClipValue(double limit) {
    return with(new StepOptions(options.clipNorm(), limit, options.onNonFinite()));
  }

  /**
   * Says what a bad gradient leads to; by default, {@link NonFinite#FAIL}. The exception, or the
   * warning that is logged for a skipped batch, names the partition.
   */
  public SparkMinimizer withOnNonFinite(NonFinite policy) {
    Objects.requireNonNull(policy, "policy");
    return with(new StepOptions(options.clipNorm(), options.clipValue(), policy));
  }

  /**
   * Saves the run at its start, at its end and once in so many steps. If the file exists, the run
   * resumes from it, unless the sampling, the examples or the function differ. A point that has
   * diverged is not saved.
   *
   * @param path a Hadoop path, such as {@code hdfs:///runs/a.safetensors}, which is resolved as
   *     Spark resolves any other; missing directories are made
   */
  public SparkMinimizer withCheckpoints(String path, long everySteps) {
    return new SparkMinimizer(minimizer, options, CheckpointPlan.of(path, everySteps));
  }

  /** As {@link #withCheckpoints(String, long)}, to a file of the driver's in an existing folder. */
  public SparkMinimizer withCheckpoints(Path file, long everySteps) {
    return new SparkMinimizer(minimizer, options, CheckpointPlan.of(file, everySteps));
  }

  /**
   * Minimizes the sum, stepping on the mean gradient of each batch. A job that fails throws what
   * any Spark action would.
   *
   * @param start a finite point of at most 250 million dimensions, which is left as it is
   * @throws ArithmeticException under {@link NonFinite#FAIL}, if a gradient is bad
   * @throws IllegalArgumentException if a setting is out of range
   * @throws IllegalStateException if a lost partition comes back with other examples, or another
   *     run in this JVM is saving to the same file
   * @throws java.io.UncheckedIOException if the checkpoint cannot be saved or read, or belongs to
   *     another run
   */
  public Result minimize(SparkSum sum, Sampling sampling, double[] start) {
    Objects.requireNonNull(sum, "sum").checkRun(start);
    Objects.requireNonNull(sampling, "sampling");
    try (Checkpoints checkpoints =
        plan == null ? null : plan.open(sum, options.describe(minimizer))) {
      return minimizer.run(
          (optimizer, x, gradient) ->
              new SparkStepper(sum, sampling, checkpoints, options, optimizer, x, gradient),
          start);
    }
  }

  private SparkMinimizer with(StepOptions changed) {
    return new SparkMinimizer(minimizer, changed, plan);
  }
}
