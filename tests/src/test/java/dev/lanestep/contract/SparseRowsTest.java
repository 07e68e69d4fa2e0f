package dev.lanestep.contract;

import static dev.lanestep.contract.BuilderTest.refused;
import static dev.lanestep.contract.Layer.filled;
import static dev.lanestep.contract.Numbers.assertClose;
import static dev.lanestep.contract.Numbers.noise;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.lanestep.Adam;
import dev.lanestep.AdamW;
import dev.lanestep.Optimizer;
import dev.lanestep.Parameter;
import dev.lanestep.RowGradient;
import dev.lanestep.Sgd;
import java.util.Arrays;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

class SparseRowsTest {
  private static final int ROWS = 4;

  @ParameterizedTest
  @EnumSource(mode = EnumSource.Mode.MATCH_ALL, names = ".*ROWS")
  void denseAdamCoastsWhereSparseAdamStays(Storage storage) {
    for (Storage each : new Storage[] {storage, storage.whole()}) {
      Layer layer = new Layer(each, 0);
      Optimizer optimizer = layer.optimizer(Adam.defaults(), 0.1).zeroGradients(true).build();
      layer.fillGradient(1);
      optimizer.step();
      optimizer.step();
      double expected = each.isRows() ? -0.1 : -0.167006;
      Numbers.assertAll(layer.weights(), expected, each == Storage.BFLOAT16 ? 5e-3 : 1e-5);
      assertThat(optimizer.stepCount(layer.parameter)).isEqualTo(2);
    }
  }

  /** Odd widths leave half a bfloat16 pair over, and the last width is longer than a chunk. */
  @ParameterizedTest
  @ValueSource(ints = {1, 2, 7, 16, 4111})
  void touchedRowsStepAsDenseOnesAndTheOthersKeepEveryBit(int width) {
    Setup.forEach(
        setup -> setup.storage().isRows() && (width < 100 || setup.spec().rule() instanceof AdamW),
        setup -> {
          double[] initial = noise(ROWS * width, 1);
          Layer table = new Layer("w", setup.storage(), initial, width);
          Layer dense = new Layer("w", setup.storage().whole(), oddRows(initial, width, true));
          Optimizer sparseOptimizer =
              setup.optimizer(table).clipNorm(1).zeroGradients(true).build();
          Optimizer denseOptimizer = setup.optimizer(dense).clipNorm(1).zeroGradients(true).build();
          double[] initialState = setup.state(sparseOptimizer, table);
          for (int batch = 0; batch < 6; batch++) {
            double[] gradient = noise(2 * width, 10 + batch);
            double[] half = Arrays.stream(gradient).map(g -> g / 2).toArray();
            table.addRows(new int[] {1, 3}, half);
            table.addRows(new int[] {1, 3}, half);
            dense.setGradient(gradient);
            for (Optimizer optimizer : new Optimizer[] {sparseOptimizer, denseOptimizer}) {
              optimizer.accumulate(1 + batch);
              if (batch % 2 == 1) {
                optimizer.step();
              }
            }
          }
          // Rows pair their elements, and so round them, in another way than a dense tensor does.
          double tolerance = setup.storage().isCompact() ? 0.02 : 1e-6;
          assertClose(oddRows(table.weights(), width, true), dense.weights(), tolerance);
          assertThat(oddRows(table.weights(), width, false))
              .isEqualTo(oddRows(initial, width, false));
          assertThat(oddRows(setup.state(sparseOptimizer, table), width, false))
              .isEqualTo(oddRows(initialState, width, false));
        });
  }

  private static double[] oddRows(double[] values, int width, boolean odd) {
    return IntStream.range(0, values.length)
        .filter(i -> (i / width % 2 == 1) == odd)
        .mapToDouble(i -> values[i])
        .toArray();
  }

  @ParameterizedTest
  @EnumSource(mode = EnumSource.Mode.MATCH_ALL, names = ".*ROWS")
  void microBatchesMayTouchDifferentRows(Storage storage) {
    Layer table = new Layer("w", storage, new double[ROWS], 1);
    Optimizer optimizer = table.optimizer(Sgd.defaults(), 1).zeroGradients(true).build();
    table.addRows(new int[] {3, 0}, 4, 8);
    optimizer.accumulate(1);
    table.addRows(new int[] {1, 3}, 4, 4);
    optimizer.accumulate(3);
    optimizer.step();
    table.addRows(new int[] {2}, 5);
    optimizer.accumulate(1);
    assertThat(optimizer.step().gradientNorm()).isEqualTo(5);
    assertClose(table.weights(), new double[] {-2, -3, -5, -4}, 1e-6);
  }

  @Test
  void aRepeatedRowIsSummedBeforeItIsSquared() {
    float[] table = new float[6];
    RowGradient<float[]> gradient = RowGradient.ofFloats(3, 2);
    Parameter parameter = Parameter.ofRows("w", table, gradient);
    Optimizer optimizer = Optimizer.builder(Adam.defaults()).learningRate(1).add(parameter).build();
    float[] values = {9, 1, 1, 2, 3};
    gradient.add(2, values, 1);
    gradient.add(2, values, 3);
    Arrays.fill(values, Float.NaN); // What was added is a copy.
    assertThat(gradient.touchedRows()).isOne();
    assertThat(optimizer.step().gradientNorm()).isEqualTo(5);
    double[] expected = {0, 0, 0, 0, 0.009, 0.016};
    assertClose(optimizer.state(parameter, "exp_avg_sq"), expected, 1e-8);
  }

  @Test
  void aBadValueIsNamedByItsIndexInTheTable() {
    Layer table = new Layer("w", Storage.FLOAT_ROWS, filled(ROWS * 5, 1), 5);
    table.addRows(new int[] {3, 2}, 1, 1, 1, 1, 1, 1, 1, 1, Double.NaN, 1);
    assertThatThrownBy(table.optimizer(Sgd.defaults(), 1).build()::step)
        .hasMessageContaining("the gradient at index 13 is NaN");
    assertThat(table.weights()).containsOnly(1);
  }

  @Test
  void badRowsAreRefusedWithNothingAdded() {
    RowGradient<double[]> gradient = RowGradient.ofDoubles(3, 2);
    for (int row : new int[] {-1, 3}) {
      String message = "row " + row + " is out of range for a table of 3 rows";
      assertThatIllegalArgumentException()
          .isThrownBy(() -> gradient.add(row, new double[2], 0))
          .withMessage(message);
      assertThatIllegalArgumentException()
          .isThrownBy(() -> gradient.add(new int[] {0, row}, new double[4]))
          .withMessage(message);
    }
    assertThatIllegalArgumentException()
        .isThrownBy(() -> gradient.add(0, new double[2], 1))
        .withMessageContaining("2 elements from offset 1 do not fit");
    assertThatIllegalArgumentException()
        .isThrownBy(() -> gradient.add(new int[] {0, 1}, new double[3]))
        .withMessageContaining("length 3, but should hold 2 rows of width 2");
    assertThat(gradient.touchedRows()).isZero();
  }

  @Test
  void badShapesAreRefused() {
    for (int[] shape : new int[][] {{-1, 1}, {1, 0}, {1 << 16, 1 << 15}}) {
      assertThatIllegalArgumentException()
          .isThrownBy(() -> RowGradient.ofFloats(shape[0], shape[1]))
          .withMessageContaining("%d rows of width %d", shape[0], shape[1]);
    }
    assertThat(RowGradient.ofFloats(1, Integer.MAX_VALUE).touchedRows()).isZero();
    RowGradient<float[]> gradient = RowGradient.ofFloats(3, 2);
    refused(
        Optimizer.builder(Sgd.defaults())
            .learningRate(1)
            .add(Parameter.ofRows("w", new float[7], gradient)),
        "\"w\" has 7 weights but a gradient of length 6");
    refused(
        Optimizer.builder(Sgd.defaults())
            .learningRate(1)
            .add(Parameter.ofRows("a", new float[6], gradient))
            .add(Parameter.ofRows("b", new float[6], gradient)),
        "the gradient of parameter \"a\" and the gradient of parameter \"b\" share memory");
  }
}
