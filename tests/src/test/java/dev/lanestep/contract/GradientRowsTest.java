package dev.lanestep.contract;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.lanestep.AdaGrad;
import dev.lanestep.NaturalGradient;
import dev.lanestep.Operands;
import dev.lanestep.Sgd;
import dev.lanestep.Span;
import dev.lanestep.Updater;
import java.util.Arrays;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Rows of a gradient that the caller replaces between calls. */
class GradientRowsTest {
  @ParameterizedTest
  @CsvSource({"1, 1", "3, 5", "700, 19", "3, 5003"})
  void newRowsGetTheBitsOfOneArray(int height, int width) {
    Random random = new Random(1);
    Updater updater = Updater.of(AdaGrad.defaults());
    double[][] rows = new double[height][width];
    double[] sums = new double[height * width];
    double[] expectedSums = sums.clone();
    Operands operands = Operands.ofGradientRows("w", rows, Span.of(sums));
    for (int step = 1; step <= 3; step++) {
      Arrays.setAll(rows, row -> random.doubles(width, -1, 1).toArray());
      double[] expected = flatten(rows);
      updater.update(step, 0.1, expected, expectedSums);

      updater.apply(step, 0.1, operands);

      assertThat(flatten(rows)).isEqualTo(expected);
      assertThat(sums).isEqualTo(expectedSums);
    }
  }

  @Test
  void floatRowsWorkBesideNegatedState() {
    float[][] rows = {{4}, {8}};
    float[] velocity = {1, 2};
    Updater.of(Sgd.defaults().withMomentum(0.5))
        .apply(1, 1, Operands.ofGradientRows("w", rows, Span.of(velocity).negated()));

    assertThat(rows).isDeepEqualTo(new float[][] {{3.5f}, {7}});
    assertThat(velocity).containsExactly(-3.5f, -7);
  }

  @Test
  void aRowOfAnotherLengthIsRefusedBeforeAnyIsWritten() {
    double[][] rows = {{1, 2}, {3, 4}};
    Operands operands = Operands.ofGradientRows("w", rows);
    Updater updater = Updater.of(Sgd.defaults());
    for (double[] row : new double[][] {{3}, {3, 4, 5}, null}) {
      rows[1] = row;
      assertThatIllegalStateException()
          .isThrownBy(() -> updater.apply(1, 0.5, operands))
          .withMessage("parameter \"w\": row 1 is no longer an array of length 2");
      assertThat(rows[0]).containsExactly(1, 2);
    }
  }

  @ParameterizedTest
  @ValueSource(doubles = {Double.NaN, Double.NEGATIVE_INFINITY, 2e145})
  void aBadElementIsFoundAtEitherEndOfALongRow(double bad) {
    int width = 1501;
    double[] sums = new double[5 * width];
    double[][] rows = new double[5][width];
    Operands operands = Operands.ofGradientRows("w", rows, Span.of(sums));
    Updater updater = Updater.of(AdaGrad.defaults());
    for (int at : new int[] {0, width - 1, width, 4107, 4108, sums.length - 1}) {
      Arrays.stream(rows).forEach(row -> Arrays.fill(row, 1));
      rows[at / width][at % width] = bad;
      assertThatThrownBy(() -> updater.apply(1, 0.1, operands))
          .isInstanceOf(ArithmeticException.class)
          .hasMessageContaining("index " + at + " is");
      assertThat(sums).containsOnly(0);
    }
  }

  @Test
  void aRuleThatUsesTheNormGetsThatOfOneArray() {
    Random random = new Random(2);
    double[][] rows = new double[5][];
    Arrays.setAll(rows, row -> random.doubles(1501, -1, 1).toArray());
    double[] expected = flatten(rows);
    Updater updater = Updater.of(NaturalGradient.defaults());
    updater.update(1, 0.1, expected);

    updater.apply(1, 0.1, Operands.ofGradientRows("w", rows));

    assertThat(flatten(rows)).isEqualTo(expected);
  }

  private static double[] flatten(double[][] rows) {
    return Arrays.stream(rows).flatMapToDouble(Arrays::stream).toArray();
  }
}
