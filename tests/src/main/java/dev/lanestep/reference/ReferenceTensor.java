package dev.lanestep.reference;

import dev.lanestep.StatePrecision;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.Iterator;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** What one parameter's weights, gradient, state and counter may be. */
public final class ReferenceTensor {
  private final TensorSpec spec;
  private RuleSpec rule;
  private final Rate rate;
  private List<Moment> moments;
  private StatePrecision precision;
  private final Interval[] weights;
  private final Interval[][] state;
  private final List<Gradient> microBatches = new ArrayList<>();
  private Gradient gradient;
  private final List<Formula.Taken> steps = new ArrayList<>();
  private final @Nullable Double averageDecay;
  private @Nullable ReferenceAverage average;
  private boolean frozen;

  ReferenceTensor(Setup setup, TensorSpec spec) {
    this.spec = spec;
    this.rule = setup.ruleOf(spec);
    this.rate = setup.rateOf(spec);
    this.moments = rule.formula().moments();
    this.precision = inUse(setup.settings().statePrecision());
    this.averageDecay = setup.settings().averageDecay();
    this.gradient = new Gradient(spec);
    this.weights = new Interval[spec.length()];
    this.state = new Interval[moments.size()][];
    Arrays.setAll(state, m -> new Interval[rule.formula().length(moments.get(m), spec)]);
    Arrays.fill(weights, spec.precision().exact(0));
    resetState();
  }

  /** The weights. Overwrite one to say that its value is known. */
  public Interval[] weights() {
    return weights;
  }

  /** The names of the state arrays. */
  public List<String> stateNames() {
    return moments.stream().map(Moment::name).toList();
  }

  /** One array of the state. Overwrite an element to say that its value is known. */
  public Interval[] state(String name) {
    startState();
    return state[stateNames().indexOf(name)];
  }

  /** The weights while the averaged ones are in use. */
  public Interval[] averagedWeights() {
    Interval[] averaged = weights.clone();
    ReferenceAverage kept = average;
    if (kept != null) {
      Arrays.setAll(averaged, i -> kept.now(i, weights[i]));
    } else if (averageDecay == null
        && !steps.isEmpty()
        && rule.formula() instanceof ScheduleFreeFormula own) {
      Arrays.setAll(averaged, i -> own.x(weights[i], state[1][i]));
    }
    return averaged;
  }

  /** Whether it gives the optimizer averaged weights to use. */
  public boolean averages() {
    return averageDecay != null || rule.hasOwnAverage();
  }

  /** Whether it holds an average or state that would bring earlier weights back. */
  public boolean remembersWeights() {
    return average != null || (!steps.isEmpty() && rule.hasOwnAverage());
  }

  /** The gradient as the trainer would now find it, with 0 in rows that have none. */
  public double[] gradient() {
    return gradient.values;
  }

  /** How many rows have a gradient. */
  public int touchedRows() {
    return gradient.present.cardinality() / spec.width();
  }

  /** How many steps this parameter has taken. */
  public long steps() {
    return steps.size();
  }

  /** Whether steps pass this parameter by. */
  public boolean isFrozen() {
    return frozen;
  }

  /** Replaces the gradient of a dense parameter. */
  public void setGradient(double[] values) {
    gradient = new Gradient(spec);
    System.arraycopy(values, 0, gradient.values, 0, values.length);
  }

  /** Replaces the gradient of a table. A repeated row is summed, in the order given. */
  public void setRows(int[] rows, double[] values) {
    gradient = new Gradient(spec);
    for (int i = 0; i < values.length; i++) {
      int at = rows[i / spec.width()] * spec.width() + i % spec.width();
      gradient.values[at] = spec.precision().round(gradient.values[at] + values[i]);
      gradient.present.set(at);
    }
  }

  /** The gradient as it stands, which no later call changes. */
  Gradient written() {
    return gradient;
  }

  double rate(long scheduleStep) {
    return spec.group().rateScale() * rate.rate(scheduleStep);
  }

  boolean followsTheOptimizersRate() {
    return spec.group().rate() == null && spec.group().rateScale() == 1;
  }

  boolean followsASchedule() {
    return !rate.isConstant();
  }

  boolean isBounded() {
    return Stream.concat(Arrays.stream(weights), Arrays.stream(state).flatMap(Arrays::stream))
            .allMatch(Interval::isBounded)
        && (average == null || average.isBounded());
  }

  void setFrozen(boolean frozen) {
    this.frozen = frozen;
  }

  void clearGradient() {
    gradient = new Gradient(spec);
  }

  void accumulate() {
    microBatches.add(gradient);
  }

  void dropMicroBatches() {
    microBatches.clear();
  }

  void restoreWeights(ReferenceTensor other) {
    System.arraycopy(other.weights, 0, weights, 0, weights.length);
  }

  /** Takes what a checkpoint holds from {@code other}; the gradient is the trainer's, and stays. */
  void restore(ReferenceTensor other) {
    restoreWeights(other);
    Arrays.setAll(state, m -> other.state[m].clone());
    microBatches.clear();
    microBatches.addAll(other.microBatches);
    steps.clear();
    steps.addAll(other.steps);
    average = other.average == null ? null : other.average.copy();
    frozen = other.frozen;
    convertState();
  }

  /** Goes on with other options, which keep the same arrays of state, or another precision. */
  void retune(RuleSpec rule, StatePrecision asked) {
    this.rule = rule;
    this.moments = rule.formula().moments();
    this.precision = inUse(asked);
    convertState();
  }

  private StatePrecision inUse(StatePrecision asked) {
    return rule.formula().keepsFullState() ? StatePrecision.FULL : asked;
  }

  void resetState() {
    average = null;
    clearState();
  }

  private void clearState() {
    steps.clear();
    for (int m = 0; m < state.length; m++) {
      double initial = spec.precision().round(moments.get(m).initial());
      Arrays.fill(state[m], stored(m, spec.precision().exact(initial)));
    }
  }

  /** Until the first step, state that starts as the weights follows them. */
  private void startState() {
    for (int m = 0; steps.isEmpty() && m < state.length; m++) {
      if (moments.get(m).startsAsWeights()) {
        state[m] = weights.clone();
      }
    }
  }

  /** A load finds no state at step 0, and rounds other state to its new precision. */
  private void convertState() {
    if (steps.isEmpty()) {
      clearState();
    } else if (precision != StatePrecision.FULL) {
      for (int m = 0; m < state.length; m++) {
        Interval[] array = state[m];
        if (isCompact(m)) {
          Arrays.setAll(array, i -> array[i].inBfloat16());
        }
      }
      roundBlocks(state);
    }
  }

  double gradientLimit() {
    return rule.gradientLimit(spec.precision());
  }

  /** Whether the next step would consume a NaN or an infinity. */
  boolean hasNonFinite() {
    return sources().stream()
        .anyMatch(source -> !Arrays.stream(source.values).allMatch(Double::isFinite));
  }

  /** The next step's gradient where there is one, given the weights of any micro-batches. */
  List<Interval> meanGradient(double[] batchWeights) {
    List<Gradient> sources = sources();
    List<Interval> mean = new ArrayList<>();
    double[] column = new double[sources.size()];
    for (int i : indicesWithGradient()) {
      Arrays.setAll(column, batch -> sources.get(batch).values[i]);
      mean.add(
          microBatches.isEmpty()
              ? spec.precision().exact(column[0])
              : Sums.weightedMean(spec.precision(), column, batchWeights));
    }
    return mean;
  }

  /** Lets a step of the optimizer pass it by. */
  void sitOut() {
    if (average != null) {
      average.step(new int[0], weights, weights, false);
    }
  }

  /** Steps on the mean gradient once clipped, in what may be the optimizer's first step. */
  void step(List<Interval> gradients, double rate, Interval norm, boolean isFirst) {
    Interval[] before = weights.clone();
    update(gradients, rate, norm);
    if (averageDecay != null) {
      boolean copies = isFirst && average == null;
      average = average == null ? new ReferenceAverage(averageDecay, before) : average;
      average.step(indicesWithGradient(), before, weights, copies || averageDecay == 0);
    }
  }

  private void update(List<Interval> gradients, double rate, Interval norm) {
    startState();
    double limit = gradientLimit();
    List<Interval> checked =
        gradients.stream()
            .map(g -> g.largest() <= limit ? g : spec.precision().unbounded())
            .toList();
    steps.add(new Formula.Taken(rate, rule));
    Interval[][] before = state;
    if (precision == StatePrecision.INT8 && spec.storage() == TensorSpec.Storage.ROWS) {
      before = roundForOtherRows(rule.formula().update(steps, norm), checked);
    }
    if (!(rule.formula() instanceof WholeFormula whole)) {
      stepEach(rule.formula().update(steps, norm), checked.iterator());
    } else if (weights.length > 0) {
      whole.step(
          spec.shape(), weights, checked.toArray(Interval[]::new), state, rate, steps.size());
      for (int m = 0; m < state.length; m++) {
        for (int i = 0; i < state[m].length; i++) {
          state[m][i] = stored(m, state[m][i]);
        }
      }
    }
    roundBlocks(before);
  }

  /**
   * A row's update may find its state rounded again, by an earlier row of the same blocks. A trial
   * shows how large those become. Returns the state as it was.
   */
  private Interval[][] roundForOtherRows(Formula.Update update, List<Interval> gradients) {
    Interval[] unmoved = weights.clone();
    Interval[][] before = Arrays.stream(state).map(Interval[]::clone).toArray(Interval[][]::new);
    stepEach(update, gradients.iterator());
    System.arraycopy(unmoved, 0, weights, 0, weights.length);
    Arrays.setAll(state, m -> isCompact(m) ? blocks(m).roundAmong(before[m], state[m]) : before[m]);
    return before;
  }

  /** Rounds 8-bit state. A table's blocks have also held what {@code before} has. */
  private void roundBlocks(Interval[][] before) {
    for (int m = 0; precision == StatePrecision.INT8 && m < state.length; m++) {
      if (isCompact(m)) {
        state[m] =
            before == state ? blocks(m).round(state[m]) : blocks(m).roundAmong(state[m], before[m]);
      }
    }
  }

  private boolean isCompact(int moment) {
    return precision != StatePrecision.FULL && !moments.get(moment).startsAsWeights();
  }

  private Int8Blocks blocks(int moment) {
    return new Int8Blocks(moments.get(moment).growth() == Moment.Growth.LINEAR);
  }

  private void stepEach(Formula.Update update, Iterator<Interval> next) {
    Interval[] element = new Interval[state.length];
    for (int i : indicesWithGradient()) {
      Interval g = next.next();
      Arrays.setAll(element, m -> state[m][i]);
      weights[i] = update.apply(weights[i], g, element);
      for (int m = 0; m < state.length; m++) {
        state[m][i] = stored(m, element[m]);
      }
    }
  }

  private int[] indicesWithGradient() {
    BitSet present = new BitSet();
    sources().forEach(source -> present.or(source.present));
    return present.stream().toArray();
  }

  private List<Gradient> sources() {
    return microBatches.isEmpty() ? List.of(gradient) : microBatches;
  }

  private Interval stored(int moment, Interval value) {
    Interval flushed =
        value.flushedBelow(moments.get(moment).growth().flushThreshold(spec.precision()));
    return isCompact(moment) ? flushed.inBfloat16() : flushed;
  }
}
