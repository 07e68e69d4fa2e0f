package dev.lanestep;

import dev.lanestep.internal.Arguments;
import dev.lanestep.internal.Outline;
import java.util.Objects;

/**
 * The learning rate as a function of time. A schedule holds no state, so a run that is resumed
 * needs only its step count, and a lambda will do.
 *
 * <p>The factories throw {@link IllegalArgumentException} for a rate that is negative or not
 * finite, and for any other argument outside its stated range.
 */
@FunctionalInterface
public interface Schedule {
  /**
   * The rate of the next step: finite and not negative.
   *
   * @param step how many steps have been applied, from 0, or since {@link
   *     Optimizer#restartSchedule}; skipped ones do not count
   */
  double rate(long step);

  /** The same rate at every step. */
  static Schedule constant(double rate) {
    checkRate("constant: the rate", rate);
    record Constant(double value) implements Schedule, ParameterGroup.Steady {
      @Override
      public double rate(long step) {
        return value;
      }
    }
    return new Constant(rate);
  }

  /** {@code rate / k} for the k-th step, from 1 (Robbins and Monro, 1951). */
  static Schedule inverseTime(double rate) {
    checkRate("inverseTime: the rate", rate);
    return step -> rate / ((double) step + 1);
  }

  /**
   * {@code rate factor^floor(step / period)}.
   *
   * @param factor above 0 and at most 1
   * @param period the steps from one drop to the next, at least 1
   */
  static Schedule stepDecay(double rate, double factor, long period) {
    checkSteps("stepDecay: the period", period, 1);
    Schedule drops = decay("stepDecay", rate, factor);
    return step -> drops.rate(step / period);
  }

  /**
   * {@code rate factor^step}.
   *
   * @param factor above 0 and at most 1
   */
  static Schedule exponentialDecay(double rate, double factor) {
    return decay("exponentialDecay", rate, factor);
  }

  /**
   * A straight line from {@code start} to {@code end}, where it stays.
   *
   * @param steps the first step whose rate is {@code end}, at least 0
   */
  static Schedule linear(double start, double end, long steps) {
    checkRamp("linear", start, end, steps);
    return ramp(
        start, end, steps, step -> start + (end - start) * ((double) step / (double) steps));
  }

  /**
   * Half a cosine wave from {@code start} to {@code end}, where it stays (Loshchilov and Hutter,
   * 2017).
   *
   * @param steps the first step whose rate is {@code end}, at least 0
   */
  static Schedule cosine(double start, double end, long steps) {
    checkRamp("cosine", start, end, steps);
    return ramp(
        start,
        end,
        steps,
        step -> {
          double remaining = (1 + StrictMath.cos(Math.PI * (double) step / (double) steps)) / 2;
          return start * remaining + end * (1 - remaining);
        });
  }

  /**
   * Puts a ramp in front of this schedule: {@code (step + 1) / (steps + 1)} of its first rate, so
   * that no step is wasted on a rate of 0. This schedule then runs from its own step 0.
   *
   * @param steps the length of the ramp, at least 0
   */
  default Schedule withWarmUp(long steps) {
    checkSteps("withWarmUp: the steps", steps, 0);
    Schedule ramp = step -> startOf(this) * (((double) step + 1) / ((double) steps + 1));
    return ramp.then(steps, this);
  }

  /**
   * This schedule before {@code step}, and from there on {@code next}, from its own step 0.
   *
   * <pre>{@code
   * Schedule.constant(3e-4).withWarmUp(500).then(8_000, Schedule.linear(3e-4, 0, 2_000))
   * }</pre>
   *
   * @param step counted from the start of the whole schedule, and so not before an earlier {@code
   *     then} or the end of a warm-up
   */
  default Schedule then(long step, Schedule next) {
    Objects.requireNonNull(next, "next");
    checkSteps(
        "then: the step, counted from the start of the whole schedule,", step, lastPartOf(this));
    return outlined(
        now -> now < step ? rate(now) : next.rate(now - step),
        any -> startOf(step == 0 ? next : this),
        step + lastPartOf(next));
  }

  private static Schedule ramp(double start, double end, long steps, Schedule curve) {
    return outlined(step -> step >= steps ? end : curve.rate(step), constant(start), 0);
  }

  /** Takes the start from {@code opening}, when it is needed: that may be the caller's code. */
  private static Schedule outlined(Schedule rates, Schedule opening, long lastPartAt) {
    record Outlined(Schedule rates, Schedule opening, long lastPartAt)
        implements Schedule, Outline {
      @Override
      public double rate(long step) {
        return rates.rate(step);
      }

      @Override
      public double start() {
        return opening.rate(0);
      }
    }
    return new Outlined(rates, opening, lastPartAt);
  }

  private static double startOf(Schedule schedule) {
    return schedule instanceof Outline outline ? outline.start() : schedule.rate(0);
  }

  private static long lastPartOf(Schedule schedule) {
    return schedule instanceof Outline outline ? outline.lastPartAt() : 0;
  }

  private static Schedule decay(String name, double rate, double factor) {
    checkRate(name + ": the rate", rate);
    Arguments.check(
        factor > 0 && factor <= 1,
        "%s: the factor must be above 0 and at most 1, but is %s",
        name,
        factor);
    return step -> rate * StrictMath.pow(factor, (double) step);
  }

  private static void checkRamp(String name, double start, double end, long steps) {
    checkRate(name + ": the start", start);
    checkRate(name + ": the end", end);
    checkSteps(name + ": the steps", steps, 0);
  }

  private static void checkRate(String name, double rate) {
    Arguments.check(
        Arguments.isRate(rate), "%s must be finite and not negative, but is %s", name, rate);
  }

  private static void checkSteps(String name, long steps, long least) {
    Arguments.check(steps >= least, "%s must be at least %d, but is %d", name, least, steps);
  }
}
