package dev.lanestep.minimize;

import dev.lanestep.internal.lbfgs.Constraints;
import dev.lanestep.internal.lbfgs.Differences;
import dev.lanestep.internal.parallel.Workers;
import dev.lanestep.minimize.Result.Reason;
import java.util.Arrays;
import java.util.Objects;
import java.util.OptionalDouble;
import java.util.function.ToDoubleFunction;
import org.jspecify.annotations.Nullable;

/**
 * Minimizes a smooth function with L-BFGS, within bounds and under an L1 penalty if there are any.
 * A line search finds the length of each step, so there is no rate to set.
 *
 * <pre>{@code
 * Result result = Lbfgs.defaults().minimize((x, gradient) -> {
 *   gradient[0] = 2 * (x[0] - 3);
 *   return (x[0] - 3) * (x[0] - 3);
 * }, new double[] {0});
 * }</pre>
 *
 * <p>An instance is immutable, and each run has its own state. Callbacks run on the calling thread,
 * and what they throw reaches the caller. Bad arguments are refused with an {@link
 * IllegalArgumentException}, as is a start at which the function or its gradient is not finite.
 * Anywhere else, such a value shortens the step.
 */
public final class Lbfgs {
  private static final int MAX_HISTORY = 1000;

  private static final Lbfgs DEFAULTS =
      new Lbfgs(Constraints.NONE, 10, OptionalDouble.empty(), 1_000_000, null, Integer.MAX_VALUE);

  final Constraints constraints;
  final int history;
  final OptionalDouble tolerance;
  final long maxSteps;
  final @Nullable Progress progress;
  final int threads;

  private Lbfgs(
      Constraints constraints,
      int history,
      OptionalDouble tolerance,
      long maxSteps,
      @Nullable Progress progress,
      int threads) {
    this.constraints = constraints;
    this.history = history;
    this.tolerance = tolerance;
    this.maxSteps = maxSteps;
    this.progress = progress;
    this.threads = threads;
  }

  /** No bounds, no penalty, and a history of 10 steps. */
  public static Lbfgs defaults() {
    return DEFAULTS;
  }

  /**
   * Keeps each coordinate within its bounds, which may be infinite or equal. The function is never
   * called outside them, and a start that is outside moves to the nearest point inside.
   */
  public Lbfgs withBounds(double[] lower, double[] upper) {
    return with(constraints.withBounds(lower, upper));
  }

  /**
   * Adds {@code penalty * |x[i]|} for every coordinate, which makes some of them exactly 0. Leave
   * it out of the function and its gradient.
   */
  public Lbfgs withL1(double penalty) {
    return with(constraints.withPenalty(penalty));
  }

  /** As {@link #withL1(double)}, with a penalty for each coordinate. An intercept's would be 0. */
  public Lbfgs withL1(double[] penalties) {
    return with(constraints.withPenalties(penalties));
  }

  private Lbfgs with(Constraints changed) {
    return new Lbfgs(changed, history, tolerance, maxSteps, progress, threads);
  }

  /** Learns the curvature from the last so many steps, each of which takes two vectors to keep. */
  public Lbfgs withHistory(int steps) {
    Require.that(steps >= 1 && steps <= MAX_HISTORY, "the history must be 1 to 1000 steps", steps);
    return new Lbfgs(constraints, steps, tolerance, maxSteps, progress, threads);
  }

  /**
   * Stops once every component of the gradient is smaller than this in magnitude. That includes the
   * penalty, and leaves out what pushes a coordinate against its bound. The default is as for
   * {@link Minimizer#withTolerance}. With 0 the run goes on until rounding stalls it.
   */
  public Lbfgs withTolerance(double tolerance) {
    return new Lbfgs(
        constraints, history, Tolerance.checked(tolerance), maxSteps, progress, threads);
  }

  /** Stops after this many steps; by default, a million. Most take one call of the function. */
  public Lbfgs withMaxSteps(long maxSteps) {
    Require.that(maxSteps >= 0, "the step limit must not be negative", maxSteps);
    return new Lbfgs(constraints, history, tolerance, maxSteps, progress, threads);
  }

  /** Reports each step to a callback, which may stop the run. */
  public Lbfgs withProgress(Progress progress) {
    Objects.requireNonNull(progress, "progress");
    return new Lbfgs(constraints, history, tolerance, maxSteps, progress, threads);
  }

  /** Shares the work on long vectors between at most so many threads. It changes no result. */
  public Lbfgs withThreads(int threads) {
    return new Lbfgs(
        constraints, history, tolerance, maxSteps, progress, Workers.checkThreads(threads));
  }

  /**
   * Minimizes a function.
   *
   * @param start a finite point, which is left as it is
   */
  public Result minimize(Differentiable function, double[] start) {
    return newRun(function, start).finish();
  }

  /**
   * Minimizes a function that has no gradient to give, by central differences. That takes two calls
   * for each coordinate, at a distance of 6e-6 times its magnitude and at least 6e-6, so scale the
   * coordinates that are much smaller or larger than 1. Where the rounding of the values hides a
   * slope, as a float's does, the run ends as {@link Reason#STALLED}.
   *
   * @param start a finite point, which is left as it is
   */
  public Result minimize(ToDoubleFunction<double[]> function, double[] start) {
    Objects.requireNonNull(function, "function");
    Differences differences = new Differences(function, constraints, inside(start).length);
    LbfgsRun run = newRun(differences::evaluate, start);
    Result end = run.finish();
    boolean blind =
        end.reason() == Reason.CONVERGED && differences.hidesSlope(end.point(), run.limit());
    Reason reason = blind ? Reason.STALLED : end.reason();
    return new Result(end.point(), end.steps(), reason, end.value(), differences.calls());
  }

  /**
   * Minimizes the mean of all the terms of a sum.
   *
   * @param sum made by {@link FiniteSum#withValues}
   * @param start a finite point, which is left as it is
   */
  public Result minimize(FiniteSum sum, double[] start) {
    if (!(Objects.requireNonNull(sum, "sum").terms() instanceof FiniteSum.TermsWithValues terms)) {
      throw new IllegalArgumentException(
          "L-BFGS needs the values of the terms; make the sum with FiniteSum.withValues");
    }
    return minimize(
        (x, gradient) -> {
          double total = 0;
          for (int example = 0; example < sum.size(); example++) {
            total += terms.evaluate(example, x, gradient);
          }
          Arrays.setAll(gradient, i -> gradient[i] / sum.size());
          return total / sum.size();
        },
        start);
  }

  /**
   * A run that takes one step at a time, and can be saved and resumed. It calls the function only
   * once that is needed.
   *
   * @param start a finite point, which is left as it is
   */
  public LbfgsRun newRun(Differentiable function, double[] start) {
    return new LbfgsRun(this, Objects.requireNonNull(function, "function"), inside(start));
  }

  /**
   * Compares a function's gradient with central differences, at the nearest point within the
   * bounds. It calls the function six times for each coordinate.
   */
  public GradientCheck checkGradient(Differentiable function, double[] x) {
    return GradientCheck.of(Objects.requireNonNull(function, "function"), constraints, inside(x));
  }

  private double[] inside(double[] start) {
    constraints.checkDimensions(Objects.requireNonNull(start, "start").length);
    Descent.checkStart(start);
    double[] inside = constraints.clamp(start);
    Descent.checkStart(inside);
    return inside;
  }
}
