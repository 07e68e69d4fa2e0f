package dev.lanestep.contract;

import static dev.lanestep.contract.Layer.LENGTH;
import static dev.lanestep.contract.Numbers.assertAll;
import static org.assertj.core.api.Assertions.assertThat;

import dev.lanestep.Lion;
import dev.lanestep.NonFinite;
import dev.lanestep.Optimizer;
import java.util.Arrays;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Signs at and beside zero, where the reference has to allow either. */
class LionTest {
  @ParameterizedTest
  @EnumSource
  void anyGradientButZeroMovesItsWeightByTheWholeRate(Storage storage) {
    double least = storage.type().minValue;
    double[] cases = {0.0, -0.0, least, -least, 3, -storage.type().max, Double.NaN};
    double[] gradient = new double[LENGTH];
    Arrays.setAll(gradient, i -> cases[i % cases.length]);
    Layer layer = new Layer(storage, 1);
    layer.setGradient(gradient);
    layer
        .optimizer(Lion.defaults().withBetas(0, 0.5), 0.25)
        .onNonFinite(NonFinite.UNCHECKED)
        .build()
        .step();
    assertThat(layer.weights())
        .isEqualTo(Arrays.stream(gradient).map(g -> 1 - 0.25 * Math.signum(g)).toArray());
  }

  @ParameterizedTest
  @EnumSource
  void theSignIsTakenBeforeTheMeanAdvancesAndDecayIsDecoupled(Storage storage) {
    Layer layer = new Layer(storage, 8);
    Lion rule = Lion.defaults().withBetas(0.5, 0.75).withWeightDecay(0.5);
    Optimizer optimizer = layer.optimizer(rule, 1).build();
    layer.fillGradient(16);
    optimizer.step();
    assertAll(layer.weights(), 3, 0);
    // The blend of the old mean, 4, with this is positive; that of the new mean would be negative.
    layer.fillGradient(-3);
    optimizer.step();
    assertAll(layer.weights(), 0.5, 0);
    assertAll(optimizer.state(layer.parameter, "exp_avg"), 2.25, 0);
  }
}
