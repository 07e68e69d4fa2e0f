package dev.lanestep;

import dev.lanestep.internal.Arguments;
import dev.lanestep.internal.Turns;
import dev.lanestep.internal.checkpoint.CheckpointLoader;
import dev.lanestep.internal.checkpoint.CheckpointWriter;
import dev.lanestep.internal.safetensors.SafetensorsReader;
import dev.lanestep.internal.step.Member;
import dev.lanestep.internal.step.RunSettings;
import dev.lanestep.internal.step.Training;
import dev.lanestep.internal.weights.WeightLocks;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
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
  private final Training training;
  private final NonFinite onNonFinite;
  private final List<WeightLocks> locks;
  private final Turns turns = new Turns();

  private Optimizer(Training training, NonFinite onNonFinite, List<WeightLocks> locks) {
    this.training = training;
    this.onNonFinite = onNonFinite;
    this.locks = locks;
    WeightLocks.share(turns, locks);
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
    turns.change(() -> training.accumulate(weight));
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
    return stepOn(null);
  }

  /**
   * As {@link #step()}, for the parameters that got a gradient, in any of the micro-batches. The
   * others wait: their weights, state, step counts and gradients stay as they are, and what was
   * accumulated for them is dropped. The list's order does not matter, and it thaws nothing.
   *
   * @throws IllegalArgumentException if a parameter is not this optimizer's
   */
  public StepResult step(List<Parameter> used) {
    return stepOn(members(used));
  }

  private StepResult stepOn(Member @Nullable [] used) {
    Object outcome;
    turns.beginChange();
    try {
      outcome = training.step(used, this::outcome);
    } finally {
      turns.end();
    }
    if (outcome instanceof ArithmeticException refusal) {
      throw refusal;
    }
    return (StepResult) outcome;
  }

  private Object outcome(double norm, double rate, boolean applies, @Nullable String fault) {
    return fault != null && onNonFinite == NonFinite.FAIL
        ? new ArithmeticException(fault)
        : new StepResult(applies, norm, rate);
  }

  /**
   * The L2 norm of a parameter's gradient in the last step, after averaging and before clipping,
   * even if that step was skipped or refused. It is 0 if the parameter took no part, and NaN if no
   * step has measured norms since the optimizer was built or loaded.
   */
  public double gradientNorm(Parameter parameter) {
    return turns.read(() -> training.gradientNorm(member(parameter)));
  }

  /** Puts every schedule back to its step 0. Step counts, and so bias correction, go on. */
  public void restartSchedule() {
    turns.change(() -> training.rates.restart(training.steps()));
  }

  /**
   * Multiplies every rate by {@code scale}, finite and not negative, in place of the last scale.
   */
  public void setRateScale(double scale) {
    turns.change(() -> training.rates.setScale(scale));
  }

  /** What {@link #setRateScale} or a load last set; at first, 1. */
  public double rateScale() {
    return turns.read(training.rates::scale);
  }

  /** Makes a parameter's state, average and step count as they were before its first step. */
  public void resetState(Parameter parameter) {
    turns.change(() -> training.resetState(member(parameter)));
  }

  /**
   * Leaves parameters out of norms, accumulation and updates. Their state and step counts wait;
   * with {@code zeroGradients} their gradients are still cleared. One that has never trained holds
   * no state.
   *
   * @throws IllegalStateException while micro-batches are accumulated
   */
  public void freeze(Parameter... parameters) {
    freeze(List.of(parameters));
  }

  /** As {@link #freeze(Parameter...)}. */
  public void freeze(List<Parameter> parameters) {
    turns.change(() -> training.setFrozen(members(parameters), true));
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
    turns.change(() -> training.setFrozen(members(parameters), false));
  }

  /** Whether a parameter is frozen. */
  public boolean isFrozen(Parameter parameter) {
    return turns.read(() -> member(parameter).isFrozen());
  }

  /** How many steps have been applied. */
  public long stepCount() {
    return training.steps();
  }

  /** How many steps have been applied to this parameter, since its last {@link #resetState}. */
  public long stepCount(Parameter parameter) {
    return turns.read(() -> training.model.steps(member(parameter)));
  }

  /**
   * A copy of one array of a parameter's state, for inspection.
   *
   * @param name the array's name, such as {@code "exp_avg"}, as in PyTorch
   * @throws IllegalArgumentException if this optimizer has no such parameter or state
   */
  public double[] state(Parameter parameter, String name) {
    return turns.read(() -> member(parameter).copyOfState(name));
  }

  /**
   * Puts the averaged weights in the parameters, until the result is closed: those of {@link
   * Builder#averageWeights}, or else {@link ScheduleFreeAdamW}'s. Meanwhile steps, micro-batches
   * and loads are refused, {@link Weights#save} exports them, and checkpoints keep the training
   * weights.
   *
   * @throws IllegalStateException if this optimizer averages nothing
   */
  public AveragedWeights useAveragedWeights() {
    return new AveragedWeights(training.evaluation, locks);
  }

  /** As {@link #save(Path, Map)}, without metadata. */
  public void save(Path path) throws IOException {
    save(path, Map.of());
  }

  /**
   * Writes the weights, state, counters and any accumulated micro-batches to a safetensors file. It
   * replaces an existing file atomically and durably; a failure leaves that file as it was.
   *
   * @param metadata any strings, such as the position in the data, for a load to return
   * @throws IllegalArgumentException if the metadata has more than 2 million characters as JSON
   * @throws IOException if writing fails, or if the run has diverged and would replace a sound file
   */
  public void save(Path path, Map<String, String> metadata) throws IOException {
    Objects.requireNonNull(path, "path");
    Objects.requireNonNull(metadata, "metadata");
    turns.beginReading();
    try {
      CheckpointWriter.save(path, training, metadata, onNonFinite == NonFinite.SKIP);
    } finally {
      turns.end();
    }
  }

  /**
   * Restores what {@link #save} wrote, into the caller's memory. The parameters' names, shapes,
   * types and kinds of rule must be those that were saved. Options that leave the state's meaning
   * alone may differ, as may its precision; the report and the log say so.
   *
   * <p>The whole file is verified before anything changes. Should reading fail after that, {@code
   * step}, {@code accumulate}, {@code save} and {@link Weights#save} throw {@link
   * IllegalStateException} until a load succeeds.
   *
   * @throws java.nio.file.NoSuchFileException if there is no such file
   * @throws IOException naming the cause, if the file is unreadable, damaged or does not fit
   */
  public LoadReport load(Path path) throws IOException {
    try (RandomAccessFile file = SafetensorsReader.open(path)) {
      return load(file, path, /* strict= */ true);
    }
  }

  /**
   * As {@link #load}, but a parameter that the file lacks, or has with another shape, type or rule,
   * stays as it is. The file's other parameters are skipped. A file of which none fits is refused.
   */
  public LoadReport loadMatching(Path path) throws IOException {
    try (RandomAccessFile file = SafetensorsReader.open(path)) {
      return load(file, path, /* strict= */ false);
    }
  }

  LoadReport load(RandomAccessFile file, Path path, boolean strict) throws IOException {
    turns.beginChange();
    try {
      CheckpointLoader load = CheckpointLoader.prepare(file, path, training, strict);
      LoadReport report = new LoadReport(load.metadata, load.missing, load.unused, load.changes);
      load.apply();
      return report;
    } finally {
      turns.end();
    }
  }

  private Member[] members(List<Parameter> parameters) {
    return parameters.stream().map(this::member).toArray(Member[]::new);
  }

  private Member member(Parameter parameter) {
    return training.model.member(parameter.name(), parameter.weights);
  }

  /** Describes an optimizer. Only the rate and at least one parameter are required. */
  public static final class Builder {
    private final Rule rule;
    private final List<ParameterGroup> groups = new ArrayList<>();
    private final RunSettings settings = new RunSettings();
    private NonFinite onNonFinite = NonFinite.FAIL;

    private Builder(Rule rule) {
      this.rule = rule;
    }

    /** Sets a constant rate, finite and not negative. */
    public Builder learningRate(double rate) {
      settings.schedule = step -> rate;
      settings.steady = true;
      return this;
    }

    /** Takes each step's rate from a schedule. */
    public Builder learningRate(Schedule schedule) {
      settings.schedule = Objects.requireNonNull(schedule, "schedule")::rate;
      settings.steady = schedule instanceof ParameterGroup.Steady;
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
      settings.clipNorm = maxNorm;
      return this;
    }

    /**
     * Clamps each gradient element to this magnitude: after averaging and {@link #clipNorm}, and
     * before weight decay is added.
     */
    public Builder clipValue(double maxValue) {
      settings.clipValue = maxValue;
      return this;
    }

    /** Says whether gradients are cleared as they are consumed. By default they are left alone. */
    public Builder zeroGradients(boolean zeroGradients) {
      settings.zeroes = zeroGradients;
      return this;
    }

    /** Says what a bad gradient leads to; by default, {@link NonFinite#FAIL}. */
    public Builder onNonFinite(NonFinite policy) {
      this.onNonFinite = Objects.requireNonNull(policy, "policy");
      return this;
    }

    /** Says how state is stored; by default, {@link StatePrecision#FULL}. */
    public Builder statePrecision(StatePrecision precision) {
      settings.encoding = Objects.requireNonNull(precision, "precision").encoding;
      return this;
    }

    /** Keeps a moving average of the weights. The decay is at least 0 and below 1. */
    public Builder averageWeights(double decay) {
      settings.averageDecay = decay;
      return this;
    }

    /**
     * Uses at most this many threads: the caller's, and helpers. By default it uses as many as
     * help.
     */
    public Builder threads(int threads) {
      settings.threads = threads;
      return this;
    }

    /**
     * Checks the description. A parameter's state is allocated at its first step.
     *
     * @throws IllegalArgumentException naming the setting or parameter that is wrong
     */
    public Optimizer build() {
      List<WeightLocks> locks = ParameterGroup.locks(groups);
      Training training =
          settings.start(
              () -> ParameterGroup.members(groups, rule, settings),
              locks.stream().map(each -> each.mark).toList(),
              onNonFinite != NonFinite.UNCHECKED);
      CheckpointWriter.checkSavable(training);
      return new Optimizer(training, onNonFinite, locks);
    }
  }
}
