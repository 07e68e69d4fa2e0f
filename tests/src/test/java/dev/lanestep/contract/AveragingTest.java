package dev.lanestep.contract;

import static dev.lanestep.contract.BuilderTest.refused;
import static dev.lanestep.contract.Numbers.noise;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import dev.lanestep.AdamW;
import dev.lanestep.NonFinite;
import dev.lanestep.Optimizer;
import dev.lanestep.Parameter;
import dev.lanestep.ScheduleFreeAdamW;
import dev.lanestep.Sgd;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** What the average of the weights is, and how it gets through a checkpoint. */
class AveragingTest {
  private static final double DECAY = 0.75;

  @TempDir Path folder;

  @SuppressWarnings("try") // Holding it is its use.
  static double[] averaged(Optimizer optimizer, Layer layer) {
    try (var averaged = optimizer.useAveragedWeights()) {
      return layer.weights();
    }
  }

  /** Takes in the weights as the manual says, which is after every step and for all of them. */
  private static double[] follow(double[] average, Layer layer) {
    double[] next = layer.weights();
    Arrays.setAll(
        next, i -> average == null ? next[i] : DECAY * average[i] + (1 - DECAY) * next[i]);
    return next;
  }

  @Test
  void everyRuleIsAveragedAndTrainsAsItWouldWithout() {
    Setup.forEach(
        setup -> {
          Layer layer = new Layer("w", setup.storage(), noise(Layer.LENGTH, 1));
          Layer twin = new Layer("w", setup.storage(), noise(Layer.LENGTH, 1));
          Optimizer optimizer = setup.optimizer(layer).averageWeights(DECAY).build();
          Optimizer plain = setup.optimizer(twin).build();
          double[] expected = null;
          for (int step = 0; step < 4; step++) {
            layer.setGradient(noise(Layer.LENGTH, 2 + step));
            twin.setGradient(noise(Layer.LENGTH, 2 + step));
            optimizer.step();
            plain.step();
            expected = follow(expected, layer);
            double tolerance = step == 0 ? 0 : setup.storage().either(2e-6, 4e-15);
            assertThat(averaged(optimizer, layer)).containsExactly(expected, within(tolerance));
            assertThat(setup.snapshot(optimizer, layer)).isEqualTo(setup.snapshot(plain, twin));
          }
        });
  }

  @Test
  void manyChunksAreAveragedAlikeOnAnyNumberOfThreads() {
    int length = 60_003;
    double[][] results = new double[2][];
    for (int threads = 1; threads <= 2; threads++) {
      Layer layer = new Layer("w", Storage.FLOAT_SLICE, noise(length, 1));
      Layer other = new Layer("other", Storage.FLOAT, noise(3, 1));
      Optimizer optimizer =
          layer
              .optimizer(AdamW.defaults(), 0.1)
              .add(other.parameter)
              .threads(threads)
              .averageWeights(DECAY)
              .build();
      double[] expected = null;
      for (int step = 0; step < 5; step++) {
        layer.setGradient(noise(length, 2 + step));
        optimizer.step(List.of(step == 2 ? other.parameter : layer.parameter));
        expected = follow(expected, layer);
      }
      results[threads - 1] = averaged(optimizer, layer);
      assertThat(results[threads - 1]).containsExactly(expected, within(2e-6));
    }
    assertThat(results[0]).isEqualTo(results[1]);
  }

  /** A table with rare rows, a layer that is seldom used, and one that is frozen now and then. */
  private static final class Run {
    final Layer table = new Layer("table", Storage.FLOAT_ROWS, noise(21, 1));
    final Layer seldom = new Layer("seldom", Storage.DOUBLE, noise(21, 2));
    final Layer late = new Layer("late", Storage.FLOAT_DIRECT, noise(21, 3));
    final List<Layer> layers = List.of(table, seldom, late);
    final Optimizer optimizer;

    /** With a negative decay, it does not average. */
    Run(double decay) {
      Optimizer.Builder builder =
          table.optimizer(AdamW.defaults(), 0.1).add(seldom.parameter, late.parameter);
      optimizer = (decay < 0 ? builder : builder.averageWeights(decay)).zeroGradients(true).build();
    }

    Run steps(int from, int to) {
      for (int step = from; step < to; step++) {
        table.addRows(new int[] {step * step % 7}, noise(3, step));
        seldom.setGradient(noise(21, step));
        late.setGradient(noise(21, step));
        if (step % 8 < 4) {
          optimizer.freeze(late.parameter);
        } else {
          optimizer.unfreeze(late.parameter);
        }
        optimizer.step(
            List.of(table.parameter, late.parameter, (step % 5 == 1 ? seldom : late).parameter));
      }
      return this;
    }

    double[][] averages() {
      return layers.stream().map(layer -> averaged(optimizer, layer)).toArray(double[][]::new);
    }

    double[][] weights() {
      return layers.stream().map(Layer::weights).toArray(double[][]::new);
    }
  }

  @Test
  void whatAStepLeavesOutIsAveragedAllTheSame() {
    Run run = new Run(DECAY);
    double[][] expected = new double[3][];
    for (int step = 0; step < 20; step++) {
      double[][] averages = run.steps(step, step + 1).averages();
      for (int i = 0; i < expected.length; i++) {
        expected[i] = follow(expected[i], run.layers.get(i));
        assertThat(averages[i]).containsExactly(expected[i], within(2e-6));
      }
    }
    assertThat(run.averages()).isDeepEqualTo(new Run(DECAY).steps(0, 20).averages());
  }

  @Test
  void aRunResumesWithTheSameBits() throws IOException {
    for (int stop : new int[] {0, 1, 3, 10}) {
      Path file = save(new Run(DECAY).steps(0, stop));
      for (Run resumed : List.of(new Run(DECAY), new Run(DECAY).steps(0, 7))) {
        assertThat(resumed.optimizer.load(file).changes()).noneMatch(s -> s.contains("averag"));
        assertThat(resumed.steps(stop, 20).averages())
            .isDeepEqualTo(new Run(DECAY).steps(0, 20).averages());
      }
    }
  }

  @Test
  void aLoadSaysSoIfAveragingIsSwitchedOnOrOffOrHasAnotherDecay() throws IOException {
    Run saved = new Run(DECAY).steps(0, 7);
    Run off = new Run(-1);
    assertThat(off.optimizer.load(save(saved)).changes())
        .anyMatch(change -> change.contains("averaged weights are dropped"));
    assertThat(off.weights()).isDeepEqualTo(saved.weights());

    Run slower = new Run(0.9);
    assertThat(slower.optimizer.load(save(saved)).changes())
        .contains("averageWeights is 0.75 in the file, but 0.9 here");
    assertThat(slower.averages()[2]).isEqualTo(saved.averages()[2]);

    Run on = new Run(DECAY).steps(0, 3);
    assertThat(on.optimizer.load(save(off)).changes())
        .anyMatch(change -> change.contains("the average starts from its weights"));
    assertThat(on.averages()).isDeepEqualTo(saved.weights());
    assertThat(on.steps(7, 8).averages()[2])
        .containsExactly(follow(saved.late.weights(), on.late), within(1e-6));
  }

  @Test
  void aDenseParameterResumesAsATableAndATableAsADenseOne() throws IOException {
    Path file = folder.resolve("run");
    Layer dense = new Layer("w", Storage.FLOAT, noise(21, 1));
    Layer table = new Layer("w", Storage.FLOAT_ROWS, new double[21]);
    Optimizer ofDense = dense.optimizer(AdamW.defaults(), 0.1).averageWeights(DECAY).build();
    Optimizer ofTable = table.optimizer(AdamW.defaults(), 0.1).averageWeights(DECAY).build();
    dense.setGradient(noise(21, 2));
    ofDense.step();
    ofDense.step();
    ofDense.step(List.of());
    ofDense.save(file);
    assertThat(ofTable.load(file).changes()).isEmpty();
    assertThat(table.weights()).isEqualTo(dense.weights());
    assertThat(averaged(ofTable, table)).isEqualTo(averaged(ofDense, dense));

    table.addRows(new int[] {2}, 1, 2, 3);
    ofTable.step();
    ofTable.save(file);
    assertThat(ofDense.load(file).changes()).singleElement().asString().contains("starts again");
    assertThat(dense.weights()).isEqualTo(table.weights());
    assertThat(averaged(ofDense, dense)).isEqualTo(table.weights());
    assertThat(ofDense.state(dense.parameter, "exp_avg"))
        .isEqualTo(ofTable.state(table.parameter, "exp_avg"));
  }

  @Test
  void aParameterThatTheFileLacksKeepsItsAverage() throws IOException {
    Layer alone = new Layer("late", Storage.FLOAT, noise(21, 9));
    Path file = folder.resolve("alone");
    alone.optimizer(AdamW.defaults(), 0.1).averageWeights(DECAY).build().save(file);
    Run run = new Run(DECAY).steps(0, 9);
    double[][] before = run.averages();
    run.optimizer.loadMatching(file);
    assertThat(run.averages())
        .isDeepEqualTo(new double[][] {before[0], before[1], alone.weights()});
  }

  @Test
  void resettingAParameterRestartsItsAverage() {
    Run run = new Run(DECAY).steps(0, 8);
    assertThat(run.averages()[2]).isNotEqualTo(run.late.weights());
    run.optimizer.resetState(run.late.parameter);
    assertThat(run.averages()[2]).isEqualTo(run.late.weights());
  }

  @Test
  void aSkippedStepIsNotAveraged() {
    Layer layer = new Layer(Storage.FLOAT, 0);
    Optimizer optimizer =
        layer.optimizer(Sgd.defaults(), 1).onNonFinite(NonFinite.SKIP).averageWeights(0.5).build();
    for (double gradient : new double[] {Double.NaN, -1, -2, Double.NaN}) {
      layer.fillGradient(gradient);
      optimizer.step();
    }
    assertThat(averaged(optimizer, layer)).containsOnly(2);
  }

  @ParameterizedTest
  @EnumSource(names = {"FLOAT", "DOUBLE"})
  void aMaskStaysAndAnAverageOfZerosNeverBecomesSubnormal(Storage storage) throws IOException {
    Layer layer = new Layer("w", storage, new double[] {Double.NEGATIVE_INFINITY, 1});
    Optimizer optimizer = layer.optimizer(Sgd.defaults(), 1).averageWeights(DECAY).build();
    optimizer.save(folder.resolve("run"));
    for (int step = 0; step < 3000; step++) {
      layer.setGradient(new double[] {0, step == 1 ? 1 : 0});
      optimizer.step();
    }
    optimizer.save(folder.resolve("run"));
    double smallest = storage.either(Float.MIN_NORMAL, Double.MIN_NORMAL);
    assertThat(averaged(optimizer, layer)[0]).isEqualTo(Double.NEGATIVE_INFINITY);
    assertThat(averaged(optimizer, layer)[1]).isBetween(0x1p20 * smallest, 0x1p30 * smallest);
  }

  @Test
  void aMatrixWithoutWeightsIsAveragedToo() {
    Layer layer = new Layer(Storage.FLOAT, 1);
    Parameter empty = Parameter.of("empty", new float[0][], new float[0][]);
    Optimizer optimizer =
        layer.optimizer(ScheduleFreeAdamW.defaults(), 1).add(empty).averageWeights(0.5).build();
    optimizer.step();
    optimizer.step();
    assertThat(averaged(optimizer, layer)).containsOnly(1);
  }

  @Test
  void aDecayOutOfRangeIsRefused() {
    for (double decay : new double[] {-0.1, 1, Double.NaN}) {
      refused(
          new Layer(Storage.FLOAT, 0).optimizer(Sgd.defaults(), 1).averageWeights(decay),
          "averageWeights: the decay must be at least 0 and below 1");
    }
  }

  private Path save(Run run) throws IOException {
    Path file = folder.resolve("run");
    run.optimizer.save(file);
    return file;
  }
}
