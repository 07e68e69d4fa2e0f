package dev.lanestep.contract;

import static dev.lanestep.contract.AveragingTest.averaged;
import static dev.lanestep.contract.BuilderTest.refused;
import static dev.lanestep.contract.Numbers.noise;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.within;

import dev.lanestep.AveragedWeights;
import dev.lanestep.NonFinite;
import dev.lanestep.Optimizer;
import dev.lanestep.Parameter;
import dev.lanestep.ParameterGroup;
import dev.lanestep.ScheduleFreeAdamW;
import dev.lanestep.Sgd;
import dev.lanestep.Updater;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What sets this rule apart: a history of rates, and state that starts as the weights. */
class ScheduleFreeTest {
  private static final ScheduleFreeAdamW RULE = ScheduleFreeAdamW.defaults();

  @Test
  void theAverageIsAccurateWithABetaNearOne() {
    double beta1 = 0.9999;
    double[] weights = {0};
    Parameter w = Parameter.of("w", weights, new double[] {1});
    Optimizer optimizer =
        Optimizer.builder(ScheduleFreeAdamW.defaults().withBetas(beta1, 0.9))
            .learningRate(0.1)
            .add(w)
            .build();
    optimizer.step();
    double z = optimizer.state(w, "z")[0];
    weights[0] = 0;

    AveragedWeights averaged = optimizer.useAveragedWeights();
    assertThat(weights[0] / (-z * (1 - beta1) / beta1)).isCloseTo(1, within(1e-15));
    averaged.close();
  }

  @Test
  void theAverageKeepsATinyWeight() {
    float[] weights = {3e-34f};
    Optimizer optimizer =
        Optimizer.builder(ScheduleFreeAdamW.defaults())
            .learningRate(0.1)
            .add(Parameter.of("w", weights, new float[1]))
            .build();
    optimizer.step();

    AveragedWeights averaged = optimizer.useAveragedWeights();
    assertThat(weights).containsExactly(3e-34f);
    averaged.close();
  }

  @Test
  void aStepCountsAsTheSquareOfTheHighestRateSoFar() {
    double[] rates = {0, 1, 2, 0.5};
    Layer layer = new Layer(Storage.DOUBLE, 0);
    Optimizer optimizer =
        layer.optimizer(RULE.withEpsilon(1e-30), 0).learningRate(t -> rates[(int) t]).build();
    layer.fillGradient(-1);
    for (int step = 0; step < rates.length; step++) {
      optimizer.step();
    }
    double x = (1 * 1 + 4 * 3 + 4 * 3.5) / 9; // z has been 0, 1, 3 and 3.5.
    assertThat(averaged(optimizer, layer)).containsOnly(new double[] {x}, within(1e-12));
    assertThat(layer.weights()).containsOnly(new double[] {0.9 * x + 0.35}, within(1e-12));
  }

  @Test
  void parametersWithOneStepCountKeepTheirOwnHistories(@TempDir Path folder) throws IOException {
    List<Layer> layers =
        List.of(
            new Layer("a", Storage.FLOAT, noise(21, 1)),
            new Layer("b", Storage.FLOAT, noise(21, 1)));
    Optimizer.Builder both = layers.get(0).optimizer(RULE, 1).add(layers.get(1).parameter);
    Layer alone = new Layer("b", Storage.FLOAT, noise(21, 1));
    Optimizer expected = alone.optimizer(RULE, 1).build();
    Optimizer optimizer = both.build();
    for (int step = 0; step < 8; step++) {
      layers.forEach(layer -> layer.fillGradient(1));
      alone.fillGradient(1);
      optimizer.setRateScale(0.1 * (step + 1));
      expected.setRateScale(0.1 * (step + 1));
      List<Layer> used = step < 4 ? List.of(layers.get(step % 2)) : layers;
      optimizer.step(used.stream().map(layer -> layer.parameter).toList());
      expected.step(used.contains(layers.get(1)) ? List.of(alone.parameter) : List.of());
      if (step == 5) {
        optimizer.save(folder.resolve("run"));
        optimizer = both.build();
        optimizer.load(folder.resolve("run"));
      }
    }
    assertThat(layers.get(1).weights()).isEqualTo(alone.weights());
  }

  @Test
  void aFirstStepThatIsSkippedRemembersNeitherItsWeightsNorItsRate() {
    float[] weights = {5};
    float[] gradient = {Float.NaN};
    Optimizer optimizer =
        Optimizer.builder(RULE)
            .learningRate(1)
            .onNonFinite(NonFinite.SKIP)
            .add(Parameter.of("w", weights, gradient))
            .build();
    optimizer.step();
    weights[0] = 0;
    gradient[0] = -1;
    optimizer.setRateScale(0.1);
    optimizer.step();
    assertThat(weights[0]).isCloseTo(0.1f, within(1e-7f));
  }

  @Test
  void aMaskStaysAndOtherRulesKeepTheirWeights(@TempDir Path folder) throws IOException {
    Layer mask = new Layer(Storage.FLOAT, Double.NEGATIVE_INFINITY);
    Layer other = new Layer("other", Storage.FLOAT, noise(21, 1));
    Optimizer optimizer =
        mask.optimizer(RULE.withWeightDecay(0.1), 0.1)
            .add(ParameterGroup.of(other.parameter).withRule(Sgd.defaults()))
            .build();
    other.fillGradient(1);
    for (int step = 0; step < 3; step++) {
      optimizer.save(folder.resolve("run"));
      optimizer.step();
    }
    assertThat(mask.weights()).containsOnly(Double.NEGATIVE_INFINITY);
    assertThat(averaged(optimizer, mask)).containsOnly(Double.NEGATIVE_INFINITY);
    assertThat(averaged(optimizer, other)).isEqualTo(other.weights());
  }

  @Test
  void whatCannotWorkIsRefused() {
    refused(new Layer(Storage.FLOAT_ROWS, 0).optimizer(RULE, 1), "not some rows", "AdamW");
    refused(new Layer(Storage.FLOAT, 0).optimizer(RULE.withBetas(0, 0.9), 1), "beta1 must be");
    assertThatIllegalArgumentException()
        .isThrownBy(() -> Updater.of(RULE))
        .withMessageContaining("only an Optimizer can apply it");
  }
}
