package dev.lanestep.fuzz;

import static dev.lanestep.fuzz.Feature.ACCUMULATION;
import static dev.lanestep.fuzz.Feature.CHECKPOINTS;
import static dev.lanestep.fuzz.Feature.CONCURRENT_CALLS;
import static dev.lanestep.fuzz.Feature.FAILURES;
import static dev.lanestep.fuzz.Feature.FINE_TUNING;
import static dev.lanestep.fuzz.Feature.FREEZING;
import static dev.lanestep.fuzz.Feature.GROUPS;
import static dev.lanestep.fuzz.Feature.PARTIAL_STEPS;
import static dev.lanestep.fuzz.Feature.RATE_SCALES;
import static dev.lanestep.fuzz.Feature.SCHEDULES;
import static dev.lanestep.fuzz.Feature.STEERING;

import dev.lanestep.LoadReport;
import dev.lanestep.StepResult;
import dev.lanestep.reference.Setup;
import dev.lanestep.reference.TensorSpec;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.OptionalDouble;
import java.util.Set;
import java.util.function.DoubleUnaryOperator;

/** Lanestep, with a fault planted that shows only beside a failure, a thread or a group's rate. */
final class FaultyDriver extends LanestepDriver {
  enum Fault {
    RATE_SCALE_IS_IGNORED(" should be ", RATE_SCALES, GROUPS),
    UNUSED_RATE_IS_REPORTED("rate: ", GROUPS),
    UNUSED_SCHEDULE_IS_ASKED("schedule: ", FAILURES, SCHEDULES, FREEZING),
    BAD_RATE_IS_TAKEN_FOR_ZERO("should throw IllegalArgumentException", FAILURES, SCHEDULES),
    FAILED_STEP_CLEARS_GRADIENTS("gradient: ", FAILURES, SCHEDULES),
    INTERRUPT_IS_SWALLOWED("interrupt: ", FAILURES),
    INTERRUPTED_SAVE_TRUNCATES("file: ", FAILURES, CHECKPOINTS),
    INTERRUPTED_LOAD_STOPS_HALFWAY("weight: ", FAILURES, CHECKPOINTS),
    FAILED_SAVE_IS_SILENT("should throw IOException", FAILURES, CHECKPOINTS),
    SOUND_RUN_IS_NOT_SAVED("has diverged", CHECKPOINTS),
    SECOND_THREADS_STEP_IS_LOST("race: the calls left", CONCURRENT_CALLS),
    SECOND_THREADS_MICRO_BATCH_IS_LOST("race: the next step", CONCURRENT_CALLS, ACCUMULATION),
    READ_SEES_HALF_A_STEP("race: a read", CONCURRENT_CALLS),
    SAVE_SEES_HALF_A_STEP("race: a save", CONCURRENT_CALLS, CHECKPOINTS),
    UNUSED_TENSORS_STEP(" should be ", PARTIAL_STEPS),
    NORM_IS_OF_THE_FIRST_TENSOR("norm: "),
    SCHEDULE_IS_NOT_RESTARTED("rate: ", STEERING, SCHEDULES),
    RATE_SCALE_IS_NOT_LOADED("rate: ", STEERING, CHECKPOINTS),
    STATE_IS_NOT_RESET("count: ", STEERING),
    WEIGHTS_ARE_NOT_LOADED("weight: ", FINE_TUNING, CHECKPOINTS),
    OLD_OPTIONS_STAY("report: ", FINE_TUNING, CHECKPOINTS),
    MISSING_TENSOR_IS_RESET("count: ", FINE_TUNING, CHECKPOINTS);

    /** What the fuzzer must say. */
    final String finding;

    @SuppressWarnings("ImmutableEnumChecker") // Set.of is immutable.
    final Set<Feature> features;

    Fault(String finding, Feature... features) {
      this.finding = finding;
      this.features = Set.of(features);
    }
  }

  private final Fault fault;
  private final Setup setup;
  private final List<Tensor> tensors;
  private final Thread builder = Thread.currentThread();
  private DoubleUnaryOperator interceptor = DoubleUnaryOperator.identity();

  FaultyDriver(Fault fault, Setup setup, List<Tensor> tensors) {
    super(fault == Fault.RATE_SCALE_IS_IGNORED ? unscaled(setup) : setup, tensors);
    this.fault = fault;
    this.setup = setup;
    this.tensors = tensors;
  }

  private static Setup unscaled(Setup setup) {
    return setup.with(
        setup.tensors().stream()
            .map(
                t -> {
                  var group = new TensorSpec.Group(t.group().rule(), t.group().rate());
                  return new TensorSpec(
                      t.name(), t.precision(), t.storage(), t.rows(), t.width(), group);
                })
            .toList());
  }

  @Override
  public void interceptRates(DoubleUnaryOperator interceptor) {
    this.interceptor = interceptor;
    super.interceptRates(
        fault == Fault.BAD_RATE_IS_TAKEN_FOR_ZERO
            ? interceptor.andThen(rate -> rate >= 0 ? rate : 0)
            : interceptor);
  }

  @Override
  public void accumulate(double weight) {
    if (!strikesOnASecondThread(Fault.SECOND_THREADS_MICRO_BATCH_IS_LOST)) {
      super.accumulate(weight);
    }
  }

  @Override
  public StepResult step() {
    if (fault == Fault.INTERRUPT_IS_SWALLOWED) {
      var unused = Thread.interrupted();
    } else if (fault == Fault.UNUSED_SCHEDULE_IS_ASKED && !setup.rate().isConstant()) {
      var unused = interceptor.applyAsDouble(0);
    }
    double[] before = weights().read();
    try {
      StepResult result = super.step();
      if (strikesOnASecondThread(Fault.SECOND_THREADS_STEP_IS_LOST)) {
        weights().write(before);
      }
      return fault == Fault.UNUSED_RATE_IS_REPORTED
          ? new StepResult(result.applied(), result.gradientNorm(), setup.rate().initial())
          : result;
    } catch (IllegalArgumentException badRate) {
      if (fault == Fault.FAILED_STEP_CLEARS_GRADIENTS) {
        tensors.get(0).gradient().fill(0);
      }
      throw badRate;
    }
  }

  private Region weights() {
    return tensors.get(0).weights();
  }

  /** Such a fault strikes whenever a second thread calls, so that no test depends on luck. */
  private boolean strikesOnASecondThread(Fault which) {
    return fault == which && !Thread.currentThread().equals(builder);
  }

  @Override
  public Optional<double[]> state(int tensor, String name) {
    Optional<double[]> state = super.state(tensor, name);
    if (strikesOnASecondThread(Fault.READ_SEES_HALF_A_STEP)) {
      state.ifPresent(values -> Arrays.fill(values, values.length / 2, values.length, 0));
    }
    return state;
  }

  @Override
  public void save(Path file) throws IOException {
    if (fault == Fault.INTERRUPTED_SAVE_TRUNCATES && Thread.currentThread().isInterrupted()) {
      Files.deleteIfExists(file);
      throw new InterruptedIOException();
    } else if (fault == Fault.SOUND_RUN_IS_NOT_SAVED) {
      throw new IOException("the run has diverged");
    } else if (strikesOnASecondThread(Fault.SAVE_SEES_HALF_A_STEP)) {
      // The weights of some step, with the state and the counters of none.
      new LanestepDriver(setup, tensors).save(file);
    } else if (fault != Fault.FAILED_SAVE_IS_SILENT || Files.exists(file.getParent())) {
      super.save(file);
    }
  }

  @Override
  public void load(Path file) throws IOException {
    if (fault == Fault.INTERRUPTED_LOAD_STOPS_HALFWAY && Thread.currentThread().isInterrupted()) {
      weights().fill(0);
      throw new InterruptedIOException();
    }
    super.load(file);
    if (fault == Fault.RATE_SCALE_IS_NOT_LOADED) {
      setRateScale(1);
    }
  }

  @Override
  public StepResult stepOn(List<Integer> used) {
    return fault == Fault.UNUSED_TENSORS_STEP ? step() : super.stepOn(used);
  }

  @Override
  public OptionalDouble gradientNorm(int tensor) {
    return super.gradientNorm(fault == Fault.NORM_IS_OF_THE_FIRST_TENSOR ? 0 : tensor);
  }

  @Override
  public void restartSchedule() {
    if (fault != Fault.SCHEDULE_IS_NOT_RESTARTED) {
      super.restartSchedule();
    }
  }

  @Override
  public void resetState(int tensor) {
    if (fault != Fault.STATE_IS_NOT_RESET) {
      super.resetState(tensor);
    }
  }

  @Override
  public LoadReport retune(Setup next, Path file) throws IOException {
    return super.retune(fault == Fault.OLD_OPTIONS_STAY ? setup : next, file);
  }

  @Override
  public void loadWeights(Path file) throws IOException {
    if (fault != Fault.WEIGHTS_ARE_NOT_LOADED) {
      super.loadWeights(file);
    }
  }

  @Override
  public LoadReport loadMatching(Path file) throws IOException {
    LoadReport report = super.loadMatching(file);
    if (fault == Fault.MISSING_TENSOR_IS_RESET) {
      resetState(setup.indexOf(report.missing().get(0)).orElseThrow());
    }
    return report;
  }
}
