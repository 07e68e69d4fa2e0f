package dev.lanestep;

import dev.lanestep.internal.safetensors.SafetensorsReader;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.locks.ReentrantLock;
import org.jspecify.annotations.Nullable;

/**
 * Applies a rule to the caller's parameters, in place.
 *
 * <pre>{@code
 * Optimizer optimizer = Optimizer.builder(AdamW.defaults())
 *     .learningRate(1e-3)
 *     .add(Parameter.of("hidden", weights, gradient))
 *     .build();
 * // for each batch: write the gradient, then
 * optimizer.step();
 * }</pre>
 *
 * <p>Results are the same bits on any back end, thread count and JDK. A call that throws or skips
 * has changed no weight, state or counter. Calls from several threads take turns, so a save always
 * sees a whole step.
 */
public final class Optimizer {
  private final Rate rate;
  private final double clipNorm;
  private final boolean zeroGradients;
  private final NonFinite onNonFinite;
  private final boolean needsNorm;
  private final Model model;
  private final Accumulation accumulation = new Accumulation();
  private final EngineAccess engine;
  private final ReentrantLock turn = new ReentrantLock(/* fair= */ true);
  private volatile long stepCount;

  private Optimizer(Builder builder, Rate rate, Model model) {
    this.rate = rate;
    this.model = model;
    this.clipNorm = builder.clipNorm;
    this.zeroGradients = builder.zeroGradients;
    this.onNonFinite = builder.onNonFinite;
    this.needsNorm =
        onNonFinite != NonFinite.UNCHECKED
            || clipNorm < Double.POSITIVE_INFINITY
            || model.tensors.stream().anyMatch(tensor -> tensor.rule.dampedByNorm());
    this.engine = new EngineAccess(model, accumulation);
    CheckpointWriter.checkSavable(engine);
  }

  /** Starts to describe an optimizer that applies {@code rule}. */
  public static Builder builder(Rule rule) {
    return new Builder(Objects.requireNonNull(rule, "rule"));
  }

  /**
   * Takes the gradients as the mean over one micro-batch. The next step is on the weighted mean of
   * all that were accumulated; one bad value in any of them spoils that step.
   *
   * @param weight the micro-batch's number of examples; with 0 its gradients are ignored
   * @throws IllegalArgumentException if the weight is negative or not finite
   */
  public void accumulate(double weight) {
    if (!(weight >= 0 && Double.isFinite(weight))) {
      throw Arguments.refusal(
          "accumulate: the weight must be finite and not negative, but is %s", weight);
    }
    awaitTurnToChange();
    try {
      checkUsable();
      model.enterRows();
      try {
        accumulation.add(model.passes(), weight, needsNorm, zeroGradients);
        if (zeroGradients) {
          model.clearFrozenGradients();
        }
      } finally {
        model.leaveRows();
      }
    } finally {
      turn.unlock();
    }
  }

  /**
   * Steps on the accumulated mean or, if {@link #accumulate} has never been called, on the
   * gradients. Once it has, a step with nothing accumulated does nothing. A step that is refused or
   * skipped for a bad gradient drops what was accumulated and, with {@code zeroGradients}, clears
   * the gradients; any other failure keeps both.
   *
   * @throws ArithmeticException under {@link NonFinite#FAIL}, if a gradient is bad
   * @throws IllegalArgumentException if the schedule gives a negative or non-finite rate
   * @throws IllegalStateException if nothing is accumulated, and new gradients would be ignored
   */
  public StepResult step() {
    awaitTurnToChange();
    try {
      checkUsable();
      model.enterRows();
      try {
        return stepInTurn();
      } finally {
        model.leaveRows();
      }
    } finally {
      turn.unlock();
    }
  }

  private StepResult stepInTurn() {
    Passes passes = model.passes();
    boolean accumulated = accumulation.used();
    if (accumulated && accumulation.total == 0) {
      accumulation.guard.check(passes);
      return new StepResult(false, Double.NaN, Double.NaN);
    }
    long steps = stepCount;
    double learningRate = passes.schedule(steps, rate);
    double averaging = accumulated ? 1 / (accumulation.total * accumulation.scale) : 1;
    double storedNorm = measure(passes, accumulated);
    double norm = storedNorm * averaging;
    double gain = norm > clipNorm ? clipNorm / storedNorm : averaging;
    String fault = passes.fault(onNonFinite, storedNorm, gain, accumulated);
    StepResult result = new StepResult(fault == null, norm, learningRate);
    if (fault == null) {
      passes.update(gain, Math.min(norm, clipNorm), accumulated, zeroGradients && !accumulated);
      stepCount = steps + 1;
      engine.noteStep(learningRate, Math.min(norm, clipNorm));
    } else if (zeroGradients) {
      passes.clearGradients();
    }
    accumulation.drop();
    if (zeroGradients && !(fault == null && accumulated)) {
      model.clearFrozenGradients();
    }
    if (fault != null && onNonFinite == NonFinite.FAIL) {
      throw new ArithmeticException(fault);
    }
    return result;
  }

  /**
   * Leaves parameters out of norms, accumulation and updates. Their state and step counts wait;
   * with {@code zeroGradients} their gradients are still cleared.
   *
   * @throws IllegalStateException while micro-batches are accumulated
   */
  public void freeze(Parameter... parameters) {
    freeze(List.of(parameters));
  }

  /** As {@link #freeze(Parameter...)}. */
  public void freeze(List<Parameter> parameters) {
    setFrozen(parameters, true);
  }

  /**
   * Trains frozen parameters again, each from its own step count.
   *
   * @throws IllegalStateException while micro-batches are accumulated
   */
  public void unfreeze(Parameter... parameters) {
    unfreeze(List.of(parameters));
  }

  /** As {@link #unfreeze(Parameter...)}. */
  public void unfreeze(List<Parameter> parameters) {
    setFrozen(parameters, false);
  }

  /** Whether a parameter is frozen. */
  public boolean isFrozen(Parameter parameter) {
    turn.lock();
    try {
      return model.tensor(parameter).frozen;
    } finally {
      turn.unlock();
    }
  }

  /** How many steps have been applied. */
  public long stepCount() {
    return stepCount;
  }

  /** How many steps have been applied while this parameter was not frozen. */
  public long stepCount(Parameter parameter) {
    turn.lock();
    try {
      return model.tensor(parameter).cohort.steps;
    } finally {
      turn.unlock();
    }
  }

  /**
   * A copy of one array of a parameter's state, for inspection.
   *
   * @param name the array's name, such as {@code "exp_avg"}, as in PyTorch
   * @throws IllegalArgumentException if this optimizer has no such parameter or state
   */
  public double[] state(Parameter parameter, String name) {
    turn.lock();
    try {
      return model.tensor(parameter).copyOfMoment(name, model.workspace);
    } finally {
      turn.unlock();
    }
  }

  /**
   * Writes the weights, state, counters and any accumulated micro-batches to a safetensors file. It
   * replaces an existing file atomically and durably; a failure leaves that file as it was.
   *
   * @throws IOException if writing fails, or if the run has diverged and would replace a sound file
   */
  public void save(Path path) throws IOException {
    turn.lock();
    try {
      checkUsable();
      CheckpointWriter.save(Objects.requireNonNull(path, "path"), engine, stepCount, onNonFinite);
    } finally {
      turn.unlock();
    }
  }

  /**
   * Restores what {@link #save} wrote, into the caller's memory. The parameters' names, sizes,
   * types and rules must be those that were saved; the rest of the builder's settings are free.
   *
   * <p>The whole file is verified before anything changes. Should reading fail after that, {@code
   * step}, {@code accumulate} and {@code save} throw {@link IllegalStateException} until a load
   * succeeds.
   *
   * @throws java.nio.file.NoSuchFileException if there is no such file
   * @throws IOException naming the cause, if the file is unreadable, damaged or does not fit
   */
  public void load(Path path) throws IOException {
    try (RandomAccessFile file = SafetensorsReader.open(path)) {
      load(file, path);
    }
  }

  void load(RandomAccessFile file, Path path) throws IOException {
    awaitTurnToChange();
    try {
      model.buffers.checkReachable();
      stepCount = CheckpointLoader.load(file, path, engine);
    } finally {
      turn.unlock();
    }
  }

  private void awaitTurnToChange() {
    if (turn.isHeldByCurrentThread()) {
      throw new IllegalStateException(
          "a schedule may read its optimizer, but not change it; make this call between steps");
    }
    turn.lock();
  }

  private void checkUsable() {
    if (model.partlyLoaded) {
      throw new IllegalStateException("a load failed partway; load a checkpoint before going on");
    }
    model.buffers.checkReachable();
  }

  private void setFrozen(List<Parameter> parameters, boolean frozen) {
    awaitTurnToChange();
    try {
      setFrozenInTurn(parameters, frozen);
    } finally {
      turn.unlock();
    }
  }

  private void setFrozenInTurn(List<Parameter> parameters, boolean frozen) {
    List<Tensor<?>> changing =
        parameters.stream().<Tensor<?>>map(model::tensor).filter(t -> t.frozen != frozen).toList();
    if (!changing.isEmpty() && accumulation.total > 0) {
      throw new IllegalStateException(
          changing.get(0).parameter + " cannot be frozen or unfrozen between accumulate and step");
    }
    changing.forEach(tensor -> model.set(tensor, tensor.cohort.steps, frozen));
    if (!changing.isEmpty()) {
      accumulation.guard.forget();
    }
  }

  private double measure(Passes passes, boolean accumulated) {
    if (!needsNorm) {
      return Double.NaN;
    }
    if (!accumulation.measured) {
      passes.measure(accumulated);
    }
    return passes.norm();
  }

  /** Describes an optimizer. Only the rate and at least one parameter are required. */
  public static final class Builder {
    private final Rule rule;
    private final List<ParameterGroup> groups = new ArrayList<>();
    private @Nullable Rate rate;
    private double clipNorm = Double.POSITIVE_INFINITY;
    private double clipValue = Double.POSITIVE_INFINITY;
    private boolean zeroGradients;
    private NonFinite onNonFinite = NonFinite.FAIL;
    private StatePrecision statePrecision = StatePrecision.FULL;
    private int threads = Integer.MAX_VALUE;

    private Builder(Rule rule) {
      this.rule = rule;
    }

    /** Sets a constant rate, finite and not negative. */
    public Builder learningRate(double rate) {
      this.rate = Rate.constant(rate);
      return this;
    }

    /** Takes each step's rate from a schedule. */
    public Builder learningRate(Schedule schedule) {
      this.rate = Rate.of(schedule);
      return this;
    }

    /** Adds parameters, of any length and type. */
    public Builder add(Parameter... parameters) {
      return add(List.of(parameters));
    }

    /** Adds parameters, of any length and type. */
    public Builder add(List<Parameter> parameters) {
      return add(ParameterGroup.of(parameters));
    }

    /** Adds parameters with a rule or rate of their own. */
    public Builder add(ParameterGroup group) {
      groups.add(Objects.requireNonNull(group, "group"));
      return this;
    }

    /** Scales the gradients down whenever their global L2 norm is past {@code maxNorm}. */
    public Builder clipNorm(double maxNorm) {
      this.clipNorm = maxNorm;
      return this;
    }

    /**
     * Clamps each gradient element to this magnitude: after averaging and {@link #clipNorm}, and
     * before weight decay is added.
     */
    public Builder clipValue(double maxValue) {
      this.clipValue = maxValue;
      return this;
    }

    /** Says whether gradients are cleared as they are consumed. By default they are left alone. */
    public Builder zeroGradients(boolean zeroGradients) {
      this.zeroGradients = zeroGradients;
      return this;
    }

    /** Says what a bad gradient leads to; by default, {@link NonFinite#FAIL}. */
    public Builder onNonFinite(NonFinite policy) {
      this.onNonFinite = Objects.requireNonNull(policy, "policy");
      return this;
    }

    /** Says how state is stored; by default, {@link StatePrecision#FULL}. */
    public Builder statePrecision(StatePrecision precision) {
      this.statePrecision = Objects.requireNonNull(precision, "precision");
      return this;
    }

    /**
     * Uses at most this many threads: the caller's, and helpers. By default it uses as many as
     * help.
     */
    public Builder threads(int threads) {
      this.threads = threads;
      return this;
    }

    /**
     * Checks the description and allocates the state.
     *
     * @throws IllegalArgumentException naming the setting or parameter that is wrong
     */
    public Optimizer build() {
      if (rate == null) {
        throw Arguments.refusal("learningRate is required");
      }
      Arguments.check(clipNorm > 0, "clipNorm must be above 0, but is %s", clipNorm);
      Crew crew = Crew.ofAtMost(threads);
      Model.validate(groups.stream().flatMap(group -> group.parameters().stream()).toList());
      rate.validate();
      List<Tensor<?>> tensors = new ArrayList<>();
      // Equal groups are merged, or parameters added one by one would each fold their own scalars.
      Map<ParameterGroup.Settings, Cohort> cohorts = new HashMap<>();
      for (ParameterGroup members : groups) {
        Cohort cohort =
            cohorts.computeIfAbsent(
                members.resolve(rule, rate),
                key -> new Cohort(new Group(key.rule(), key.rate(), clipValue, statePrecision), 0));
        for (Parameter parameter : members.parameters()) {
          tensors.add(parameter.storage().newTensor(parameter, cohort, statePrecision));
        }
      }
      return new Optimizer(this, rate, new Model(tensors, crew));
    }
  }
}
