package dev.lanestep.minimize;

import static dev.lanestep.internal.Divergence.RUNAWAY;

import dev.lanestep.Gradients;
import dev.lanestep.Optimizer;
import dev.lanestep.Parameter;
import dev.lanestep.minimize.Result.Reason;
import java.util.Arrays;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** One run of a minimizer. */
final class Descent {
  /**
   * Weight decay can carry the point away under a bounded gradient, so the point is checked too.
   * Doing that at every step would cost about as much as the step.
   */
  private static final int STEPS_PER_POINT_CHECK = 16;

  private final Minimizer settings;
  private final StallDetector stalls;
  private final double[] x;
  private final double[] gradient;
  private final Stepper stepper;
  private long steps;

  /** Null until the first gradient. */
  private @Nullable Tolerance tolerance;

  /** The point at its last check, for hyperparameters so wild that it overflows before the next. */
  private final double[] checked;

  private long checkedSteps;

  Descent(Minimizer settings, Stepper.Factory steppers, double[] start) {
    this.settings = settings;
    this.stalls = new StallDetector(settings);
    this.x = Objects.requireNonNull(start, "start").clone();
    checkStart(x);
    this.gradient = new double[x.length];
    Optimizer.Builder optimizer =
        Optimizer.builder(settings.rule)
            .learningRate(stalls.schedule())
            .add(Parameter.of("x", x, gradient))
            .zeroGradients(true);
    this.stepper = steppers.start(optimizer, x, gradient);
    this.steps = stepper.resumedSteps();
    Require.that(
        settings.maxSteps >= steps,
        "the step limit must be at least the " + steps + " steps already taken",
        settings.maxSteps);
    this.checked = x.clone();
    this.checkedSteps = steps;
    if (steps > 0 && settings.tolerance.isEmpty()) { // A resumed run keeps its start's tolerance.
      System.arraycopy(start, 0, x, 0, x.length);
      stepper.evaluateWhole();
      settleTolerance();
      Arrays.fill(gradient, 0);
      System.arraycopy(checked, 0, x, 0, x.length);
    }
  }

  /** Descends until there is a reason to stop. */
  Result run() {
    Reason reason = descend();
    Result result =
        Arrays.stream(x).allMatch(Double::isFinite)
            ? new Result(x, steps, isBounded(x) ? reason : Reason.DIVERGED)
            : new Result(checked, checkedSteps, Reason.DIVERGED);
    stepper.finish(result);
    return result;
  }

  private Reason descend() {
    long stepsPerEpoch = stepper.stepsPerEpoch();
    long nextTest = settings.testsGradient() ? steps + Math.floorMod(-steps, stepsPerEpoch) : -1;
    boolean stalled = false;
    while (true) {
      boolean tests = steps == nextTest || (stalled && settings.testsGradient());
      if (tests) {
        nextTest += stepsPerEpoch;
        if (!stepper.evaluateWhole()) {
          return Reason.DIVERGED;
        }
        if (settleTolerance().isMetBy(gradient)) {
          return Reason.CONVERGED;
        }
      }
      if (steps == settings.maxSteps) {
        return Reason.STEP_LIMIT;
      }
      if (stalled) {
        return Reason.STALLED;
      }
      boolean holdsWhole = tests && stepper.isFullBatch();
      if (tests && !holdsWhole) {
        Arrays.fill(gradient, 0);
      }
      if (!stepper.step(steps, holdsWhole)) {
        return Reason.DIVERGED;
      }
      if (++steps % STEPS_PER_POINT_CHECK == 0) {
        if (!isBounded(x)) {
          return Reason.DIVERGED;
        }
        System.arraycopy(x, 0, checked, 0, x.length);
        checkedSteps = steps;
      }
      if (!settings.progress.proceed(steps, x)) {
        return Reason.STOPPED;
      }
      stalled = stalls.isStalled(steps, stepsPerEpoch, x);
    }
  }

  /** The first gradient that it sees sets the default. */
  private Tolerance settleTolerance() {
    if (tolerance == null) {
      double steepest = Arrays.stream(gradient).map(Math::abs).max().orElse(0);
      tolerance = new Tolerance(settings.tolerance, steepest);
    }
    return tolerance;
  }

  static void checkStart(double[] start) {
    double norm = Gradients.norm(start);
    Require.that(norm <= RUNAWAY, "the norm of the start must be finite and at most 1e140", norm);
  }

  static boolean isBounded(double[] values) {
    return Gradients.norm(values) <= RUNAWAY;
  }
}
