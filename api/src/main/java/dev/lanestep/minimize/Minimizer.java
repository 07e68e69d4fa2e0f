package dev.lanestep.minimize;

import dev.lanestep.Rule;
import dev.lanestep.Schedule;
import java.util.Objects;
import java.util.OptionalDouble;

/**
 * Follows a rule downhill until the gradient is flat. It suits gradients that are noisy or sampled;
 * where a function and its gradient are exact, {@link Lbfgs} takes far fewer steps.
 *
 * <pre>{@code
 * Result result = Minimizer.of(Adam.defaults(), 0.01)
 *     .withTolerance(1e-3)
 *     .minimize((x, gradient) -> gradient[0] = 2 * (x[0] - 3), new double[] {0});
 * }</pre>
 *
 * <p>A minimizer is immutable, and each run has its own state. Callbacks run on the calling thread,
 * and what they throw ends the run and reaches the caller. Bad arguments are refused with an {@link
 * IllegalArgumentException} before any callback runs.
 */
public final class Minimizer {
  final Rule rule;
  final Schedule schedule;
  final OptionalDouble tolerance;
  final long maxSteps;
  final Progress progress;

  private Minimizer(
      Rule rule, Schedule schedule, OptionalDouble tolerance, long maxSteps, Progress progress) {
    Require.that(maxSteps >= 0, "the step limit must not be negative", maxSteps);
    this.rule = Objects.requireNonNull(rule, "rule");
    this.schedule = Objects.requireNonNull(schedule, "schedule");
    this.tolerance = tolerance;
    this.maxSteps = maxSteps;
    this.progress = Objects.requireNonNull(progress, "progress");
  }

  /** Steps at a constant rate. */
  public static Minimizer of(Rule rule, double learningRate) {
    return of(rule, Schedule.constant(learningRate));
  }

  /** Takes each step's rate from a schedule. */
  public static Minimizer of(Rule rule, Schedule learningRate) {
    return new Minimizer(rule, learningRate, OptionalDouble.empty(), 1_000_000, (steps, x) -> true);
  }

  /**
   * Stops once every component of the full gradient is smaller than this in magnitude. The default
   * is 1e-6 times the largest component at the start, and at most 1e-6, so that a shallow function
   * is not taken for a flat one. A rule's weight decay is no part of that gradient. With 0 there is
   * no such test, and a sampled run never evaluates the full gradient.
   */
  public Minimizer withTolerance(double tolerance) {
    return new Minimizer(rule, schedule, Tolerance.checked(tolerance), maxSteps, progress);
  }

  boolean testsGradient() {
    return tolerance.isEmpty() || tolerance.getAsDouble() > 0;
  }

  /** Stops after this many steps; by default, a million. */
  public Minimizer withMaxSteps(long maxSteps) {
    return new Minimizer(rule, schedule, tolerance, maxSteps, progress);
  }

  /** Reports each step to a callback, which may stop the run. */
  public Minimizer withProgress(Progress progress) {
    return new Minimizer(rule, schedule, tolerance, maxSteps, progress);
  }

  /**
   * Minimizes a function, evaluating its gradient once at each point.
   *
   * @param start a finite point, which is left as it is
   */
  public Result minimize(Objective objective, double[] start) {
    Objects.requireNonNull(objective, "objective");
    FiniteSum oneTerm = new FiniteSum(1, (example, x, gradient) -> objective.gradient(x, gradient));
    return minimize(oneTerm, Sampling.fullBatch(), start);
  }

  /**
   * Minimizes a finite sum, stepping on the mean gradient of each batch. The tolerance is tested on
   * the whole sum, at the start and after each epoch.
   *
   * @param start a finite point, which is left as it is
   */
  public Result minimize(FiniteSum sum, Sampling sampling, double[] start) {
    Objects.requireNonNull(sum, "sum");
    Objects.requireNonNull(sampling, "sampling");
    return run(
        (optimizer, x, gradient) -> new LocalStepper(sum, sampling, optimizer, x, gradient), start);
  }

  /**
   * Runs this minimizer's loop, with its stopping rules, on the steps of an adapter.
   *
   * @param start a finite point, which is left as it is
   */
  public Result run(Stepper.Factory steppers, double[] start) {
    return new Descent(this, Objects.requireNonNull(steppers, "steppers"), start).run();
  }

  /** The settings that an optimizer's checkpoint does not hold, in the same words in every JVM. */
  @Override
  public String toString() {
    return "Minimizer[first rate: %s, tolerance: %s, step limit: %s]"
        .formatted(schedule.rate(0), Tolerance.describe(tolerance), maxSteps);
  }
}
