package dev.lanestep.contract;

import static dev.lanestep.contract.Layer.LENGTH;
import static dev.lanestep.contract.Numbers.assertAll;
import static dev.lanestep.contract.Numbers.noise;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import dev.lanestep.Adam;
import dev.lanestep.Optimizer;
import dev.lanestep.Sgd;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.locks.LockSupport;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.function.Executable;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/** Calls on one optimizer take turns, from other threads and from inside a schedule. */
@Timeout(value = 300, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
class TakingTurnsTest {
  private static final int WEIGHTS = 100_000;

  enum Call {
    STEP,
    ACCUMULATE,
    FREEZE,
    UNFREEZE,
    LOAD,
    SAVE,
    STATE
  }

  @TempDir private Path directory;

  private final Layer layer = new Layer(Storage.FLOAT, 1);
  private final AtomicReference<Executable> insideNextStep = new AtomicReference<>();
  private final Optimizer optimizer =
      layer.optimizer(Adam.defaults(), 0).learningRate(this::rate).build();

  @ParameterizedTest
  @EnumSource(names = {"FLOAT", "DOUBLE_SLICE", "FLOAT_ROWS", "FLOAT_DIRECT"})
  void aSaveBesideStepsHoldsAWholeStep(Storage storage) throws IOException {
    Optimizer running = counting(countingLayer(storage, WEIGHTS));
    AtomicBoolean saving = new AtomicBoolean(true);
    running.step();
    Background<Long> stepper =
        Background.start(
            () -> {
              while (saving.get()) {
                running.step();
              }
              return running.stepCount();
            });
    try {
      for (int i = 0; i < 10; i++) {
        running.save(file());
        assertThat(stepsIn(file(), storage)).isPositive();
      }
    } finally {
      saving.set(false);
    }
    assertThat(stepper.result()).isGreaterThan(1);
  }

  @Tag("slow")
  @Test
  void aSaveFromAShutdownHookHoldsAWholeStep() throws Exception {
    ChildJvm run = ChildJvm.run(directory, SavesOnExit.class, "-Dcheckpoint=" + file());
    assertThat(run.exitCode()).as("%s", run.err()).isZero();
    assertThat(stepsIn(file(), Storage.FLOAT)).isGreaterThanOrEqualTo(SavesOnExit.STEPS);
  }

  /** Steps for ever, while another thread ends the JVM. */
  static final class SavesOnExit {
    static final int STEPS = 100;

    private SavesOnExit() {}

    public static void main(String[] args) {
      Optimizer optimizer = counting(countingLayer(Storage.FLOAT, WEIGHTS));
      Path file = Path.of(System.getProperty("checkpoint"));
      Runtime.getRuntime().addShutdownHook(new Thread(() -> run(() -> optimizer.save(file))));
      while (optimizer.step().applied()) {
        if (optimizer.stepCount() == STEPS) {
          new Thread(() -> System.exit(0)).start();
        }
      }
    }
  }

  @Tag("slow")
  @ParameterizedTest
  @CsvSource({"100000, 2000", "100, 200000"})
  void twoThreadsLoseNoStep(int weights, int steps) {
    Layer counter = countingLayer(Storage.FLOAT, weights);
    Optimizer shared = counting(counter);
    twice(steps, shared::step);
    assertThat(shared.stepCount()).isEqualTo(2L * steps);
    assertAll(counter.weights(), 2.0 * steps, 0);
  }

  @Test
  void twoThreadsGiveTheBitsOfOneForEveryRuleAndStorage() {
    Setup.forEach(
        setup -> {
          Layer alone = new Layer("w", setup.storage(), noise(LENGTH, 1));
          Layer shared = new Layer("w", setup.storage(), noise(LENGTH, 1));
          alone.setGradient(noise(LENGTH, 2));
          shared.setGradient(noise(LENGTH, 2));
          Optimizer one = setup.optimizer(alone).learningRate(step -> 1.0 / (step + 9.0)).build();
          Optimizer two = setup.optimizer(shared).learningRate(TakingTurnsTest::slowRate).build();
          for (int step = 0; step < 6; step++) {
            one.step();
          }
          twice(3, two::step);
          assertThat(setup.snapshot(two, shared)).isEqualTo(setup.snapshot(one, alone));
        });
  }

  /** It gives the other thread time to arrive in mid-step. */
  private static double slowRate(long step) {
    LockSupport.parkNanos(100_000);
    return 1.0 / (step + 9.0);
  }

  @ParameterizedTest
  @EnumSource
  void aCallFromAnotherThreadWaitsForTheStep(Call call) throws IOException {
    optimizer.save(file());
    List<Background<Call>> callers = new ArrayList<>();
    insideNextStep.set(
        () -> {
          callers.add(Background.start(() -> make(call)));
          assertThat(callers.get(0).waits()).isTrue();
        });
    optimizer.step();
    assertThat(callers.get(0).result()).isEqualTo(call);
  }

  @Test
  void theStepCountCanBeReadInMidStep() {
    optimizer.step();
    insideNextStep.set(
        () -> {
          Background<Long> reader = Background.start(optimizer::stepCount);
          assertThat(reader.waits()).isFalse();
          assertThat(reader.result()).isOne();
        });
    optimizer.step();
    assertThat(optimizer.stepCount()).isEqualTo(2);
  }

  /** A thread that steps without a pause would take an unfair lock again before the saver woke. */
  @Test
  void aSaveThatWaitsGoesBeforeTheNextStep() throws IOException {
    for (int round = 0; round < 10; round++) {
      long before = optimizer.stepCount();
      List<Background<Call>> savers = new ArrayList<>();
      insideNextStep.set(
          () -> {
            savers.add(Background.start(() -> make(Call.SAVE)));
            assertThat(savers.get(0).waits()).isTrue();
          });
      for (int step = 0; step < 100; step++) {
        optimizer.step();
      }
      savers.get(0).result();
      optimizer.load(file());
      assertThat(optimizer.stepCount()).isEqualTo(before + 1);
    }
  }

  @Test
  void aScheduleMayReadAndSaveTheRunAsItWasBeforeTheStep() throws IOException {
    layer.fillGradient(1);
    optimizer.accumulate(1);
    optimizer.step();
    optimizer.accumulate(2);
    Path outside = directory.resolve("outside");
    optimizer.save(outside);
    insideNextStep.set(
        () -> {
          assertThat(optimizer.stepCount()).isOne();
          assertThat(optimizer.stepCount(layer.parameter)).isOne();
          assertThat(optimizer.isFrozen(layer.parameter)).isFalse();
          assertAll(optimizer.state(layer.parameter, "exp_avg"), 0.1);
          optimizer.save(file());
        });
    optimizer.step();
    assertAll(layer.weights(), 0.8);
    assertThat(Files.mismatch(file(), outside)).isEqualTo(-1);
  }

  @ParameterizedTest
  @EnumSource(names = {"STEP", "ACCUMULATE", "FREEZE", "UNFREEZE", "LOAD"})
  void aScheduleMayNotChangeTheRun(Call call) throws IOException {
    optimizer.save(file());
    layer.fillGradient(1);
    optimizer.step();
    insideNextStep.set(
        () ->
            assertThatIllegalStateException()
                .isThrownBy(() -> make(call))
                .withMessageContaining("schedule"));
    optimizer.step();
    assertThat(insideNextStep.get()).as("what the schedule has not run").isNull();
    assertThat(Background.start(optimizer::step).result().applied()).isTrue();
    assertAll(layer.weights(), 0.7);
  }

  private double rate(long step) {
    Executable once = insideNextStep.getAndSet(null);
    if (once != null) {
      run(once);
    }
    return 0.1;
  }

  private Call make(Call call) throws IOException {
    switch (call) {
      case STEP -> optimizer.step();
      case ACCUMULATE -> optimizer.accumulate(1);
      case FREEZE -> optimizer.freeze(layer.parameter);
      case UNFREEZE -> optimizer.unfreeze(layer.parameter);
      case LOAD -> optimizer.load(file());
      case SAVE -> optimizer.save(file());
      case STATE -> assertThat(optimizer.state(layer.parameter, "exp_avg")).hasSize(LENGTH);
    }
    return call;
  }

  private Path file() {
    return directory.resolve("run");
  }

  private static void run(Executable call) {
    try {
      call.execute();
    } catch (Throwable e) {
      throw new AssertionError(e);
    }
  }

  private static void twice(int times, Runnable call) {
    List.of(Background.repeat(times, call), Background.repeat(times, call))
        .forEach(Background::result);
  }

  /** Under {@link #counting}, each of its weights equals the step count. */
  private static Layer countingLayer(Storage storage, int weights) {
    Layer layer = new Layer("w", storage, new double[weights], 50);
    layer.fillGradient(-1);
    return layer;
  }

  private static Optimizer counting(Layer layer) {
    return layer.optimizer(Sgd.defaults(), 1).build();
  }

  /** The step count in a file, which every weight there must equal. */
  private static long stepsIn(Path file, Storage storage) throws IOException {
    Layer layer = countingLayer(storage, WEIGHTS);
    Optimizer optimizer = counting(layer);
    optimizer.load(file);
    assertThat(Arrays.stream(layer.weights()).distinct())
        .containsExactly((double) optimizer.stepCount());
    return optimizer.stepCount();
  }
}
