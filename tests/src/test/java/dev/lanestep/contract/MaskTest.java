package dev.lanestep.contract;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lanestep.Adafactor;
import dev.lanestep.AdamW;
import dev.lanestep.Lamb;
import dev.lanestep.Lion;
import dev.lanestep.Muon;
import dev.lanestep.NAdam;
import dev.lanestep.Optimizer;
import dev.lanestep.RAdam;
import dev.lanestep.Rule;
import dev.lanestep.ScheduleFreeAdamW;
import java.util.Arrays;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Decoupled decay leaves a weight of minus infinity as it is, and the others finite. */
class MaskTest {
  @ParameterizedTest
  @ValueSource(doubles = {0.01, 10})
  void everyRuleWithDecoupledDecayKeepsAMask(double decay) {
    for (Rule rule :
        List.of(
            AdamW.defaults().withWeightDecay(decay),
            NAdam.defaults().withDecoupledWeightDecay(true).withWeightDecay(decay),
            RAdam.defaults().withDecoupledWeightDecay(true).withWeightDecay(decay),
            Lion.defaults().withWeightDecay(decay),
            Lamb.defaults().withWeightDecay(decay),
            Adafactor.defaults().withWeightDecay(decay),
            Muon.defaults().withWeightDecay(decay),
            ScheduleFreeAdamW.defaults().withWeightDecay(decay))) {
      for (Storage storage : List.of(Storage.FLOAT, Storage.DOUBLE_SLICE, Storage.INT8)) {
        assertKeepsAMask(rule, storage, 36);
      }
    }
  }

  @Test
  void soDoesLambWhereItWorksItsDirectionsOutTwice() {
    assertKeepsAMask(Lamb.defaults().withWeightDecay(0.01), Storage.FLOAT, (1 << 18) + 4);
  }

  private static void assertKeepsAMask(Rule rule, Storage storage, int length) {
    double[] initial = Layer.filled(length, 1);
    initial[0] = Double.NEGATIVE_INFINITY;
    Layer layer = new Layer("w", storage, initial, 4);
    double[] gradient = Layer.filled(length, 1);
    gradient[0] = 0;
    layer.setGradient(gradient);
    Optimizer optimizer = layer.optimizer(rule, 0.01).averageWeights(0.9).build();
    optimizer.step();
    optimizer.step();
    for (double[] weights : List.of(layer.weights(), AveragingTest.averaged(optimizer, layer))) {
      assertThat(weights[0]).as("%s in %s", rule, storage).isEqualTo(Double.NEGATIVE_INFINITY);
      assertThat(Arrays.stream(weights).skip(1).allMatch(weight -> weight > 0.5 && weight < 1))
          .as("the other weights of %s in %s", rule, storage)
          .isTrue();
    }
  }
}
