package dev.lanestep.reference;

import static dev.lanestep.reference.Precision.DOUBLE;

import dev.lanestep.NonFinite;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/** The contract of an optimizer as a program: after any calls, what its tensors may hold. */
public final class ReferenceOptimizer {
  /** What the next step must do. */
  public enum Verdict {
    /** Nothing, as nothing is accumulated. */
    IDLE,
    /** Throw: nothing is accumulated, and the gradients have evidently been written anew. */
    MISTAKEN,
    /** Either of those: the gradients are new, but a sample of them need not show it. */
    IDLE_OR_MISTAKEN,
    APPLY,
    REFUSE,
    /** Apply or refuse: rounding decides which side of a limit the gradient is on. */
    EITHER
  }

  private final Setup setup;
  private final List<ReferenceTensor> tensors;
  private final List<Double> batchWeights = new ArrayList<>();
  private final FlushHistory flushes = new FlushHistory();
  private boolean accumulates;
  private long stepCount;

  /** Starts with weights and gradients of 0. */
  public ReferenceOptimizer(Setup setup) {
    this.setup = setup;
    this.tensors = setup.tensors().stream().map(spec -> new ReferenceTensor(setup, spec)).toList();
  }

  /** The tensor at this position of the setup. */
  public ReferenceTensor tensor(int index) {
    return tensors.get(index);
  }

  /** Takes the gradients as a micro-batch; false if the weight must be refused. */
  public boolean accumulate(double weight) {
    if (weight < 0 || !Double.isFinite(weight)) {
      return false;
    }
    accumulates = true;
    if (weight > 0) {
      batchWeights.add(weight);
      tensors.forEach(ReferenceTensor::accumulate);
    }
    zeroGradients();
    flushes.accumulateLeft(written(), setup.settings().zeroGradients());
    return true;
  }

  /** Freezes or unfreezes a tensor; false if that must be refused, amid micro-batches. */
  public boolean setFrozen(int index, boolean frozen) {
    if (batchWeights.isEmpty()) {
      tensor(index).setFrozen(frozen);
      flushes.forget();
    }
    return batchWeights.isEmpty();
  }

  /** Takes what a checkpoint holds from {@code other}. */
  public void restore(ReferenceOptimizer other) {
    for (int i = 0; i < tensors.size(); i++) {
      tensor(i).restore(other.tensor(i));
    }
    batchWeights.clear();
    batchWeights.addAll(other.batchWeights);
    accumulates = other.accumulates;
    flushes.forget();
    stepCount = other.stepCount;
  }

  /** Becomes a new optimizer that has loaded a checkpoint of this one. */
  public void restart() {
    flushes.forget();
  }

  /** Whether something that a save holds may be infinite or NaN, so that it replaces no file. */
  public boolean mayHaveDiverged() {
    boolean keepsBadMicroBatches =
        !batchWeights.isEmpty() && setup.settings().onNonFinite() != NonFinite.SKIP;
    return !tensors.stream().allMatch(ReferenceTensor::isBounded)
        || (keepsBadMicroBatches && training().stream().anyMatch(ReferenceTensor::hasNonFinite));
  }

  /** Whether a step has any schedule to ask. */
  public boolean followsASchedule() {
    return training().stream().anyMatch(ReferenceTensor::followsASchedule);
  }

  /** Works out the next step, without taking it. */
  public Step nextStep() {
    return new Step();
  }

  private List<ReferenceTensor> training() {
    return tensors.stream().filter(tensor -> !tensor.isFrozen()).toList();
  }

  private List<Gradient> written() {
    return training().stream().map(ReferenceTensor::written).toList();
  }

  private void zeroGradients() {
    if (setup.settings().zeroGradients()) {
      tensors.forEach(ReferenceTensor::clearGradient);
    }
  }

  private void dropMicroBatches() {
    batchWeights.clear();
    tensors.forEach(ReferenceTensor::dropMicroBatches);
  }

  /** A step that is still to be applied or refused. */
  public final class Step {
    private final Map<ReferenceTensor, List<Interval>> gradients = new LinkedHashMap<>();
    private Interval norm;

    private Step() {
      double[] weights = batchWeights.stream().mapToDouble(Double::doubleValue).toArray();
      training().forEach(tensor -> gradients.put(tensor, tensor.meanGradient(weights)));
      norm = Sums.norm(gradients.values().stream().flatMap(List::stream).toList());
    }

    /** The rate to report: the optimizer's if a tensor steps at it, else the first tensor's. */
    public double rate() {
      return training().stream()
          .filter(ReferenceTensor::followsTheOptimizersRate)
          .findFirst()
          .or(() -> training().stream().findFirst())
          .map(tensor -> tensor.rate(stepCount))
          .orElse(Double.NaN);
    }

    /** Whether a step may report this. A group with the optimizer's very rate may count as its. */
    public boolean mayReport(double reported) {
      return Double.compare(reported, rate()) == 0
          || (reported == setup.rate().rate(stepCount)
              && training().stream().anyMatch(tensor -> tensor.rate(stepCount) == reported));
    }

    /** The global norm, after averaging and before clipping. */
    public Interval norm() {
      return norm;
    }

    /** Takes an allowed norm as the true one, so that the error of its sum is not counted twice. */
    public void assumeNorm(double value) {
      if (norm.isBounded()) {
        norm = DOUBLE.exact(value).times(1);
      }
    }

    /** What must happen. */
    public Verdict verdict() {
      if (accumulates && batchWeights.isEmpty()) {
        return flushes.verdict(written());
      }
      if (setup.settings().onNonFinite() == NonFinite.UNCHECKED) {
        return Verdict.APPLY;
      }
      boolean doubtful = !norm.isBounded();
      for (ReferenceTensor tensor : gradients.keySet()) {
        if (tensor.hasNonFinite()) {
          return Verdict.REFUSE;
        }
        double limit = tensor.gradientLimit();
        for (Interval g : clipped(tensor)) {
          if (g.smallest() > limit) {
            return Verdict.REFUSE;
          }
          doubtful |= g.largest() > limit;
        }
      }
      return doubtful ? Verdict.EITHER : Verdict.APPLY;
    }

    /** Takes the step. */
    public void apply() {
      for (ReferenceTensor tensor : gradients.keySet()) {
        tensor.step(clipped(tensor), stepCount, norm.times(clipFactor()));
      }
      stepCount++;
      if (!accumulates) {
        zeroGradients();
      }
      dropMicroBatches();
    }

    /** Does nothing, as nothing is accumulated. */
    public void idle() {
      flushes.flushLeft(written());
    }

    /** Refuses or skips the step. */
    public void refuse() {
      zeroGradients();
      dropMicroBatches();
    }

    private List<Interval> clipped(ReferenceTensor tensor) {
      List<Interval> mean = Objects.requireNonNull(gradients.get(tensor));
      Interval factor = clipFactor();
      double most = setup.settings().clipValue();
      return mean.stream()
          .map(g -> setup.settings().clips() ? g.times(factor) : g)
          .map(g -> g.largest() > most ? g.clamped(most) : g)
          .toList();
    }

    private Interval clipFactor() {
      double clip = setup.settings().clipNorm();
      if (norm.largest() <= clip) {
        return DOUBLE.exact(1);
      }
      return norm.isBounded()
          ? DOUBLE
              .between(clip / norm.largest(), Math.min(1, clip / norm.smallest()))
              .within(16 * DOUBLE.minValue)
          : DOUBLE.unbounded();
    }
  }
}
