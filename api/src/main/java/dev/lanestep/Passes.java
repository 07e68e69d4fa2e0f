package dev.lanestep;

import java.util.List;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** The passes over memory that accumulating and stepping consist of. */
final class Passes {
  private final Cohort[] cohorts;
  private final Sweep active;
  private final Sweep frozen;
  private final double[] norms;
  private final double lowestLimit;
  private boolean hasAccumulators;

  Passes(List<Cohort> cohorts, Sweep active, Sweep frozen) {
    this.cohorts = cohorts.toArray(new Cohort[0]);
    this.active = active;
    this.frozen = frozen;
    this.norms = new double[active.size()];
    this.lowestLimit = active.tensors.stream().mapToDouble(t -> t.gradientLimit).min().orElse(0);
  }

  /** Adds the gradients to the accumulators, and if asked measures each part while it is cached. */
  void accumulate(double keep, double share, boolean measure, boolean clear) {
    if (!hasAccumulators) {
      active.tensors.forEach(Tensor::prepareAccumulator); // All, before any is written.
      hasAccumulators = true;
    }
    active.run(
        measure || clear,
        (index, tensor, from, to, workspace) -> {
          tensor.accumulate(from, to, keep, share);
          if (clear) {
            tensor.clearGradient(from, to);
          }
          if (measure) {
            norms[index] = tensor.norm(from, true, workspace);
          }
        });
    if (clear) {
      clear(frozen);
    }
  }

  /** Reads the gradients, or the accumulators, for {@link #norm} and {@link #findFault}. */
  void measure(boolean accumulated) {
    active.run(
        true,
        (index, tensor, from, to, workspace) ->
            norms[index] = tensor.norm(from, accumulated, workspace));
  }

  /** The norm of what was last measured. */
  double norm() {
    return Norms.combine(norms);
  }

  /** Describes a measured gradient that is not finite or, times {@code gain}, is past its limit. */
  @Nullable String findFault(double norm, double gain, boolean accumulated) {
    // No element exceeds a norm, so a small one clears them all; the half allows for its rounding.
    if (norm * gain <= lowestLimit / 2) {
      return null;
    }
    boolean finite = Double.isFinite(norm);
    for (int i = 0; i < norms.length; i++) {
      Tensor<?> tensor = active.tensor(i);
      double limit =
          finite ? Math.min(tensor.gradientLimit / gain, Double.MAX_VALUE) : Double.MAX_VALUE;
      Tensor.Suspect suspect =
          norms[i] <= limit / 2 ? null : tensor.findPast(active.part(i), accumulated, limit);
      if (suspect != null) {
        String where = tensor.parameter + ": the gradient at index " + suspect.index() + " is ";
        return finite
            ? where
                + String.format(
                    Locale.ROOT,
                    "%.6g, past the limit of %.3g for %s",
                    suspect.value() * gain,
                    tensor.gradientLimit,
                    tensor.rule.name())
            : where + suspect.value();
      }
    }
    return finite ? null : "the norm of the gradients is past the range of a double";
  }

  /**
   * Asks every group for its rate, given that the optimizer's own {@code source} said {@code rate}.
   */
  void schedule(long step, Rate source, double rate) {
    for (Cohort cohort : cohorts) {
      cohort.rate = cohort.group.rate == source ? rate : cohort.group.rate.at(step);
    }
  }

  /** Applies the step. See {@link Cohort#advance} for the gain and the norm. */
  void update(double gain, double norm, boolean accumulated, boolean clear) {
    for (Cohort cohort : cohorts) {
      cohort.advance(gain, norm);
    }
    active.run(
        clear,
        (index, tensor, from, to, workspace) -> {
          tensor.update(from, to, accumulated, workspace);
          if (clear) {
            tensor.clearGradient(from, to);
          }
        });
    if (clear) {
      clear(frozen);
    }
  }

  void clearGradients() {
    clear(active);
    clear(frozen);
  }

  private static void clear(Sweep sweep) {
    sweep.run(false, (index, tensor, from, to, workspace) -> tensor.clearGradient(from, to));
  }
}
