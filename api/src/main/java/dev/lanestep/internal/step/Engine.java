package dev.lanestep.internal.step;

import java.util.Locale;
import org.jspecify.annotations.Nullable;

/**
 * A step, in two calls. {@link #decide} measures the gradients and makes all that the step needs,
 * and {@link #apply} writes, and cannot fail. That is what makes a step all or nothing.
 *
 * @param clipNorm infinite for no clipping
 * @param checks whether bad gradients are looked for
 * @param zeroes whether gradients are cleared as they are consumed
 */
public record Engine(double clipNorm, boolean checks, boolean zeroes) {
  /**
   * What a step will do.
   *
   * @param norm of the gradients before clipping; NaN if it was not measured
   * @param fault describes a bad gradient, if the step is not to be applied
   */
  public record Decision(double norm, @Nullable String fault, boolean accumulated) {}

  boolean needsNorm(Plan plan) {
    boolean needs = checks || clipNorm < Double.POSITIVE_INFINITY;
    for (StepGroup group : plan.groups) {
      needs |= group.recipe.formula.usesNorm();
    }
    return needs;
  }

  /**
   * Decides on a step whose rates and counts the groups have been given.
   *
   * @param scale what the stored gradients are to be multiplied by
   * @param accumulated whether to step on the sums of micro-batches
   * @param measured whether the plan has their norms already
   */
  Decision decide(Plan plan, double scale, boolean accumulated, boolean measured) {
    double storedNorm = Double.NaN;
    if (needsNorm(plan)) {
      if (!measured) {
        plan.run(Plan.Pass.MEASURE, accumulated, false);
      }
      storedNorm = Norms.combine(plan.norms, 0, plan.norms.length);
    }
    double norm = storedNorm * scale;
    double gain = norm > clipNorm ? clipNorm / storedNorm : scale;
    String fault = checks ? findFault(plan, storedNorm, gain, accumulated) : null;
    if (fault != null) {
      return new Decision(norm, fault + "; the step was not applied", accumulated);
    }
    for (StepGroup group : plan.groups) {
      group.prepareToUpdate(plan, gain, Math.min(norm, clipNorm), accumulated, zeroes);
    }
    return new Decision(norm, null, accumulated);
  }

  /** Takes the step or, after a fault, only clears the gradients if that is asked for. */
  void apply(Plan plan, Decision decision) {
    if (decision.fault == null) {
      plan.run(Plan.Pass.UPDATE, decision.accumulated, zeroes && !decision.accumulated);
      for (StepGroup group : plan.groups) {
        group.finishUpdate(plan.workers);
      }
    } else if (zeroes) {
      plan.run(Plan.Pass.CLEAR, false, false);
    }
  }

  /** Describes a measured gradient that is not finite or, times {@code gain}, is past its limit. */
  private static @Nullable String findFault(
      Plan plan, double norm, double gain, boolean accumulated) {
    // No element exceeds a norm, so a small one clears them all; the half allows for its rounding.
    boolean small = true;
    for (StepGroup group : plan.groups) {
      small &= norm * gain <= group.gradientLimit / 2;
    }
    boolean finite = Double.isFinite(norm);
    for (int i = 0; !small && i < plan.tensors.length; i++) {
      StepGroup group = plan.groupOf[i];
      Gradient gradient = plan.tensors[i].source(accumulated);
      double limit =
          finite ? Math.min(group.gradientLimit / gain, Double.MAX_VALUE) : Double.MAX_VALUE;
      for (int chunk = 0; chunk < plan.firstChunk[i + 1] - plan.firstChunk[i]; chunk++) {
        int end =
            plan.norms[plan.firstChunk[i] + chunk] <= limit / 2 ? 0 : gradient.start(chunk + 1);
        for (int element = gradient.start(chunk); element < end; element++) {
          double value = gradient.values().get(element);
          if (!(Math.abs(value) <= limit)) {
            return plan.tensors[i]
                + ": the gradient at index "
                + gradient.weightIndex(element)
                + " is "
                + (finite ? describeExcess(value * gain, group) : value);
          }
        }
      }
    }
    return finite ? null : "the norm of the gradients is past the range of a double";
  }

  private static String describeExcess(double value, StepGroup group) {
    return String.format(
        Locale.ROOT,
        "%.6g, past the limit of %.3g for %s",
        value,
        group.gradientLimit,
        group.recipe.formula.options.rule());
  }
}
