package dev.lanestep.contract;

import static dev.lanestep.contract.Numbers.noise;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatNullPointerException;

import dev.lanestep.AdamW;
import dev.lanestep.Optimizer;
import dev.lanestep.Parameter;
import dev.lanestep.Rule;
import dev.lanestep.Sgd;
import dev.lanestep.StatePrecision;
import dev.lanestep.reference.RuleSpec;
import dev.lanestep.reference.RuleTable;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Arrays;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Shapes, and arrays of rows as one parameter. */
class MatrixTest {
  @TempDir private Path directory;

  @ParameterizedTest
  @CsvSource({"1, 1", "5, 3", "3, 64", "67, 131", "2, 4200"})
  void rowsGiveTheBitsOfAFlatArray(int rows, int width) {
    for (RuleSpec spec : RuleTable.rows()) {
      for (Storage storage : new Storage[] {Storage.FLOAT, Storage.DOUBLE, Storage.BFLOAT16}) {
        if (spec.allows(storage.precision())) {
          compare(spec.rule(), storage, rows, width);
        }
      }
    }
  }

  private static void compare(Rule rule, Storage storage, int rows, int width) {
    Layer flat = new Layer("w", storage, noise(rows * width, 1), width);
    Matrix matrix = new Matrix(storage.isDouble(), rows, width);
    matrix.write(matrix.weights, flat.weights());
    Optimizer expected =
        optimizer(rule, storage.precision(), flat.parameter.withShape(rows, width));
    Optimizer actual = optimizer(rule, storage.precision(), matrix.parameter());
    for (int step = 0; step < 3; step++) {
      for (int batch = 0; batch < Math.max(1, step); batch++) {
        flat.setGradient(noise(rows * width, 2 + step + batch));
        matrix.write(matrix.gradient, flat.gradient());
        if (step > 0) {
          expected.accumulate(1 + batch);
          actual.accumulate(1 + batch);
        }
      }
      assertThat(actual.step()).isEqualTo(expected.step());
      assertThat(Arrays.equals(matrix.read(matrix.weights), flat.weights()))
          .as("%s in %s", rule, storage)
          .isTrue();
      assertThat(Arrays.stream(matrix.read(matrix.gradient)).allMatch(g -> g == 0)).isTrue();
    }
  }

  @Test
  void manyShortRowsAreSavedAndLoaded() throws IOException {
    Matrix saved = new Matrix(false, 200_000, 8);
    saved.write(saved.gradient, noise(1_600_000, 1));
    Optimizer optimizer = optimizer(AdamW.defaults(), StatePrecision.FULL, saved.parameter());
    optimizer.step();
    optimizer.save(directory.resolve("run"));
    Matrix loaded = new Matrix(false, 200_000, 8);
    optimizer(AdamW.defaults(), StatePrecision.FULL, loaded.parameter())
        .load(directory.resolve("run"));
    assertThat(Arrays.deepEquals(loaded.weights, saved.weights)).isTrue();
    assertThat(((float[]) loaded.weights[199_999])[7]).isNotZero();
  }

  @Test
  void aReplacedRowIsRefusedRatherThanIgnored() {
    float[][] weights = new float[3][2];
    float[][] gradient = {{1, 1}, {1, 1}, {1, 1}};
    Optimizer optimizer =
        optimizer(Sgd.defaults(), StatePrecision.FULL, Parameter.of("w", weights, gradient));
    gradient[1] = new float[] {2, 2};
    assertThatIllegalStateException()
        .isThrownBy(optimizer::step)
        .withMessageContaining("\"w\": row 1 has been replaced");
    assertThat(weights).isDeepEqualTo(new float[3][2]);
  }

  @Test
  void rowsThatMakeNoMatrixAreRefused() {
    float[] row = new float[2];
    assertThatIllegalArgumentException()
        .isThrownBy(() -> Parameter.of("w", new float[][] {row, {1}}, new float[2][2]))
        .withMessageContaining("row 1 has length 1, but row 0 has 2");
    assertThatNullPointerException()
        .isThrownBy(() -> Parameter.of("w", new float[2][2], new float[2][]))
        .withMessageContaining("gradient of parameter \"w\": row 0 is null");
    assertThatIllegalArgumentException()
        .isThrownBy(() -> Parameter.of("w", new float[2][3], new float[3][2]))
        .withMessageContaining("2 rows of weights but 3 of gradient");
    assertThatIllegalArgumentException()
        .isThrownBy(
            () ->
                optimizer(
                    Sgd.defaults(),
                    StatePrecision.FULL,
                    Parameter.of("w", new float[][] {row, row}, new float[2][2])))
        .withMessageContaining("share memory");
  }

  @Test
  void emptyMatricesAreParametersToo() {
    for (int[] shape : new int[][] {{0, 0}, {3, 0}}) {
      Parameter empty = Parameter.of("w", new double[shape[0]][0], new double[shape[0]][0]);
      assertThat(empty.shape()).isEqualTo(shape);
      assertThat(optimizer(AdamW.defaults(), StatePrecision.FULL, empty).step().gradientNorm())
          .isZero();
    }
  }

  @Test
  void aShapeMustMultiplyToTheLength() {
    Parameter vector = Parameter.of("w", new float[6], new float[6]);
    assertThat(vector.shape()).containsExactly(6);
    assertThat(vector.withShape(1, 2, 3).shape()).containsExactly(1, 2, 3);
    assertThat(Parameter.of("scalar", new float[1], new float[1]).withShape().shape()).isEmpty();
    for (int[] wrong : new int[][] {{}, {5}, {-2, -3}, {6, 65536, 65536}}) {
      assertThatIllegalArgumentException()
          .isThrownBy(() -> vector.withShape(wrong))
          .withMessageContaining("has 6 weights");
    }
    Optimizer optimizer = optimizer(Sgd.defaults(), StatePrecision.FULL, vector.withShape(2, 3));
    optimizer.freeze(vector);
    assertThat(optimizer.isFrozen(vector)).isTrue();
  }

  private static Optimizer optimizer(Rule rule, StatePrecision precision, Parameter parameter) {
    return Optimizer.builder(rule)
        .learningRate(0.1)
        .clipNorm(3)
        .zeroGradients(true)
        .statePrecision(precision)
        .add(parameter)
        .build();
  }

  private static final class Matrix {
    final Object[] weights;
    final Object[] gradient;
    final int width;

    Matrix(boolean doubles, int rows, int width) {
      this.weights = doubles ? new double[rows][width] : new float[rows][width];
      this.gradient = doubles ? new double[rows][width] : new float[rows][width];
      this.width = width;
    }

    Parameter parameter() {
      return weights instanceof double[][] doubles
          ? Parameter.of("w", doubles, (double[][]) gradient)
          : Parameter.of("w", (float[][]) weights, (float[][]) gradient);
    }

    void write(Object[] rows, double[] values) {
      for (int i = 0; i < values.length; i++) {
        if (rows[i / width] instanceof float[] floats) {
          floats[i % width] = (float) values[i];
        } else {
          ((double[]) rows[i / width])[i % width] = values[i];
        }
      }
    }

    double[] read(Object[] rows) {
      double[] values = new double[rows.length * width];
      Arrays.setAll(
          values,
          i ->
              rows[i / width] instanceof float[] floats
                  ? floats[i % width]
                  : ((double[]) rows[i / width])[i % width]);
      return values;
    }
  }
}
