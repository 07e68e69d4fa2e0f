package dev.lanestep.contract;

import static dev.lanestep.contract.Numbers.noise;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.within;

import dev.lanestep.Adafactor;
import dev.lanestep.Lamb;
import dev.lanestep.Optimizer;
import dev.lanestep.Rule;
import dev.lanestep.Updater;
import dev.lanestep.reference.Algorithm;
import dev.lanestep.reference.RuleSpec;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/** Lamb and Adafactor at sizes that the fuzzer does not reach, and at the ends of their ranges. */
class WholeTensorsTest {
  private static Layer layer(String name, Storage storage, double[] weights, int... shape) {
    return new Layer(name, storage, weights, 1, shape);
  }

  private static int length(int[] shape) {
    return Arrays.stream(shape).reduce(1, (a, b) -> a * b);
  }

  /** Bands, pieces of rows, stacks of small and of large matrices, and a long vector. */
  @ParameterizedTest
  @CsvSource({"300 401", "35 4200", "9000 2", "40 50 3 3", "3 200 345", "9001"})
  void adafactorFollowsItsFormulaHoweverATensorIsCut(String sizes) {
    int[] shape = Arrays.stream(sizes.split(" ")).mapToInt(Integer::parseInt).toArray();
    int length = length(shape);
    int width = shape.length < 2 ? 1 : shape[shape.length - 1];
    int height = shape.length < 2 ? 1 : shape[shape.length - 2];
    double[] p = noise(length, 1);
    double[] g = noise(length, 2);
    Layer layer = layer("w", Storage.DOUBLE, p, shape);
    layer.setGradient(g);
    layer.optimizer(Adafactor.defaults(), 0.1).build().step();

    double[] rows = new double[length / width];
    double[] columns = new double[length / height];
    double[] totals = new double[rows.length / height];
    for (int i = 0; i < length; i++) {
      rows[i / width] += g[i] * g[i];
      columns[i / width / height * width + i % width] += g[i] * g[i];
      totals[i / width / height] += g[i] * g[i];
    }
    double[] u = new double[length];
    for (int i = 0; i < length; i++) {
      int k = i / width / height;
      u[i] = g[i] / Math.sqrt(rows[i / width] * columns[k * width + i % width] / totals[k]);
    }
    assertMoved(layer, p, u, 0.1 * rms(p) / Math.max(1, rms(u)), 1e-12);
  }

  /** The longer tensor is past those whose directions are kept. */
  @ParameterizedTest
  @CsvSource({"DOUBLE, 9001, 1e-12", "DOUBLE, 270001, 1e-12", "BFLOAT16_VIEW, 270001, 1e-3"})
  void lambMovesByTheRateTimesTheNorm(Storage storage, int length, double tolerance) {
    Layer layer = layer("w", storage, noise(length, 1), length);
    layer.setGradient(noise(length, 2));
    double[] p = layer.weights();
    double[] g = layer.gradient();
    layer.optimizer(Lamb.defaults().withEpsilon(0.5).withWeightDecay(0.3), 0.01).build().step();
    double[] u = new double[length];
    Arrays.setAll(u, i -> g[i] / (Math.abs(g[i]) + 0.5) + 0.3 * p[i]);
    assertMoved(layer, p, u, 0.01 * rms(p) / rms(u), tolerance);
  }

  @ParameterizedTest
  @EnumSource(names = {"LAMB", "ADAFACTOR"})
  void threadsShareLargeTensorsAndSmallOnesWithTheBitsOfOne(Algorithm algorithm) {
    RuleSpec rule = algorithm.specs().get(1);
    double[] alone = runMixedModel(new Setup(rule, Storage.FLOAT), 1);
    assertThat(Arrays.mismatch(runMixedModel(new Setup(rule, Storage.FLOAT), 4), alone))
        .isEqualTo(-1);
  }

  private static double[] runMixedModel(Setup setup, int threads) {
    List<int[]> shapes = new ArrayList<>(List.of(new int[] {700, 401}, new int[] {30_000, 3, 3}));
    IntStream.range(1, 200)
        .forEach(i -> shapes.add(i % 3 == 0 ? new int[] {9 * i} : new int[] {i, 17}));
    Layer[] layers = new Layer[shapes.size()];
    Arrays.setAll(
        layers,
        i -> layer("w" + i, setup.storage(), noise(length(shapes.get(i)), i), shapes.get(i)));
    Optimizer.Builder builder = setup.optimizer(layers[0]).threads(threads).zeroGradients(true);
    Arrays.stream(layers).skip(1).forEach(layer -> builder.add(layer.parameter));
    Optimizer optimizer = builder.build();
    for (int step = 0; step < 3; step++) {
      for (int i = 0; i < layers.length; i++) {
        layers[i].setGradient(noise(length(shapes.get(i)), 1000L * step - i));
      }
      optimizer.step();
      assertThat(layers).allMatch(Layer::isGradientClear);
    }
    return setup.snapshot(optimizer, layers);
  }

  @Test
  void adafactorKeepsRowsAndColumnsOfAMatrixAndAllOfAVector() {
    Layer stack = layer("stack", Storage.BFLOAT16, new double[70], 2, 5, 7);
    Layer vector = layer("vector", Storage.BFLOAT16, new double[70], 70);
    Optimizer optimizer = stack.optimizer(Adafactor.defaults(), 0.1).add(vector.parameter).build();
    optimizer.step();
    List<String> names = List.of("row_var", "col_var", "variance");
    assertThat(names)
        .map(name -> optimizer.state(stack.parameter, name).length)
        .containsExactly(10, 14, 0);
    assertThat(names)
        .map(name -> optimizer.state(vector.parameter, name).length)
        .containsExactly(0, 0, 70);
  }

  /** Neither the norms nor their ratio fit a float, but the step does. */
  @ParameterizedTest
  @CsvSource({"1e30, 1e-30", "1e-30, 1e17"})
  void lambsStepIsRelativeAtAnyScale(double weight, double gradient) {
    Layer layer = new Layer(Storage.FLOAT, weight);
    layer.fillGradient(gradient);
    layer.optimizer(Lamb.defaults(), 0.25).build().step();
    Numbers.assertAll(layer.weights(), 0.75 * weight);
  }

  @ParameterizedTest
  @EnumSource(names = {"LAMB", "ADAFACTOR"})
  void aMaskSpoilsNoOtherWeight(Algorithm algorithm) {
    Layer layer = layer("w", Storage.FLOAT, new double[] {Double.NEGATIVE_INFINITY, 1, 1, 1}, 2, 2);
    layer.fillGradient(1);
    layer.optimizer(algorithm.libraryDefaults(), 0.1).build().step();
    assertThat(layer.weights()[0]).isEqualTo(Double.NEGATIVE_INFINITY);
    assertThat(layer.weights()[3]).isStrictlyBetween(0.5, 1.0);
  }

  /** Their steps grow with the weights, so a modest rate and gradient can overflow those. */
  @ParameterizedTest
  @EnumSource(names = {"LAMB", "ADAFACTOR"})
  void anOverflowIsNotTakenForAMask(Algorithm algorithm, @TempDir Path directory)
      throws IOException {
    Layer layer = new Layer(Storage.FLOAT, -3e38);
    layer.fillGradient(1);
    Optimizer optimizer = layer.optimizer(algorithm.libraryDefaults(), 0.5).build();
    optimizer.save(directory.resolve("run"));
    optimizer.step();
    assertThatIOException()
        .isThrownBy(() -> optimizer.save(directory.resolve("run")))
        .withMessageContaining("diverged");
  }

  @ParameterizedTest
  @EnumSource(names = {"LAMB", "ADAFACTOR"})
  void whatHasNoWholeTensorIsRefused(Algorithm algorithm) {
    Rule rule = algorithm.libraryDefaults();
    assertThatIllegalArgumentException()
        .isThrownBy(() -> new Layer(Storage.FLOAT_ROWS, 1).optimizer(rule, 1).build())
        .withMessageContainingAll("needs all of the gradient of parameter \"w\"", "AdamW");
    assertThatIllegalArgumentException()
        .isThrownBy(() -> Updater.of(rule))
        .withMessageContaining("only an Optimizer");
  }

  private static void assertMoved(
      Layer layer, double[] p, double[] u, double size, double tolerance) {
    double[] after = layer.weights();
    double[] errors = new double[p.length];
    Arrays.setAll(errors, i -> Math.abs(p[i] - size * u[i] - after[i]));
    assertThat(Arrays.stream(errors).max().orElseThrow()).isCloseTo(0, within(tolerance));
  }

  private static double rms(double[] values) {
    return Math.sqrt(Arrays.stream(values).map(x -> x * x).average().orElseThrow());
  }
}
