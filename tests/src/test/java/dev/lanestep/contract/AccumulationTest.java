package dev.lanestep.contract;

import static dev.lanestep.contract.Layer.LENGTH;
import static dev.lanestep.contract.Numbers.assertAll;
import static dev.lanestep.contract.Numbers.assertClose;
import static dev.lanestep.contract.Numbers.noise;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.withinPercentage;

import dev.lanestep.NonFinite;
import dev.lanestep.Optimizer;
import dev.lanestep.Sgd;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class AccumulationTest {
  @Test
  void unequalMicroBatchesAreNotAMeanOfMeans() {
    Setup.forEach(
        setup -> {
          Layer direct = new Layer(setup.storage(), 0);
          direct.fillGradient(1);
          direct.optimizer(setup.spec().rule(), 1).build().step();
          for (double unit : new double[] {1, 0x1p-1070, 0x1p1022}) {
            Layer layer = new Layer(setup.storage(), 0);
            Optimizer optimizer = layer.optimizer(setup.spec().rule(), 1).build();
            accumulate(optimizer, layer, 4, unit);
            accumulate(optimizer, layer, 0, 3 * unit);
            optimizer.step();
            assertClose(layer.weights(), direct.weights(), 1e-5);
            if (setup.spec().rule().equals(Sgd.defaults())) {
              assertAll(layer.weights(), -1);
            }
          }
        });
  }

  @ParameterizedTest
  @EnumSource
  void finiteMicroBatchesDoNotOverflow(Storage storage) {
    // The norm of their mean is finite; that of their sum would not be.
    double huge = storage.either(0.9 * Float.MAX_VALUE, 0.9 * Double.MAX_VALUE);
    for (NonFinite policy : NonFinite.values()) {
      for (int count : new int[] {2, 3, 100}) {
        Layer layer = new Layer("w", storage, new double[1]);
        Optimizer optimizer = layer.optimizer(Sgd.defaults(), 0.5).onNonFinite(policy).build();
        for (int batch = 0; batch < count; batch++) {
          accumulate(optimizer, layer, huge, 1 + batch % 3);
        }
        assertThat(optimizer.step().applied()).isTrue();
        assertAll(layer.weights(), -0.5 * huge);
      }
    }
  }

  @Test
  void hugeMicroBatchesAreClippedAsTheirMeanIs() {
    Setup.forEach(
        setup -> {
          double[] gradient = noise(LENGTH, 1);
          gradient[17] = setup.storage().either(0x1p127, 0x1p1023);
          Layer direct = new Layer(setup.storage(), 0);
          direct.setGradient(gradient);
          setup.optimizer(direct).clipNorm(1).build().step();
          Layer layer = new Layer(setup.storage(), 0);
          Optimizer optimizer = setup.optimizer(layer).clipNorm(1).build();
          layer.setGradient(gradient);
          for (int batch = 0; batch < 4; batch++) {
            optimizer.accumulate(1);
          }
          optimizer.step();
          assertThat(layer.weights()[17]).isCloseTo(direct.weights()[17], withinPercentage(1e-3));
        });
  }

  /** The norm rides along with the micro-batch that is guessed to be the last. */
  @ParameterizedTest
  @EnumSource
  void theNormIsRightHoweverTheNumberOfMicroBatchesChanges(Storage storage) {
    Layer layer = new Layer(storage, 0);
    Optimizer optimizer = layer.optimizer(Sgd.defaults(), 1).build();
    double moved = 0;
    int gradient = 0;
    for (int count : new int[] {2, 2, 3, 1, 1, 4, 2}) {
      double sum = 0;
      double total = 0;
      for (int i = 0; i < count; i++) {
        double weight = 1 + (i + 1) % 3;
        accumulate(optimizer, layer, ++gradient, weight);
        sum += weight * gradient;
        total += weight;
      }
      layer.fillGradient(Double.NaN); // A step must not look at what was not accumulated.
      assertThat(optimizer.step().gradientNorm())
          .isCloseTo(sum / total * Math.sqrt(LENGTH), withinPercentage(1e-4));
      moved += sum / total;
      assertAll(layer.weights(), -moved);
    }
  }

  @ParameterizedTest
  @EnumSource
  void clippingSeesTheMeanAndNeedsNoChecks(Storage storage) {
    Layer layer = new Layer(storage, 0);
    Optimizer optimizer =
        layer
            .optimizer(Sgd.defaults(), 1)
            .clipNorm(Math.sqrt(LENGTH))
            .onNonFinite(NonFinite.UNCHECKED)
            .build();
    for (double mean : new double[] {0.75, 3}) {
      accumulate(optimizer, layer, mean, 1);
      accumulate(optimizer, layer, mean, 1);
      optimizer.step();
    }
    assertAll(layer.weights(), -1.75);
  }

  @ParameterizedTest
  @EnumSource
  void anEmptyMicroBatchIsIgnoredButStillCleared(Storage storage) {
    Layer layer = new Layer(storage, 0);
    Optimizer optimizer = layer.optimizer(Sgd.defaults(), 1).zeroGradients(true).build();
    accumulate(optimizer, layer, Double.NaN, 0);
    assertThat(layer.isGradientClear()).isTrue();
    assertThat(optimizer.step().applied()).isFalse();
    accumulate(optimizer, layer, 2, 5);
    assertThat(layer.isGradientClear()).isTrue();
    accumulate(optimizer, layer, Double.NaN, 0);
    optimizer.step();
    assertThat(layer.weights()).containsOnly(-2);
  }

  @ParameterizedTest
  @EnumSource
  void aBadWeightIsRefusedWithNothingLost(Storage storage) {
    Layer layer = new Layer(storage, 0);
    Optimizer optimizer = layer.optimizer(Sgd.defaults(), 1).zeroGradients(true).build();
    accumulate(optimizer, layer, 2, 1);
    layer.fillGradient(4);
    for (double weight : new double[] {-1, Double.NaN, Double.POSITIVE_INFINITY}) {
      assertThatIllegalArgumentException()
          .isThrownBy(() -> optimizer.accumulate(weight))
          .withMessage("accumulate: the weight must be finite and not negative, but is " + weight);
    }
    optimizer.accumulate(1);
    optimizer.step();
    assertThat(layer.weights()).containsOnly(-3);
  }

  @Test
  void gradientsAreLeftAsTheyWereUnlessTheyAreZeroed() {
    Setup.forEach(
        setup -> {
          for (boolean zeroes : new boolean[] {false, true}) {
            Layer layer = new Layer(setup.storage(), 1);
            // So hard a clip is not folded into the scalars; it scales a copy of the gradient.
            Optimizer optimizer =
                setup.optimizer(layer).clipNorm(1e-12).zeroGradients(zeroes).build();
            Runnable[] calls = {
              optimizer::step, () -> optimizer.accumulate(1), () -> optimizer.accumulate(2)
            };
            for (Runnable call : calls) {
              layer.setGradient(noise(LENGTH, 1));
              call.run();
              assertThat(layer.isGradientClear()).isEqualTo(zeroes);
              if (!zeroes && !setup.storage().isRows()) {
                assertThat(layer.gradient()).isEqualTo(noise(LENGTH, 1));
              }
            }
          }
        });
  }

  @ParameterizedTest
  @EnumSource
  void everyChunkOfAGradientIsZeroed(Storage storage) {
    Layer layer = new Layer("w", storage, new double[9000]);
    Optimizer optimizer = layer.optimizer(Sgd.defaults(), 1).zeroGradients(true).build();
    Runnable[] calls = {
      optimizer::step, () -> optimizer.accumulate(0), () -> optimizer.accumulate(1)
    };
    for (Runnable call : calls) {
      layer.fillGradient(1);
      call.run();
      assertThat(layer.isGradientClear()).isTrue();
    }
    optimizer.step();
    assertAll(layer.weights(), -2);
  }

  private static void accumulate(Optimizer optimizer, Layer layer, double gradient, double weight) {
    layer.fillGradient(gradient);
    optimizer.accumulate(weight);
  }
}
