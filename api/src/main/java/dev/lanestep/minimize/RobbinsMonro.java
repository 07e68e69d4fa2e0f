package dev.lanestep.minimize;

import dev.lanestep.Schedule;
import dev.lanestep.Sgd;
import java.util.Objects;
import java.util.function.DoubleUnaryOperator;

/**
 * Solves {@code E[G(x)] = target} from noisy observations of {@code G}, whose mean {@code g} must
 * rise through the root (Robbins and Monro, 1951).
 *
 * <pre>
 * x -= a_k (G(x) - target)
 * </pre>
 *
 * <p>No single observation can show that {@code x} is a root, so a run ends at its {@linkplain
 * Result.Reason#STEP_LIMIT step limit} unless it {@linkplain Result.Reason#DIVERGED diverges} or
 * its gains {@linkplain Result.Reason#STALLED end at 0}. The estimate is the only coordinate of the
 * result's point.
 */
public final class RobbinsMonro {
  private RobbinsMonro() {}

  /**
   * Takes one observation a step, with {@code a_k = c / k}. The error falls as {@code 1 / sqrt(k)}
   * if {@code c} is above half of {@code 1 / g'(root)}, and is least at that whole value.
   *
   * @throws IllegalArgumentException if a number is not finite, {@code c} is not above 0, or {@code
   *     steps} is negative
   */
  public static Result solve(
      DoubleUnaryOperator observe, double target, double start, double c, long steps) {
    Require.that(c > 0 && Double.isFinite(c), "c must be finite and above 0", c);
    return solve(observe, target, start, Schedule.inverseTime(c), steps);
  }

  /** As {@link #solve(DoubleUnaryOperator, double, double, double, long)}, with any {@code a_k}. */
  public static Result solve(
      DoubleUnaryOperator observe, double target, double start, Schedule gains, long steps) {
    Objects.requireNonNull(observe, "observe");
    Require.that(Double.isFinite(target), "the target must be finite", target);
    return Minimizer.of(Sgd.defaults(), gains)
        .withTolerance(0)
        .withMaxSteps(steps)
        .minimize(
            (x, excess) -> excess[0] = observe.applyAsDouble(x[0]) - target, new double[] {start});
  }
}
