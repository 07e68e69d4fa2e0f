package dev.lanestep.contract;

import static dev.lanestep.contract.BuilderTest.refused;
import static dev.lanestep.contract.Numbers.assertAll;
import static dev.lanestep.contract.Numbers.assertClose;
import static org.assertj.core.api.Assertions.assertThat;

import dev.lanestep.Adam;
import dev.lanestep.NaturalGradient;
import dev.lanestep.NonFinite;
import dev.lanestep.Optimizer;
import dev.lanestep.ParameterGroup;
import dev.lanestep.Sgd;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class ClipValueTest {
  @ParameterizedTest
  @EnumSource
  void itComesAfterTheMeanAndTheNormAndBeforeDecay(Storage storage) {
    Layer layer = new Layer("w", storage, new double[] {10, 10});
    Optimizer optimizer =
        layer.optimizer(Sgd.defaults().withWeightDecay(0.5), 1).clipNorm(5).clipValue(3.5).build();
    layer.setGradient(new double[] {32, -16});
    optimizer.accumulate(1);
    layer.setGradient(new double[] {-20, 0});
    optimizer.accumulate(1);
    // The mean is (6, -8), which the norm brings to (3, -4).
    assertThat(optimizer.step().gradientNorm()).isEqualTo(10);
    assertClose(layer.weights(), new double[] {10 - 3 - 5, 10 + 3.5 - 5}, 0);
  }

  @ParameterizedTest
  @EnumSource
  void itTamesAnyFiniteGradientButNoOther(Storage storage) {
    Layer layer = new Layer(storage, 1);
    Optimizer optimizer =
        layer.optimizer(Adam.defaults(), 0.1).clipValue(1).onNonFinite(NonFinite.SKIP).build();
    for (double bad : new double[] {Double.NaN, Double.NEGATIVE_INFINITY}) {
      layer.fillGradient(bad);
      assertThat(optimizer.step().applied()).isFalse();
    }
    layer.fillGradient(storage.either(Float.MAX_VALUE, 1e307));
    assertThat(optimizer.step().applied()).isTrue();
    assertAll(layer.weights(), 0.9);
  }

  @Test
  void aClipAboveTheRulesLimitDoesNotLiftIt() {
    Layer layer = new Layer(Storage.FLOAT, 1);
    layer.fillGradient(1e30);
    Optimizer.Builder builder = layer.optimizer(Adam.defaults(), 0.1).onNonFinite(NonFinite.SKIP);
    assertThat(builder.clipValue(1e20).build().step().applied()).isFalse();
  }

  @Test
  void itMustBeAboveZeroAndDoesNotGoWithTheNaturalGradient() {
    Layer layer = new Layer(Storage.FLOAT, 1);
    for (double bad : new double[] {0, -1, Double.NaN}) {
      refused(layer.optimizer(Sgd.defaults(), 1).clipValue(bad), "clipValue must be above 0");
    }
    refused(layer.optimizer(NaturalGradient.defaults(), 1).clipValue(1), "not clipValue");
    ParameterGroup natural =
        ParameterGroup.of(new Layer("other", Storage.FLOAT, new double[1]).parameter)
            .withRule(NaturalGradient.defaults());
    refused(layer.optimizer(Sgd.defaults(), 1).add(natural).clipValue(1), "not clipValue");
  }
}
