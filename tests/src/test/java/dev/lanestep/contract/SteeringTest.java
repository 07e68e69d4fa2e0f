package dev.lanestep.contract;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.within;

import com.sun.management.ThreadMXBean;
import dev.lanestep.AdaGrad;
import dev.lanestep.AdamW;
import dev.lanestep.NonFinite;
import dev.lanestep.Optimizer;
import dev.lanestep.Parameter;
import dev.lanestep.ParameterGroup;
import dev.lanestep.Rule;
import dev.lanestep.Schedule;
import dev.lanestep.Sgd;
import dev.lanestep.Weights;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Calls that steer a run: steps on some parameters, rate scales, restarts and resets. */
final class SteeringTest {
  private final double[] weights = {1, 1};
  private final double[] gradient = {3, 4};
  private final Parameter p = Parameter.of("p", weights, 0, gradient, 0, 1);
  private final Parameter q = Parameter.of("q", weights, 1, gradient, 1, 1);

  @Test
  void aParameterWithoutAGradientWaits() {
    gradient[0] = 1;
    Optimizer optimizer = builder(AdamW.defaults()).learningRate(0.1).build();
    optimizer.step();
    for (int i = 0; i < 20; i++) {
      assertThat(optimizer.step(List.of(q)).gradientNorm()).isEqualTo(4);
    }
    assertThat(weights[0]).isCloseTo(0.899, within(1e-8));
    assertThat(List.of(optimizer.stepCount(), optimizer.stepCount(p), optimizer.stepCount(q)))
        .containsExactly(21L, 1L, 21L);
  }

  @Test
  void anUnusedGradientIsNeitherReadNorCleared() {
    gradient[0] = Double.NaN;
    builder(Sgd.defaults()).zeroGradients(true).build().step(List.of(q, q));
    assertThat(weights).containsExactly(1, -3);
    assertThat(gradient).containsExactly(Double.NaN, 0);
  }

  @Test
  void theNormThatRodeWithAMicroBatchIsNotTakenForThatOfFewerParameters() {
    Optimizer optimizer = builder(Sgd.defaults()).build();
    for (int i = 0; i < 3; i++) {
      optimizer.accumulate(1);
      assertThat(optimizer.step(List.of(q)).gradientNorm()).isEqualTo(4);
    }
    optimizer.accumulate(1);
    optimizer.resetState(p);
    assertThat(optimizer.step().gradientNorm()).isEqualTo(5);
    assertThat(weights).containsExactly(-2, -15);
  }

  @Test
  void aStrangerIsRefusedBeforeAnythingMoves() {
    Optimizer optimizer = builder(Sgd.defaults()).build();
    Parameter stranger = Parameter.of("q", new double[1], new double[1]);
    assertThatIllegalArgumentException().isThrownBy(() -> optimizer.step(List.of(p, stranger)));
    assertThatIllegalArgumentException().isThrownBy(() -> optimizer.resetState(stranger));
    assertThatIllegalArgumentException().isThrownBy(() -> optimizer.gradientNorm(stranger));
    assertThat(weights).containsExactly(1, 1);
  }

  @Test
  void normsAreThoseOfTheLastStepBeforeClipping() {
    Optimizer optimizer = builder(Sgd.defaults()).clipNorm(1).build();
    assertThat(optimizer.gradientNorm(p)).isNaN();
    optimizer.accumulate(1);
    optimizer.step();
    gradient[0] = Double.POSITIVE_INFINITY;
    optimizer.accumulate(1); // As many as last time, so this one is measured at once.
    assertThat(List.of(optimizer.gradientNorm(p), optimizer.gradientNorm(q)))
        .containsExactly(3.0, 4.0);

    assertThatExceptionOfType(ArithmeticException.class).isThrownBy(optimizer::step);
    assertThat(optimizer.gradientNorm(p)).isInfinite();
    assertThat(optimizer.gradientNorm(q)).isEqualTo(4);
  }

  @Test
  void aNormThatWasNotMeasuredIsNaN() {
    Optimizer optimizer = builder(Sgd.defaults()).onNonFinite(NonFinite.UNCHECKED).build();
    optimizer.step();
    assertThat(optimizer.gradientNorm(p)).isNaN();
  }

  @Test
  void theScaleAndTheRestartReachAGroupsOwnSchedule() {
    Optimizer optimizer =
        Optimizer.builder(Sgd.defaults())
            .learningRate(1)
            .add(p)
            .add(ParameterGroup.of(q).withLearningRate(Schedule.inverseTime(1)))
            .build();
    optimizer.step();
    optimizer.restartSchedule();
    optimizer.setRateScale(0.1);
    optimizer.setRateScale(0.5);
    assertThatIllegalArgumentException().isThrownBy(() -> optimizer.setRateScale(-1));
    optimizer.step();
    assertThat(weights).containsExactly(1 - 3 - 1.5, 1 - 4 - 2);
  }

  @Test
  void aResetGoesBackToTheInitialState() {
    Optimizer optimizer = builder(AdaGrad.defaults().withInitialAccumulator(2)).build();
    optimizer.step();
    optimizer.resetState(p);
    assertThat(optimizer.state(p, "sum")).containsExactly(2);
    optimizer.step();
    assertThat(optimizer.state(p, "sum")).containsExactly(11);
    assertThat(optimizer.state(q, "sum")).containsExactly(34);
    assertThat(optimizer.stepCount(p)).isEqualTo(1);
  }

  @Test
  void aScheduleMayNotSteerItsOptimizer() {
    for (Consumer<Optimizer> call :
        List.<Consumer<Optimizer>>of(
            Optimizer::restartSchedule,
            optimizer -> optimizer.setRateScale(2),
            optimizer -> optimizer.resetState(p),
            optimizer -> optimizer.step(List.of(p)))) {
      assertThatIllegalStateException().isThrownBy(calling(call)::step);
    }
    assertThat(weights).containsExactly(1, 1);
  }

  @Test
  void aScheduleMayReadWithinAStepOnSomeParameters() {
    Optimizer optimizer = calling(own -> assertThat(own.stepCount(p)).isZero());
    optimizer.step(List.of(q));
    optimizer.step(List.of(q));
    assertThat(weights).containsExactly(1, -7);
  }

  @Test
  void callsFromAnotherThreadWaitForTheStepUnderWay(@TempDir Path directory) {
    Path file = directory.resolve("weights.safetensors");
    List<Background<?>> waiting = new ArrayList<>();
    Consumer<Optimizer> startOthers =
        own -> {
          for (Callable<?> call :
              List.<Callable<?>>of(
                  Executors.callable(own::restartSchedule),
                  Executors.callable(() -> own.setRateScale(2)),
                  Executors.callable(() -> own.resetState(p)),
                  () -> own.gradientNorm(p),
                  () -> {
                    Weights.save(file, List.of(p));
                    return Weights.load(file, List.of(p));
                  })) {
            waiting.add(Background.start(call));
            assertThat(waiting.get(waiting.size() - 1).waits()).isTrue();
          }
        };
    calling(startOthers).step(List.of(p));
    waiting.forEach(Background::result);
    assertThat(weights).containsExactly(-2, 1);
  }

  @Test
  void aBackboneThatIsFrozenFromTheStartHoldsNoState(@TempDir Path directory) throws IOException {
    Path file = directory.resolve("run.safetensors");
    int length = 10_000_000;
    Parameter backbone = Parameter.of("backbone", new float[length], new float[length]);
    ThreadMXBean thread = (ThreadMXBean) ManagementFactory.getThreadMXBean();
    long before = thread.getCurrentThreadAllocatedBytes();

    Optimizer optimizer = builder(AdamW.defaults()).add(backbone).build();
    optimizer.freeze(backbone);
    optimizer.accumulate(1);
    optimizer.step();
    optimizer.save(file);
    Optimizer resumed = builder(AdamW.defaults()).add(backbone).build();
    resumed.load(file);
    resumed.accumulate(1);
    resumed.step();

    assertThat(thread.getCurrentThreadAllocatedBytes() - before)
        .as("less than one array of state")
        .isLessThan(4L * length);
    assertThat(Files.size(file)).isBetween(4L * length, 4L * length + 2000);
  }

  private Optimizer calling(Consumer<Optimizer> call) {
    AtomicReference<Optimizer> own = new AtomicReference<>();
    Schedule schedule =
        step -> {
          call.accept(own.get());
          return 1;
        };
    own.set(builder(Sgd.defaults()).learningRate(schedule).build());
    return own.get();
  }

  private Optimizer.Builder builder(Rule rule) {
    return Optimizer.builder(rule).learningRate(1).add(p, q);
  }
}
