package dev.lanestep.contract;

import static dev.lanestep.contract.Layer.LENGTH;
import static dev.lanestep.contract.Numbers.noise;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.lanestep.Optimizer;
import dev.lanestep.ParameterGroup;
import dev.lanestep.Schedule;
import dev.lanestep.Sgd;
import java.util.ArrayDeque;
import java.util.List;
import java.util.Queue;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** A step that fails for anything but a bad gradient keeps its gradients, and can be retried. */
class FailedStepTest {
  private static final Schedule THROWS =
      step -> {
        throw new UnsupportedOperationException("no rate");
      };
  private static final Schedule OVERFLOWS_THE_STACK =
      step -> {
        throw new StackOverflowError();
      };

  private final Queue<Schedule> failures = new ArrayDeque<>();
  private final Schedule unreliable = step -> failures.isEmpty() ? 1 : failures.remove().rate(step);

  @ParameterizedTest
  @EnumSource
  void aScheduleThatThrowsOnceLosesNoMicroBatch(Storage storage) {
    Layer layer = new Layer(storage, 0);
    Optimizer optimizer = layer.optimizer(Sgd.defaults(), 1).learningRate(unreliable).build();
    layer.fillGradient(1);
    optimizer.accumulate(1);
    failures.add(THROWS);
    assertThatThrownBy(optimizer::step).hasMessage("no rate");
    optimizer.step();
    assertThat(layer.weights()).containsOnly(-1);
  }

  @Test
  void aRunWithFailedStepsEqualsOneWithout() {
    List<Schedule> all = List.of(THROWS, OVERFLOWS_THE_STACK, step -> -1, step -> Double.NaN);
    Setup.forEach(setup -> assertThat(run(setup, all)).isEqualTo(run(setup, List.of())));
  }

  /** A direct step and an accumulated one, in which a group's schedule fails. */
  private double[] run(Setup setup, List<Schedule> mishaps) {
    Layer first = new Layer("first", setup.storage(), noise(LENGTH, 1));
    Layer last = new Layer("last", setup.storage(), noise(LENGTH, 2));
    Optimizer optimizer =
        setup
            .optimizer(first)
            .add(ParameterGroup.of(last.parameter).withLearningRate(unreliable))
            .zeroGradients(true)
            .build();
    for (int batch = 0; batch < 3; batch++) {
      first.setGradient(noise(LENGTH, 10 + batch));
      last.setGradient(noise(LENGTH, 20 + batch));
      if (batch > 0) {
        optimizer.accumulate(batch);
      }
      for (Schedule mishap : mishaps) {
        failures.add(mishap);
        assertThatThrownBy(optimizer::step)
            .isInstanceOfAny(
                UnsupportedOperationException.class,
                StackOverflowError.class,
                IllegalArgumentException.class);
      }
      if (batch != 1) {
        assertThat(optimizer.step().applied()).isTrue();
      }
    }
    return setup.snapshot(optimizer, first, last);
  }

  @ParameterizedTest
  @EnumSource
  void anInterruptStopsNoStepAndIsKept(Storage storage) {
    // Long enough to be shared between threads.
    Layer layer = new Layer("w", storage, new double[500_000], 100);
    Optimizer optimizer = layer.optimizer(Sgd.defaults(), 1).build();
    layer.fillGradient(1);
    Thread.currentThread().interrupt();
    try {
      optimizer.accumulate(1);
      optimizer.step();
    } finally {
      assertThat(Thread.interrupted()).isTrue();
    }
    Numbers.assertAll(layer.weights(), -1, 0);
  }
}
