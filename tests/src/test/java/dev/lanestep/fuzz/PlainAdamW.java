package dev.lanestep.fuzz;

import dev.lanestep.NonFinite;
import dev.lanestep.StepResult;
import dev.lanestep.reference.Algorithm;
import dev.lanestep.reference.Option;
import dev.lanestep.reference.RuleSpec;
import dev.lanestep.reference.Setup;
import java.util.Arrays;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.DoubleUnaryOperator;
import java.util.stream.IntStream;

/** Someone else's AdamW, in plain loops: right, or with one of the faults that optimizers have. */
final class PlainAdamW implements Driver {
  enum Fault {
    NONE,
    TAIL_LEFT_OUT,
    MULTIPLIES_BY_THE_ROOT,
    EPSILON_BEFORE_CORRECTION,
    ZERO_OVER_ZERO,
    NO_BIAS_CORRECTION,
    BETA_ROUNDED_TO_FLOAT,
    DECAY_WITHOUT_THE_RATE,
    NORM_OVERFLOWS,
    SKIPPED_STEP_IS_COUNTED,
    BAD_GRADIENT_IS_NOT_CLEARED,
    FLUSH_STEPS_ON_A_STALE_GRADIENT,
    FLUSH_IGNORES_NEW_GRADIENTS,
    FLUSH_LOOKS_AT_A_SAMPLE_ONLY,
    SECOND_FLUSH_IS_REFUSED,
    FAILED_STEP_DROPS_MICRO_BATCHES,
    MEAN_OF_MEANS,
    ONE_COUNTER_FOR_ALL
  }

  private static final double GRADIENT_LIMIT = 1e18;

  private static final class Slot {
    final float[] weights;
    final float[] gradient;
    final double[] sum;
    final double[] m;
    final double[] v;
    long steps;
    boolean frozen;

    Slot(Tensor tensor) {
      weights = tensor.weights().floats();
      gradient = tensor.gradient().floats();
      sum = new double[weights.length];
      m = new double[weights.length];
      v = new double[weights.length];
    }
  }

  private final Fault fault;
  private final Setup setup;
  private final List<Slot> slots;
  private DoubleUnaryOperator interceptor = DoubleUnaryOperator.identity();

  /** Each gradient as the last micro-batch, flush or unfreezing left it. */
  private final Map<Slot, double[]> seen = new HashMap<>();

  private boolean flushed;
  private boolean accumulates;
  private double total;
  private long steps;

  private PlainAdamW(Fault fault, Setup setup, List<Tensor> tensors) {
    this.fault = fault;
    this.setup = setup;
    this.slots = tensors.stream().map(Slot::new).toList();
  }

  static Subject with(Fault fault) {
    return new Subject() {
      @Override
      public Driver start(Setup setup, List<Tensor> tensors) {
        return new PlainAdamW(fault, setup, tensors);
      }

      @Override
      public boolean supports(RuleSpec rule) {
        return rule.algorithm() == Algorithm.ADAM_W
            && Set.of(Option.BETA1, Option.BETA2, Option.EPSILON, Option.WEIGHT_DECAY)
                .containsAll(rule.changed().keySet());
      }

      @Override
      public Set<Feature> features() {
        return EnumSet.of(
            Feature.CLIPPING,
            Feature.ACCUMULATION,
            Feature.SCHEDULES,
            Feature.NON_FINITE,
            Feature.ZEROING,
            Feature.FREEZING,
            Feature.FAILURES);
      }
    };
  }

  @Override
  public void accumulate(double weight) {
    if (weight < 0 || !Double.isFinite(weight)) {
      throw new IllegalArgumentException("weight " + weight);
    }
    accumulates = true;
    if (weight > 0) {
      add(fault == Fault.MEAN_OF_MEANS ? 1 : weight);
    }
    zeroGradients();
    slots.forEach(this::see);
    flushed = false;
  }

  @Override
  public void interceptRates(DoubleUnaryOperator interceptor) {
    this.interceptor = interceptor;
  }

  @Override
  public void setFrozen(int tensor, boolean frozen) {
    if (total > 0) {
      throw new IllegalStateException("micro-batches are accumulated");
    }
    slots.get(tensor).frozen = frozen;
    see(slots.get(tensor));
  }

  @Override
  public Optional<double[]> state(int tensor, String name) {
    return Optional.of(name.equals("exp_avg") ? slots.get(tensor).m : slots.get(tensor).v);
  }

  @Override
  public StepResult step() {
    if (total == 0 && accumulates && fault != Fault.FLUSH_STEPS_ON_A_STALE_GRADIENT) {
      return flush();
    }
    List<Slot> active = slots.stream().filter(slot -> !slot.frozen).toList();
    double rate = active.isEmpty() ? Double.NaN : rate();
    if (total == 0) {
      add(1);
    }
    double[] all =
        active.stream()
            .flatMapToDouble(slot -> Arrays.stream(slot.sum))
            .map(g -> g / total)
            .toArray();
    double squares = Arrays.stream(all).map(g -> g * g).sum();
    double norm =
        Math.sqrt(
            fault == Fault.NORM_OVERFLOWS && squares > Float.MAX_VALUE
                ? Double.POSITIVE_INFINITY
                : squares);
    double clip = norm > setup.settings().clipNorm() ? setup.settings().clipNorm() / norm : 1;
    NonFinite policy = setup.settings().onNonFinite();
    boolean applies =
        policy == NonFinite.UNCHECKED
            || Arrays.stream(all).allMatch(g -> Math.abs(g * clip) <= GRADIENT_LIMIT);
    if (applies || fault == Fault.SKIPPED_STEP_IS_COUNTED) {
      steps++;
      active.forEach(slot -> slot.steps++);
    }
    if (applies) {
      active.forEach(slot -> update(slot, rate, clip / total));
    }
    if (applies ? !accumulates : fault != Fault.BAD_GRADIENT_IS_NOT_CLEARED) {
      zeroGradients();
    }
    dropMicroBatches();
    if (!applies && policy == NonFinite.FAIL) {
      throw new ArithmeticException("a bad gradient");
    }
    return new StepResult(applies, norm, rate);
  }

  private double rate() {
    double rate = setup.rate().rate(steps);
    rate = setup.rate().isConstant() ? rate : interceptor.applyAsDouble(rate);
    if (!(rate >= 0 && Double.isFinite(rate))) {
      if (fault == Fault.FAILED_STEP_DROPS_MICRO_BATCHES) {
        dropMicroBatches();
      }
      throw new IllegalArgumentException("rate " + rate);
    }
    return rate;
  }

  private StepResult flush() {
    List<Slot> training = slots.stream().filter(slot -> !slot.frozen).toList();
    boolean anew =
        training.stream().anyMatch(slot -> !Arrays.equals(visible(slot), seen.get(slot)))
            && training.stream()
                .flatMapToDouble(slot -> Arrays.stream(visible(slot)))
                .anyMatch(g -> g != 0);
    if ((anew && fault != Fault.FLUSH_IGNORES_NEW_GRADIENTS)
        || (flushed && fault == Fault.SECOND_FLUSH_IS_REFUSED)) {
      throw new IllegalStateException("nothing is accumulated");
    }
    slots.forEach(this::see);
    flushed = true;
    return new StepResult(false, Double.NaN, Double.NaN);
  }

  private void see(Slot slot) {
    seen.put(slot, visible(slot));
  }

  private double[] visible(Slot slot) {
    int stride = fault == Fault.FLUSH_LOOKS_AT_A_SAMPLE_ONLY ? 8 : 1;
    return IntStream.iterate(0, i -> i < slot.gradient.length, i -> i + stride)
        .mapToDouble(i -> slot.gradient[i])
        .toArray();
  }

  private void dropMicroBatches() {
    total = 0;
    slots.forEach(slot -> Arrays.fill(slot.sum, 0));
  }

  private void update(Slot slot, double rate, double gain) {
    RuleSpec rule = setup.rule();
    double beta1 = rule.number(Option.BETA1);
    double beta2 = rule.number(Option.BETA2);
    double squareGain =
        fault == Fault.BETA_ROUNDED_TO_FLOAT ? 1 - (double) (float) beta2 : 1 - beta2;
    double t = (double) (fault == Fault.ONE_COUNTER_FOR_ALL ? steps : slot.steps);
    double correction1 = fault == Fault.NO_BIAS_CORRECTION ? 1 : 1 - Math.pow(beta1, t);
    double correction2 = fault == Fault.NO_BIAS_CORRECTION ? 1 : 1 - Math.pow(beta2, t);
    double epsilon =
        switch (fault) {
          case ZERO_OVER_ZERO -> 0;
          case EPSILON_BEFORE_CORRECTION -> rule.number(Option.EPSILON) / Math.sqrt(correction2);
          default -> rule.number(Option.EPSILON);
        };
    double decay =
        rule.number(Option.WEIGHT_DECAY) * (fault == Fault.DECAY_WITHOUT_THE_RATE ? 1 : rate);
    int length = fault == Fault.TAIL_LEFT_OUT ? slot.m.length / 8 * 8 : slot.m.length;
    for (int i = 0; i < length; i++) {
      double g = slot.sum[i] * gain;
      slot.m[i] = beta1 * slot.m[i] + (1 - beta1) * g;
      slot.v[i] = beta2 * slot.v[i] + squareGain * g * g;
      double root = Math.sqrt(slot.v[i] / correction2) + epsilon;
      double scale = fault == Fault.MULTIPLIES_BY_THE_ROOT ? root : 1 / root;
      slot.weights[i] =
          (float) (slot.weights[i] * (1 - decay) - rate * slot.m[i] / correction1 * scale);
    }
  }

  private void add(double weight) {
    total += weight;
    slots.forEach(slot -> Arrays.setAll(slot.sum, i -> slot.sum[i] + weight * slot.gradient[i]));
  }

  private void zeroGradients() {
    if (setup.settings().zeroGradients()) {
      slots.forEach(slot -> Arrays.fill(slot.gradient, 0));
    }
  }
}
