package dev.lanestep;

import dev.lanestep.internal.Arguments;
import dev.lanestep.internal.checkpoint.CheckpointLoader;
import dev.lanestep.internal.checkpoint.CheckpointWriter;
import dev.lanestep.internal.memory.Memory;
import dev.lanestep.internal.parallel.Workers;
import dev.lanestep.internal.safetensors.SafetensorsReader;
import dev.lanestep.internal.step.Engine;
import dev.lanestep.internal.step.Model;
import dev.lanestep.internal.step.Recipe;
import dev.lanestep.internal.step.Tensor;
import dev.lanestep.internal.step.Training;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Supplier;
import java.util.stream.IntStream;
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
  private final ReentrantLock turn = new ReentrantLock(/* fair= */ true);

  private Optimizer(Training training, NonFinite onNonFinite) {
    this.training = training;
    this.onNonFinite = onNonFinite;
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
      training.accumulate(weight);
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
    Object outcome;
    awaitTurnToChange();
    try {
      outcome = training.step(this::outcome);
    } finally {
      turn.unlock();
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
    return inTurn(() -> member(parameter).isFrozen());
  }

  /** How many steps have been applied. */
  public long stepCount() {
    return training.steps();
  }

  /** How many steps have been applied while this parameter was not frozen. */
  public long stepCount(Parameter parameter) {
    return inTurn(() -> training.model.steps(member(parameter)));
  }

  /**
   * A copy of one array of a parameter's state, for inspection.
   *
   * @param name the array's name, such as {@code "exp_avg"}, as in PyTorch
   * @throws IllegalArgumentException if this optimizer has no such parameter or state
   */
  public double[] state(Parameter parameter, String name) {
    return inTurn(
        () -> {
          Model.Member member = member(parameter);
          List<String> names = member.recipe.formula.stateNames();
          Arguments.check(
              names.contains(name),
              "%s has no state named \"%s\", only %s",
              parameter,
              name,
              names);
          Memory array = member.tensor.state[names.indexOf(name)];
          return IntStream.range(0, array.length).mapToDouble(array::get).toArray();
        });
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
      training.checkUsable();
      CheckpointWriter.save(
          Objects.requireNonNull(path, "path"), training, onNonFinite == NonFinite.SKIP);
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
      training.model.checkReachable();
      CheckpointLoader.load(file, path, training);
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

  private <T> T inTurn(Supplier<T> reading) {
    turn.lock();
    try {
      return reading.get();
    } finally {
      turn.unlock();
    }
  }

  private void setFrozen(List<Parameter> parameters, boolean frozen) {
    awaitTurnToChange();
    try {
      training.setFrozen(parameters.stream().map(this::member).toList(), frozen);
    } finally {
      turn.unlock();
    }
  }

  private Model.Member member(Parameter parameter) {
    return training.model.member(parameter.name(), parameter.weights);
  }

  /** Describes an optimizer. Only the rate and at least one parameter are required. */
  public static final class Builder {
    private final Rule rule;
    private final List<ParameterGroup> groups = new ArrayList<>();
    private @Nullable Schedule schedule;
    private boolean steady;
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
      this.schedule = step -> rate;
      this.steady = true;
      return this;
    }

    /** Takes each step's rate from a schedule. */
    public Builder learningRate(Schedule schedule) {
      this.schedule = Objects.requireNonNull(schedule, "schedule");
      this.steady = schedule instanceof ParameterGroup.Steady;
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
      if (schedule == null) {
        throw Arguments.refusal("learningRate is required");
      }
      Arguments.check(clipNorm > 0, "clipNorm must be above 0, but is %s", clipNorm);
      Workers workers = Workers.ofAtMost(threads);
      checkParameters(groups.stream().flatMap(group -> group.parameters.stream()).toList());
      if (steady) {
        Arguments.checkRate(schedule.rate(0), 0);
      }
      List<Model.Member> members = new ArrayList<>();
      Map<ParameterGroup.Settings, Recipe> recipes = new HashMap<>();
      for (ParameterGroup group : groups) {
        Recipe recipe =
            recipes.computeIfAbsent(
                group.settings,
                unused -> group.recipe(rule, steady, statePrecision.encoding, clipValue));
        for (Parameter parameter : group.parameters) {
          members.add(
              new Model.Member(
                  parameter.tensor(recipe.allocateState(parameter.name(), parameter.weights)),
                  recipe));
        }
      }
      Engine engine = new Engine(clipNorm, onNonFinite != NonFinite.UNCHECKED, zeroGradients);
      Training training = new Training(members, engine, schedule::rate, workers);
      CheckpointWriter.checkSavable(training);
      return new Optimizer(training, onNonFinite);
    }

    /** Refuses what does not make a model: unequal lengths, shared names, shared memory. */
    private static void checkParameters(List<Parameter> parameters) {
      Arguments.check(!parameters.isEmpty(), "there is nothing to optimize; add a parameter");
      Set<String> names = new HashSet<>();
      for (Parameter parameter : parameters) {
        Arguments.check(
            names.add(parameter.name()), "%s is added twice; names must be unique", parameter);
        Arguments.check(
            parameter.gradient.length == parameter.length(),
            "%s has %d weights but a gradient of length %d",
            parameter,
            parameter.length(),
            parameter.gradient.length);
      }
      Tensor.checkApart(
          parameters.stream().map(parameter -> parameter.tensor(Memory.NONE)).toList());
    }
  }
}
