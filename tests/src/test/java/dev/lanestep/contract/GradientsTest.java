package dev.lanestep.contract;

import static dev.lanestep.contract.Layer.filled;
import static dev.lanestep.contract.Numbers.assertClose;
import static dev.lanestep.contract.Numbers.noise;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.withinPercentage;

import dev.lanestep.Gradients;
import dev.lanestep.Sgd;
import java.util.Arrays;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

class GradientsTest {
  @Test
  void addsScaledArraysAndSlices() {
    float[] floats = {1, 2, 3, 4};
    Gradients.addScaled(floats, new float[] {2, 2, 4, 4}, 0.5);
    Gradients.addScaled(floats, 2, floats, 0, 2, -1);
    Gradients.addScaled(floats, 1, floats, 1, 3, 1);
    assertThat(floats).containsExactly(2, 6, 6, 6);
    double[] doubles = {1, 2, 3, 4};
    Gradients.addScaled(doubles, new double[] {2, 2, 4, 4}, 0.5);
    Gradients.addScaled(doubles, 1, new double[] {9, 9, 1, 2}, 2, 2, 10);
    assertThat(doubles).containsExactly(2, 13, 25, 6);
  }

  @Test
  void weightedMeanOverwritesAndIgnoresRowsOfWeightZero() {
    float[] floats = {Float.NaN, 9};
    Gradients.weightedMean(
        floats, new float[][] {{4, 8}, {Float.NaN, 0}, {0, 4}}, new double[] {1, 0, 3});
    assertThat(floats).containsExactly(1, 5);

    int length = 9000;
    double[][] rows = {noise(length, 1), noise(length, 2)};
    double[] mean = filled(length, Double.NaN);
    Gradients.weightedMean(mean, rows, new double[] {2, 3});
    double[] expected = new double[length];
    Arrays.setAll(expected, i -> (2 * rows[0][i] + 3 * rows[1][i]) / 5);
    assertClose(mean, expected, 1e-15);
  }

  @ParameterizedTest
  @ValueSource(ints = {1, 100, 9000})
  void normsAreRightFromTheSmallestValueToTheLargest(int length) {
    for (int exponent = -149; exponent <= 125; exponent += 2) {
      float[] values = new float[length];
      Arrays.fill(values, Math.scalb(-3f, exponent));
      assertThat(Gradients.norm(values))
          .isCloseTo(-values[0] * Math.sqrt(length), withinPercentage(1e-4));
    }
    for (int exponent = -1024; exponent <= 1014; exponent += 6) {
      double value = Math.scalb(-3.1, exponent);
      assertThat(Gradients.norm(filled(length, value)))
          .isCloseTo(-value * Math.sqrt(length), withinPercentage(1e-11));
    }
    assertThat(Gradients.norm(new double[] {Double.MIN_VALUE})).isEqualTo(Double.MIN_VALUE);
    assertThat(Gradients.norm(new float[length])).isZero();
    assertThat(Gradients.norm(new double[0])).isZero();
  }

  @ParameterizedTest
  @EnumSource
  void tinyAndHugeGradientsAreClippedAsOthersAre(Storage storage) {
    for (double size : new double[] {storage.either(1e-30, 1e-300), storage.either(1e30, 1e300)}) {
      Layer small = new Layer("small", storage, new double[1]);
      Layer large = new Layer("large", storage, new double[4]);
      small.fillGradient(3 * size);
      large.fillGradient(2 * size);
      var builder = small.optimizer(Sgd.defaults(), 1).add(large.parameter).clipNorm(size);
      assertThat(builder.build().step().gradientNorm()).isCloseTo(5 * size, withinPercentage(1e-4));
      Numbers.assertAll(small.weights(), -0.6 * size);
      Numbers.assertAll(large.weights(), -0.4 * size);
    }
  }

  @Test
  void badSlicesAreRefusedBeforeAnythingIsWritten() {
    float[] sum = {1, 2, 3};
    double[] wide = {1, 2, 3};
    refused(() -> Gradients.addScaled(sum, new float[4], 1), "source has length 4, but sum has");
    refused(() -> Gradients.addScaled(wide, new double[4], 1), "source has length 4, but sum has");
    refused(() -> Gradients.addScaled(sum, 2, sum, 0, 2, 1), "sum: 2 elements from offset 2");
    refused(() -> Gradients.addScaled(sum, 0, sum, -1, 1, 1), "source: 1 elements from offset -1");
    refused(() -> Gradients.addScaled(sum, 0, sum, 0, -1, 1), "sum: -1 elements");
    refused(() -> Gradients.addScaled(sum, 1, sum, 1, Integer.MAX_VALUE, 1), "do not fit");
    refused(() -> Gradients.addScaled(sum, 0, sum, 1, 2, 1), "sum at 0 and source at 1 overlap");
    float[] flat = new float[9];
    refused(() -> Gradients.addScaled(flat, 5, flat, 4, 2, 1), "sum at 5 and source at 4 overlap");
    refused(() -> Gradients.addScaled(wide, 1, wide, 0, 2, 1), "sum at 1 and source at 0 overlap");
    assertThat(sum).containsExactly(1, 2, 3);
    assertThat(wide).containsExactly(1, 2, 3);
  }

  @Test
  void badRowsAndWeightsAreRefusedBeforeAnythingIsWritten() {
    float[] mean = {7};
    float[] row = {1};
    refusedMean(mean, row, "weights has length 1, but rows has length 2", 1);
    refusedMean(mean, null, "row 1 is null", 1, 1);
    refusedMean(mean, mean, "row 1 is also the mean", 1, 1);
    refusedMean(mean, new float[2], "row 1 has length 2, but mean has length 1", 1, 1);
    refusedMean(mean, row, "weight 1 must be finite and not negative, but is -1.0", 2, -1);
    refusedMean(mean, row, "weight 1 must be finite", 1, Double.POSITIVE_INFINITY);
    refusedMean(mean, row, "weight 0 must be finite", Double.NaN, 1);
    refusedMean(mean, row, "a finite sum above 0, not 0.0", 0, 0);
    refusedMean(mean, row, "a finite sum above 0, not Infinity", 1e308, 1e308);
    assertThat(mean).containsExactly(7);
  }

  private static void refusedMean(float[] mean, float[] row, String phrase, double... weights) {
    refused(() -> Gradients.weightedMean(mean, new float[][] {{1}, row}, weights), phrase);
  }

  private static void refused(ThrowingCallable call, String phrase) {
    assertThatIllegalArgumentException().isThrownBy(call).withMessageContaining(phrase);
  }

  @Test
  void aScaleThatItsTypeCannotHoldIsRefused() {
    float[] floats = {1};
    double[] doubles = {1};
    assertThatIllegalArgumentException()
        .isThrownBy(() -> Gradients.addScaled(floats, new float[] {1e-10f}, 1e40))
        .withMessageContaining("scale");
    assertThatIllegalArgumentException()
        .isThrownBy(() -> Gradients.addScaled(doubles, new double[] {1}, Double.NaN));
    assertThat(floats).containsExactly(1);
    assertThat(doubles).containsExactly(1);
  }
}
