package dev.lanestep.reference;

import static dev.lanestep.reference.Precision.DOUBLE;

import dev.lanestep.NonFinite;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.IntPredicate;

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
  private final FlushHistory flushes = new FlushHistory(index -> !tensor(index).isFrozen());
  private boolean accumulates;
  private boolean hasStepped;
  private long scheduleStep;
  private double rateScale = 1;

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
      flushes.freezingFound(written(), index);
      tensor(index).setFrozen(frozen);
    }
    return batchWeights.isEmpty();
  }

  /** Puts the schedules back to their start. */
  public void restartSchedule() {
    scheduleStep = 0;
  }

  /** Sets what every rate is multiplied by; false if that must be refused. */
  public boolean setRateScale(double scale) {
    boolean accepted = scale >= 0 && Double.isFinite(scale);
    rateScale = accepted ? scale : rateScale;
    return accepted;
  }

  /** Takes a tensor's state and step count back to before its first step. */
  public void resetState(int index) {
    tensor(index).resetState();
  }

  /** Takes what a checkpoint holds from {@code other}. */
  public void restore(ReferenceOptimizer other) {
    restore(other, -1);
  }

  /** The same from a checkpoint that lacks the tensor at this position. */
  public void restore(ReferenceOptimizer other, int missing) {
    for (int i = 0; i < tensors.size(); i++) {
      if (i != missing) {
        tensor(i).restore(other.tensor(i));
      }
    }
    batchWeights.clear();
    batchWeights.addAll(other.batchWeights);
    if (missing >= 0 && !tensor(missing).isFrozen()) {
      dropMicroBatches();
    } else if (missing >= 0) {
      tensor(missing).dropMicroBatches();
    }
    accumulates = other.accumulates;
    flushes.loadFound(written());
    hasStepped = other.hasStepped;
    scheduleStep = other.scheduleStep;
    rateScale = other.rateScale;
  }

  /** Takes the weights alone from {@code other}. */
  public void restoreWeights(ReferenceOptimizer other) {
    for (int i = 0; i < tensors.size(); i++) {
      tensor(i).restoreWeights(other.tensor(i));
    }
  }

  /** As {@link #restart}, with the options of rules and the state's precision of another setup. */
  public void retune(Setup next) {
    for (int i = 0; i < tensors.size(); i++) {
      tensor(i).retune(next.ruleOf(next.tensors().get(i)), next.settings().statePrecision());
    }
    restart();
  }

  /** Becomes a new optimizer that has loaded a checkpoint of this one. */
  public void restart() {
    flushes.loadFound(written());
  }

  /** Whether something that a save holds may be infinite or NaN, so that it replaces no file. */
  public boolean mayHaveDiverged() {
    boolean keepsBadMicroBatches =
        !batchWeights.isEmpty() && setup.settings().onNonFinite() != NonFinite.SKIP;
    return !tensors.stream().allMatch(ReferenceTensor::isBounded)
        || (keepsBadMicroBatches && training().stream().anyMatch(ReferenceTensor::hasNonFinite));
  }

  /** Whether there are averaged weights to use. */
  public boolean averages() {
    return tensors.stream().anyMatch(ReferenceTensor::averages);
  }

  /** Whether a step has any schedule to ask. */
  public boolean followsASchedule() {
    return training().stream().anyMatch(ReferenceTensor::followsASchedule);
  }

  /** Works out the next step, without taking it. */
  public Step nextStep() {
    return nextStep(index -> true);
  }

  /** The same for a step in which only the tensors at some positions got a gradient. */
  public Step nextStep(IntPredicate used) {
    return new Step(
        training().stream().filter(tensor -> used.test(tensors.indexOf(tensor))).toList());
  }

  private List<ReferenceTensor> training() {
    return tensors.stream().filter(tensor -> !tensor.isFrozen()).toList();
  }

  private List<Gradient> written() {
    return tensors.stream().map(ReferenceTensor::written).toList();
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
    private final List<ReferenceTensor> used;
    private Interval norm;

    private Step(List<ReferenceTensor> used) {
      this.used = used;
      double[] weights = batchWeights.stream().mapToDouble(Double::doubleValue).toArray();
      used.forEach(tensor -> gradients.put(tensor, tensor.meanGradient(weights)));
      norm = Sums.norm(gradients.values().stream().flatMap(List::stream).toList());
    }

    /** The rate to report: the optimizer's if a tensor steps at it, else the first tensor's. */
    public double rate() {
      return used.stream()
          .filter(ReferenceTensor::followsTheOptimizersRate)
          .findFirst()
          .or(() -> used.stream().findFirst())
          .map(tensor -> rateOf(tensor))
          .orElse(Double.NaN);
    }

    /** Whether a step may report this. A group with the optimizer's very rate may count as its. */
    public boolean mayReport(double reported) {
      return Double.compare(reported, rate()) == 0
          || (reported == setup.rate().rate(scheduleStep) * rateScale
              && used.stream().anyMatch(tensor -> rateOf(tensor) == reported));
    }

    /** The global norm, after averaging and before clipping. */
    public Interval norm() {
      return norm;
    }

    /** The same for one tensor, which is 0 if it takes no part. */
    public Interval norm(int index) {
      List<Interval> gradient = gradients.get(tensor(index));
      return gradient == null ? DOUBLE.exact(0) : Sums.norm(gradient);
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
        tensor.step(clipped(tensor), rateOf(tensor), norm.times(clipFactor()), !hasStepped);
      }
      tensors.stream().filter(tensor -> !used.contains(tensor)).forEach(ReferenceTensor::sitOut);
      hasStepped = true;
      scheduleStep++;
      if (!accumulates) {
        zeroConsumedGradients();
      }
      dropMicroBatches();
    }

    /** Does nothing, as nothing is accumulated. */
    public void idle() {
      flushes.flushLeft(written());
    }

    /** Refuses or skips the step. */
    public void refuse() {
      zeroConsumedGradients();
      dropMicroBatches();
    }

    private double rateOf(ReferenceTensor tensor) {
      return tensor.rate(scheduleStep) * rateScale;
    }

    /** Those of tensors that wait are left alone. */
    private void zeroConsumedGradients() {
      for (ReferenceTensor tensor : tensors) {
        if (setup.settings().zeroGradients() && (tensor.isFrozen() || used.contains(tensor))) {
          tensor.clearGradient();
        }
      }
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
