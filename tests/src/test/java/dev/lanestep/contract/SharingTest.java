package dev.lanestep.contract;

import static dev.lanestep.contract.Layer.filled;
import static dev.lanestep.contract.Numbers.assertAll;
import static dev.lanestep.contract.Numbers.noise;
import static org.assertj.core.api.Assertions.assertThat;

import dev.lanestep.Operands;
import dev.lanestep.Optimizer;
import dev.lanestep.Sgd;
import dev.lanestep.Updater;
import java.util.ConcurrentModificationException;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/** Threads may share an updater; a row gradient refuses the second, and loses nothing. */
@Timeout(value = 300, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
class SharingTest {
  private static final int TENSORS = 8;

  @Test
  void aSharedUpdaterGivesTheBitsOfASequentialRun() {
    Setup.forEach(
        setup ->
            !setup.storage().isRows()
                && !setup.storage().isCompact()
                && !setup.spec().needsWholeTensors()
                && setup.spec().changed().isEmpty(),
        setup -> assertThat(run(setup, true)).isEqualTo(run(setup, false)));
  }

  /** Each tensor has its own rate and step count, and so its own coefficients. */
  private static double[][][] run(Setup setup, boolean parallel) {
    Updater updater = Updater.of(setup.spec().rule());
    IntStream tensors = IntStream.range(0, TENSORS);
    return (parallel ? tensors.parallel() : tensors)
        .mapToObj(
            t -> {
              Owned tensor = new Owned("t" + t, setup, noise(500 + t, t));
              tensor.gradient.write(noise(500 + t, 10 + t));
              Operands operands = tensor.operands();
              for (int step = 1; step <= 100; step++) {
                updater.apply(step + 7L * t, 1e-3 * (t + 1), operands);
              }
              return tensor.snapshot();
            })
        .toArray(double[][][]::new);
  }

  @ParameterizedTest
  @EnumSource(names = {"FLOAT_ROWS", "DOUBLE_ROWS"})
  void twoThreadsThatFillOneRowLoseNothing(Storage storage) {
    Layer layer = new Layer("w", storage, new double[1]);
    Runnable addOne = layer.adder(0, 1);
    List.of(
            Background.repeat(1_000_000, () -> untilAccepted(addOne)),
            Background.repeat(1_000_000, () -> untilAccepted(addOne)))
        .forEach(Background::result);
    layer.optimizer(Sgd.defaults(), 1).build().step();
    assertThat(layer.weights()).containsExactly(-2_000_000);
  }

  /** Whichever call is refused changes nothing, so each addition is stepped on exactly once. */
  @ParameterizedTest
  @CsvSource({"FLOAT_ROWS, false", "FLOAT_ROWS, true", "DOUBLE_ROWS, false", "DOUBLE_ROWS, true"})
  void rowsThatAreAddedBesideStepsCountOnce(Storage storage, boolean accumulates) {
    int additions = 5_000;
    Layer layer = new Layer("w", storage, new double[300]);
    Optimizer optimizer = layer.optimizer(Sgd.defaults(), 1).zeroGradients(true).build();
    Background<Integer> adder =
        Background.repeat(
            additions, () -> untilAccepted(() -> layer.addToGradient(filled(300, 1))));
    for (boolean last = false; !last; ) {
      last = adder.isDone();
      if (accumulates) {
        untilAccepted(() -> optimizer.accumulate(1));
      }
      untilAccepted(optimizer::step);
    }
    assertAll(layer.weights(), -adder.result(), 0);
  }

  @Test
  void rowsThatAreClearedBesideAdditionsStayWhole() {
    Layer layer = new Layer("w", Storage.FLOAT_ROWS, new double[300]);
    Optimizer optimizer = layer.optimizer(Sgd.defaults(), 1).build();
    Runnable addAndStep =
        () -> {
          untilAccepted(() -> layer.addToGradient(filled(300, 1)));
          untilAccepted(optimizer::step);
        };
    Background<Integer> trainer = Background.repeat(1_000, addAndStep);
    while (!trainer.isDone()) {
      untilAccepted(layer.rows()::clear);
    }
    assertThat(optimizer.stepCount()).isEqualTo((long) trainer.result());
    assertAll(layer.weights(), layer.weights()[0], 0);
  }

  @SuppressWarnings("ThreadPriorityCheck") // The other thread may be waiting for our core.
  private static void untilAccepted(Runnable call) {
    while (true) {
      try {
        call.run();
        return;
      } catch (ConcurrentModificationException refused) {
        Thread.yield();
      }
    }
  }
}
