package dev.lanestep;

import java.util.List;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** The passes over memory that accumulating and stepping consist of. */
final class Passes {
  private final List<Cohort> cohorts;
  private final Sweep sweep;
  private final double[] norms;
  private final double lowestLimit;

  Passes(List<Cohort> cohorts, Sweep sweep) {
    this.cohorts = cohorts;
    this.sweep = sweep;
    this.norms = new double[sweep.size()];
    double lowest = Double.MAX_VALUE;
    for (Tensor<?> tensor : sweep.tensors) {
      lowest = Math.min(lowest, tensor.gradientLimit);
    }
    this.lowestLimit = lowest;
  }

  /** Adds the gradients to the accumulators, and if asked measures each part while it is cached. */
  void accumulate(double keep, double share, boolean measure, boolean clear) {
    sweep.tensors.forEach(Tensor::prepareAccumulator); // All, before any is written.
    if (!measure && !clear) {
      sweep.eachRun(
          (index, tensor, from, to, workspace) ->
              tensor.accumulate(from, to, keep, share, workspace));
      return;
    }
    sweep.eachPart(
        (index, tensor, from, to, workspace) -> {
          tensor.accumulate(from, to, keep, share, workspace);
          if (clear) {
            tensor.clearGradient(from, to);
          }
          if (measure) {
            norms[index] = tensor.norm(from, true, workspace);
          }
        });
  }

  /** Reads the gradients, or the accumulators, for {@link #norm} and {@link #accepts}. */
  void measure(boolean accumulated) {
    sweep.eachPart(
        (index, tensor, from, to, workspace) ->
            norms[index] = tensor.norm(from, accumulated, workspace));
  }

  /** The norm of what was last measured. */
  double norm() {
    return Norms.combine(norms);
  }

  /** Why the policy does not let a step take what was measured, or null if it does. */
  @Nullable String fault(NonFinite policy, double norm, double gain, boolean accumulated) {
    String fault = policy == NonFinite.UNCHECKED ? null : findFault(norm, gain, accumulated);
    return fault == null ? null : fault + "; the step was not applied";
  }

  /** Describes a measured gradient that is not finite or, times {@code gain}, is past its limit. */
  private @Nullable String findFault(double norm, double gain, boolean accumulated) {
    // No element exceeds a norm, so a small one clears them all; the half allows for its rounding.
    if (norm * gain <= lowestLimit / 2) {
      return null;
    }
    Workspace workspace = new Workspace();
    boolean finite = Double.isFinite(norm);
    for (int i = 0; i < norms.length; i++) {
      Tensor<?> tensor = sweep.tensor(i);
      double limit =
          finite ? Math.min(tensor.gradientLimit / gain, Double.MAX_VALUE) : Double.MAX_VALUE;
      Tensor.Suspect suspect =
          norms[i] <= limit / 2
              ? null
              : tensor.findPast(sweep.part(i), accumulated, limit, workspace);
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
   * Asks every group for its rate. Returns the optimizer's own if a group has that, and otherwise
   * the first group's.
   */
  double schedule(long step, Rate own) {
    double asked = Double.NaN;
    double reported = Double.NaN;
    for (Cohort cohort : cohorts) {
      Rate rate = cohort.group.rate;
      boolean follows = rate.schedule() == own.schedule();
      if (follows && Double.isNaN(asked)) {
        asked = own.at(step);
      }
      cohort.rate = follows ? Rate.check(asked * rate.scale(), step) : rate.at(step);
      if (Double.isNaN(reported) || (follows && rate.scale() == 1)) {
        reported = cohort.rate;
      }
    }
    return reported;
  }

  /** Applies the step. See {@link Cohort#advance} for the gain and the norm. */
  void update(double gain, double norm, boolean accumulated, boolean clear) {
    for (Cohort cohort : cohorts) {
      cohort.advance(gain, norm);
    }
    if (!clear) {
      sweep.eachRun(
          (index, tensor, from, to, workspace) -> tensor.update(from, to, accumulated, workspace));
      return;
    }
    sweep.eachPart(
        (index, tensor, from, to, workspace) -> {
          tensor.update(from, to, accumulated, workspace);
          if (!tensor.yieldsUpdate) {
            tensor.clearGradient(from, to);
          }
        });
  }

  long hashGradients(boolean whole) {
    long hash = 0;
    List<Tensor<?>> tensors = sweep.tensors;
    for (int i = 0; i < tensors.size(); i += whole ? 1 : tensors.size() / 8 + 1) {
      hash = tensors.get(i).hashGradient(hash, whole);
    }
    return hash;
  }

  void clearGradients() {
    sweep.eachRun((index, tensor, from, to, workspace) -> tensor.clearGradient(from, to));
  }
}
