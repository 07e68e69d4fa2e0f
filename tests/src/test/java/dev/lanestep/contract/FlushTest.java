package dev.lanestep.contract;

import static dev.lanestep.contract.Layer.LENGTH;
import static dev.lanestep.contract.Numbers.noise;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import dev.lanestep.Optimizer;
import dev.lanestep.Sgd;
import dev.lanestep.StepResult;
import java.io.IOException;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** A step with nothing accumulated is harmless, unless it would ignore new gradients. */
class FlushTest {
  /** Too many for a sample to cover. */
  private static final int LONG = 9000;

  @TempDir private Path directory;

  @Test
  void aFlushNeverStepsOnAStaleGradient() {
    Setup.forEach(
        setup -> {
          for (boolean zeroes : new boolean[] {false, true}) {
            Layer layer = new Layer(setup.storage(), 1);
            Optimizer optimizer = stepOnce(layer, setup.optimizer(layer).zeroGradients(zeroes));
            double[] before = setup.snapshot(optimizer, layer);
            assertFlushes(optimizer);
            assertThat(setup.snapshot(optimizer, layer)).isEqualTo(before);
          }
        });
  }

  @Test
  void newGradientsAreRefusedByTheSecondStepAndCanStillBeUsed() {
    Setup.forEach(
        setup -> {
          for (boolean zeroes : new boolean[] {false, true}) {
            Layer layer = new Layer(setup.storage(), 1);
            Optimizer optimizer = stepOnce(layer, setup.optimizer(layer).zeroGradients(zeroes));
            assertRefused(
                () -> {
                  for (int step = 0; step < 2; step++) {
                    layer.setGradient(noise(LENGTH, step));
                    assertThat(optimizer.step().applied()).isFalse();
                  }
                });
            assertRefused(optimizer::step);

            Layer right = new Layer(setup.storage(), 1);
            Optimizer intended = stepOnce(right, setup.optimizer(right));
            assertThat(setup.snapshot(optimizer, layer)).isEqualTo(setup.snapshot(intended, right));
            assertThat(layer.isGradientClear()).isFalse();
            optimizer.accumulate(1);
            assertThat(optimizer.step().applied()).isTrue();
          }
        });
  }

  @ParameterizedTest
  @EnumSource
  void oneNewElementIsNoticedAfterAFlushOrAmidClearedGradients(Storage storage) {
    for (int index : new int[] {0, 1, 4107, 4108, 6001, LONG - 1}) {
      for (boolean zeroes : new boolean[] {false, true}) {
        Layer layer = new Layer("w", storage, new double[LONG]);
        Optimizer optimizer = stepOnce(layer, sgd(layer).zeroGradients(zeroes));
        if (!zeroes) {
          assertFlushes(optimizer);
        }
        double[] gradient = Layer.filled(LONG, zeroes ? 0 : 1);
        gradient[index] = Math.nextUp(1f);
        layer.setGradient(gradient);
        assertRefused(optimizer::step);
      }
    }
  }

  @ParameterizedTest
  @EnumSource
  void gradientsThatTheTrainerClearsOrDiscardsAreNotNew(Storage storage) {
    Layer layer = new Layer(storage, 0);
    Optimizer optimizer = stepOnce(layer, sgd(layer));
    assertFlushes(optimizer);
    layer.fillGradient(0);
    assertFlushes(optimizer);
    layer.fillGradient(-0.0);
    assertFlushes(optimizer);
    layer.fillGradient(Double.NaN);
    optimizer.accumulate(0);
    assertFlushes(optimizer);
    assertThat(layer.weights()).containsOnly(-1);
  }

  @ParameterizedTest
  @EnumSource
  void theGradientOfAFrozenParameterIsNotLookedAt(Storage storage) {
    Layer layer = new Layer(storage, 0);
    Layer frozen = new Layer("frozen", storage, new double[LENGTH]);
    Optimizer optimizer = stepOnce(layer, sgd(layer).add(frozen.parameter));
    optimizer.freeze(frozen.parameter);
    assertFlushes(optimizer);
    frozen.fillGradient(2);
    assertFlushes(optimizer);
    optimizer.unfreeze(frozen.parameter);
    assertFlushes(optimizer);
    frozen.fillGradient(3);
    assertRefused(optimizer::step);
  }

  @ParameterizedTest
  @EnumSource
  void aLoadedRunMayFlushButNotTrainWithoutAccumulating(Storage storage) throws IOException {
    Path file = directory.resolve("run");
    Layer saved = new Layer(storage, 0);
    stepOnce(saved, sgd(saved)).save(file);
    for (double leftOver : new double[] {0, 5}) {
      Layer layer = new Layer(storage, 0);
      layer.fillGradient(leftOver);
      Optimizer optimizer = sgd(layer).build();
      optimizer.load(file);
      assertFlushes(optimizer);
      layer.fillGradient(2);
      assertRefused(optimizer::step);
      assertThat(layer.weights()).containsOnly(-1);
    }
  }

  @ParameterizedTest
  @EnumSource
  void freezingBeforeOrAfterTheWriteHidesNoNewGradient(Storage storage) {
    for (boolean zeroes : new boolean[] {false, true}) {
      for (boolean writesFirst : new boolean[] {false, true}) {
        Layer layer = new Layer(storage, 0);
        Layer other = new Layer("other", storage, new double[LENGTH]);
        Optimizer optimizer =
            stepOnce(layer, sgd(layer).add(other.parameter).zeroGradients(zeroes));
        if (writesFirst) {
          layer.fillGradient(2);
        }
        optimizer.freeze(other.parameter);
        layer.fillGradient(2);
        assertRefused(optimizer::step);
        optimizer.unfreeze(other.parameter);
        assertRefused(optimizer::step);
      }
    }
  }

  private static Optimizer.Builder sgd(Layer layer) {
    return layer.optimizer(Sgd.defaults(), 1);
  }

  private static Optimizer stepOnce(Layer layer, Optimizer.Builder builder) {
    Optimizer optimizer = builder.build();
    layer.fillGradient(1);
    optimizer.accumulate(1);
    assertThat(optimizer.step().applied()).isTrue();
    return optimizer;
  }

  private static void assertFlushes(Optimizer optimizer) {
    for (int flush = 0; flush < 3; flush++) {
      assertThat(optimizer.step()).isEqualTo(new StepResult(false, Double.NaN, Double.NaN));
    }
    assertThat(optimizer.stepCount()).isOne();
  }

  private static void assertRefused(Runnable steps) {
    assertThatIllegalStateException().isThrownBy(steps::run).withMessageContaining("accumulate(1)");
  }
}
