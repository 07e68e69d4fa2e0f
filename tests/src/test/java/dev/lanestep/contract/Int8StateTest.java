package dev.lanestep.contract;

import static dev.lanestep.StatePrecision.BFLOAT16;
import static dev.lanestep.StatePrecision.FULL;
import static dev.lanestep.StatePrecision.INT8;
import static dev.lanestep.contract.Numbers.noise;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import com.sun.management.ThreadMXBean;
import dev.lanestep.AdaDelta;
import dev.lanestep.AdaMax;
import dev.lanestep.Adam;
import dev.lanestep.Lion;
import dev.lanestep.Optimizer;
import dev.lanestep.Parameter;
import dev.lanestep.Rule;
import dev.lanestep.StatePrecision;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;

/** How 8-bit state is laid out, shared among threads, and saved. */
class Int8StateTest {
  @TempDir Path folder;

  /** With two arrays of state, and with one. */
  static List<Rule> rules() {
    return List.of(Adam.defaults(), Lion.defaults());
  }

  @ParameterizedTest
  @MethodSource("rules")
  void itTakesLittleMoreThanAByteForEachValue(Rule rule) {
    ThreadMXBean threads = (ThreadMXBean) ManagementFactory.getThreadMXBean();
    int length = 1 << 20;
    long bytes = Long.MAX_VALUE;
    for (int attempt = 0; attempt < 2; attempt++) { // The first loads classes too.
      Parameter parameter = Parameter.of("w", new float[length], new float[length]);
      Optimizer optimizer = builder(rule, INT8).add(parameter).build();
      long before = threads.getCurrentThreadAllocatedBytes();
      // This makes the state as a first step would, without running a loop that may be uncompiled.
      double[] copy = optimizer.state(parameter, "exp_avg");
      bytes = threads.getCurrentThreadAllocatedBytes() - before - (long) Double.BYTES * copy.length;
    }
    int arrays = rule instanceof Adam ? 2 : 1;
    assertThat((double) bytes / length / arrays).isBetween(1.0, 1.1);
  }

  /** A long matrix of short rows is fetched in pieces, which must not cut a block. */
  @ParameterizedTest
  @MethodSource("rules")
  void neitherStorageNorThreadsChangeABit(Rule rule) {
    int rows = 2700;
    int width = 101;
    double[] gradient = noise(rows * width, 1);
    Layer flat = new Layer("w", Storage.FLOAT, new double[gradient.length]);
    flat.setGradient(gradient);
    double[] expected = means(builder(rule, INT8), flat.parameter);

    Layer direct = new Layer("w", Storage.FLOAT_DIRECT, new double[gradient.length]);
    direct.setGradient(gradient);
    assertThat(means(builder(rule, INT8).threads(3), direct.parameter)).isEqualTo(expected);

    float[][] matrix = new float[rows][width];
    for (int i = 0; i < gradient.length; i++) {
      matrix[i / width][i % width] = (float) gradient[i];
    }
    Parameter inRows = Parameter.of("w", new float[rows][width], matrix);
    assertThat(means(builder(rule, INT8).threads(4), inRows)).isEqualTo(expected);
  }

  private static double[] means(Optimizer.Builder builder, Parameter parameter) {
    Optimizer optimizer = builder.add(parameter).build();
    optimizer.step();
    optimizer.step();
    return optimizer.state(parameter, "exp_avg");
  }

  /** Its block may get a wider spacing, but on nested grids the errors do not add up. */
  @ParameterizedTest
  @MethodSource("rules")
  void aRowKeepsItsStateWhileItsNeighboursTrain(Rule rule) {
    int width = 50;
    Layer table = new Layer("w", Storage.FLOAT_ROWS, new double[60 * width], width);
    Optimizer optimizer = builder(rule, INT8).add(table.parameter).zeroGradients(true).build();
    table.addRows(new int[] {21}, noise(width, 1));
    optimizer.step();
    double[] before = optimizer.state(table.parameter, "exp_avg");
    for (int step = 0; step < 500; step++) {
      table.addRows(new int[] {22, 20, 1}, noise(3 * width, step));
      optimizer.step();
    }
    double[] after = optimizer.state(table.parameter, "exp_avg");
    for (int i = 21 * width; i < 22 * width; i++) {
      assertThat(after[i] / before[i]).isBetween(0.8, 1.25);
    }
    assertThat(Arrays.copyOfRange(after, 2 * width, 20 * width)).containsOnly(0.0);
    assertThat(Arrays.copyOfRange(after, 23 * width, after.length)).containsOnly(0.0);
  }

  /** A file is read in tiles that cut through blocks, here over state that is far larger. */
  @ParameterizedTest
  @MethodSource("rules")
  void aRunResumesBitForBitWhateverStateTheLoadReplaces(Rule rule) throws IOException {
    Run run = new Run(rule, INT8);
    run.step(1e-12);
    Path file = folder.resolve("run.safetensors");
    run.optimizer.save(file);
    run.step(1e-12);

    Run other = new Run(rule, INT8);
    other.step(1e15);
    assertThat(other.optimizer.load(file).changes()).isEmpty();
    other.step(1e-12);
    assertThat(other.means()).isEqualTo(run.means());
    assertThat(other.layer.weights()).isEqualTo(run.layer.weights());
  }

  @ParameterizedTest
  @CsvSource({"FULL, F32", "BFLOAT16, BF16"})
  void aWiderPrecisionTakesItExactlyAndGivesItBack(StatePrecision wider, String type)
      throws IOException {
    Path file = folder.resolve("run.safetensors");
    Run run = new Run(Adam.defaults(), INT8);
    run.step(1);
    run.optimizer.save(file);

    Run wide = new Run(Adam.defaults(), wider);
    assertThat(wide.optimizer.load(file).changes())
        .singleElement()
        .asString()
        .contains("the state is INT8 in the file, and is converted to " + type);
    assertThat(wide.means()).isEqualTo(run.means());
    wide.optimizer.save(file);

    Run back = new Run(Adam.defaults(), INT8);
    assertThat(back.optimizer.load(file).changes())
        .singleElement()
        .asString()
        .contains("the state is " + type + " in the file, and is converted to INT8");
    assertThat(back.means()).isEqualTo(run.means());
  }

  @Test
  void aRuleThatItWouldBiasIsRefusedWithTheReason() {
    Parameter floats = Parameter.of("w", new float[1], new float[1]);
    assertThatIllegalArgumentException()
        .isThrownBy(() -> builder(AdaMax.defaults(), INT8).add(floats).build())
        .withMessageContainingAll("AdaMax needs " + FULL + " or " + BFLOAT16, "maximum");
    assertThatIllegalArgumentException()
        .isThrownBy(() -> builder(AdaDelta.defaults(), INT8).add(floats).build())
        .withMessageContainingAll("AdaDelta needs", "their own rounding");
    assertThatIllegalArgumentException()
        .isThrownBy(() -> builder(Adam.defaults().withAmsGrad(true), INT8).add(floats).build())
        .withMessageContaining("amsGrad needs FULL state");
    Parameter doubles = Parameter.of("w", new double[1], new double[1]);
    assertThatIllegalArgumentException()
        .isThrownBy(() -> builder(Adam.defaults(), INT8).add(doubles).build())
        .withMessageContaining("INT8 state is for float parameters only");
  }

  private static Optimizer.Builder builder(Rule rule, StatePrecision precision) {
    return Optimizer.builder(rule).learningRate(0.1).threads(1).statePrecision(precision);
  }

  private static final class Run {
    static final int LENGTH = 40_000;

    final Layer layer = new Layer("w", Storage.FLOAT, new double[LENGTH]);
    final Optimizer optimizer;

    Run(Rule rule, StatePrecision precision) {
      optimizer = builder(rule, precision).add(layer.parameter).build();
    }

    void step(double scale) {
      double[] noise = noise(LENGTH, optimizer.stepCount());
      layer.setGradient(Arrays.stream(noise).map(value -> value * scale).toArray());
      optimizer.step();
    }

    double[] means() {
      return optimizer.state(layer.parameter, "exp_avg");
    }
  }
}
