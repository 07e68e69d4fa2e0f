package dev.lanestep;

import dev.lanestep.kernel.ElementType;
import java.util.ArrayList;
import java.util.List;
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
 * has changed no weight, state or counter. An optimizer is for one thread at a time.
 */
public final class Optimizer {
  private final Schedule schedule;
  private final double clipNorm;
  private final boolean zeroGradients;
  private final NonFinite onNonFinite;
  private final boolean needsNorm;
  private final Cohort cohort;
  private final Model model;
  private final Accumulation accumulation = new Accumulation();
  private long stepCount;

  private Optimizer(Builder builder, Schedule schedule) {
    this.schedule = schedule;
    this.clipNorm = builder.clipNorm;
    this.zeroGradients = builder.zeroGradients;
    this.onNonFinite = builder.onNonFinite;
    this.needsNorm = onNonFinite != NonFinite.UNCHECKED || clipNorm < Double.POSITIVE_INFINITY;
    this.cohort = new Cohort(builder.rule, 0);
    List<Tensor<?>> tensors = new ArrayList<>();
    for (Parameter parameter : builder.parameters) {
      tensors.add(new Tensor<>(parameter, parameter.weights(), cohort, builder.statePrecision));
    }
    this.model =
        new Model(tensors, Math.min(builder.threads, Runtime.getRuntime().availableProcessors()));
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
    if (!accumulation.used) {
      model.tensors.forEach(Tensor::accumulator); // All are allocated before any is written.
      accumulation.used = true;
    }
    if (weight > 0) {
      accumulation.add(model, weight, needsNorm, zeroGradients);
    } else if (zeroGradients) {
      model.clearGradients();
    }
  }

  /**
   * Steps on the accumulated mean or, if {@link #accumulate} has never been called, on the
   * gradients. Once it has, a step with nothing accumulated does nothing. A step that is refused or
   * skipped drops what was accumulated and, with {@code zeroGradients}, clears the gradients.
   *
   * @throws ArithmeticException under {@link NonFinite#FAIL}, if a gradient is bad
   * @throws IllegalArgumentException if the schedule gives a negative or non-finite rate
   */
  public StepResult step() {
    boolean accumulated = accumulation.used;
    if (accumulated && accumulation.total == 0) {
      return new StepResult(false, Double.NaN, schedule.rate(stepCount));
    }
    boolean applied = false;
    try {
      double rate = checkRate(schedule.rate(stepCount), stepCount);
      double averaging = accumulated ? 1 / accumulation.total : 1;
      double storedNorm = measure(accumulated);
      double norm = storedNorm * averaging;
      double gain = norm > clipNorm ? clipNorm / storedNorm : averaging;
      if (accepts(storedNorm, gain, accumulated)) {
        cohort.advance(rate, gain);
        model.update(accumulated, zeroGradients && !accumulated);
        stepCount++;
        applied = true;
      }
      return new StepResult(applied, norm, rate);
    } finally {
      accumulation.drop();
      if (!applied && zeroGradients) {
        model.clearGradients();
      }
    }
  }

  /** How many steps have been applied. */
  public long stepCount() {
    return stepCount;
  }

  /**
   * A copy of one array of a parameter's state, for inspection.
   *
   * @param name the array's name, such as {@code "exp_avg"}, as in PyTorch
   * @throws IllegalArgumentException if this optimizer has no such parameter or state
   */
  public double[] state(Parameter parameter, String name) {
    return tensor(parameter).copyOfMoment(name, model.workspace());
  }

  private Tensor<?> tensor(Parameter parameter) {
    return model.tensors.stream()
        .filter(tensor -> tensor.parameter == parameter)
        .findFirst()
        .orElseThrow(() -> Arguments.refusal("%s was not added to this optimizer", parameter));
  }

  private double measure(boolean accumulated) {
    if (!needsNorm) {
      return Double.NaN;
    }
    if (!accumulation.measured) {
      model.measure(accumulated);
    }
    return model.norm();
  }

  private boolean accepts(double storedNorm, double gain, boolean accumulated) {
    String fault =
        onNonFinite == NonFinite.UNCHECKED ? null : model.findFault(storedNorm, gain, accumulated);
    if (fault != null && onNonFinite == NonFinite.FAIL) {
      throw new ArithmeticException(fault + "; the step was not applied");
    }
    return fault == null;
  }

  private static double checkRate(double rate, long step) {
    if (!(rate >= 0 && rate <= Float.MAX_VALUE)) {
      throw Arguments.refusal(
          "the learning rate must be finite as a float and not negative, but at step %d is %s",
          step, rate);
    }
    return rate;
  }

  /** Describes an optimizer. Only the rate and at least one parameter are required. */
  public static final class Builder {
    private final Rule rule;
    private final List<Parameter> parameters = new ArrayList<>();
    private @Nullable Schedule schedule;
    private double constantRate;
    private double clipNorm = Double.POSITIVE_INFINITY;
    private boolean zeroGradients;
    private NonFinite onNonFinite = NonFinite.FAIL;
    private StatePrecision statePrecision = StatePrecision.FULL;
    private int threads = Integer.MAX_VALUE;

    private Builder(Rule rule) {
      this.rule = rule;
    }

    /** Sets a constant rate, finite and not negative. */
    public Builder learningRate(double rate) {
      learningRate(step -> rate);
      this.constantRate = rate;
      return this;
    }

    /** Takes each step's rate from a schedule. */
    public Builder learningRate(Schedule schedule) {
      this.schedule = Objects.requireNonNull(schedule, "schedule");
      this.constantRate = 0;
      return this;
    }

    /** Adds parameters, of any length and type. */
    public Builder add(Parameter... parameters) {
      return add(List.of(parameters));
    }

    /** Adds parameters, of any length and type. */
    public Builder add(Iterable<Parameter> parameters) {
      parameters.forEach(p -> this.parameters.add(Objects.requireNonNull(p, "parameter")));
      return this;
    }

    /** Scales the gradients down whenever their global L2 norm is past {@code maxNorm}. */
    public Builder clipNorm(double maxNorm) {
      this.clipNorm = maxNorm;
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
     * Uses at most this many threads: the caller's, and others from the common pool. By default it
     * uses as many as help.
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
      checkRate(constantRate, 0);
      Arguments.check(clipNorm > 0, "clipNorm must be above 0, but is %s", clipNorm);
      Arguments.check(threads > 0, "threads must be at least 1, but is %d", threads);
      Arguments.check(!parameters.isEmpty(), "there is nothing to optimize; add a parameter");
      Registry.validate(parameters);
      rule.validate(statePrecision);
      parameters.forEach(this::checkPrecision);
      return new Optimizer(this, schedule);
    }

    private void checkPrecision(Parameter parameter) {
      ElementType<?> type = parameter.weights().type();
      Arguments.check(
          statePrecision == StatePrecision.FULL || type == ElementType.FLOAT,
          "%s is double, but BFLOAT16 state is for float parameters only",
          parameter);
      Arguments.check(
          rule.smallestEpsilon() >= type.minNormal(),
          "%s: the epsilon of %s is so small that it would round to zero in %s",
          parameter,
          rule,
          type);
    }
  }
}
