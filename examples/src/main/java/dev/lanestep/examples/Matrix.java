package dev.lanestep.examples;

import java.util.Arrays;

/** A matrix of values, with the gradient of the loss for each. */
final class Matrix {
  final float[][] value;
  final float[][] gradient;
  final int rows;
  final int columns;

  Matrix(int rows, int columns) {
    this(new float[rows][columns], new float[rows][columns]);
  }

  private Matrix(float[][] value, float[][] gradient) {
    this.value = value;
    this.gradient = gradient;
    this.rows = value.length;
    this.columns = value[0].length;
  }

  /** A view of some rows, which shares their values and gradients. */
  Matrix rows(int from, int count) {
    return new Matrix(
        Arrays.copyOfRange(value, from, from + count),
        Arrays.copyOfRange(gradient, from, from + count));
  }

  /** {@code sum += a b}. The inner loop runs along whole rows, so that the JIT vectorizes it. */
  static void addProduct(float[][] sum, float[][] a, float[][] b) {
    for (int i = 0; i < sum.length; i++) {
      int k = 0;
      for (; k + 4 <= b.length; k += 4) {
        addFourRows(sum[i], a[i], b, k);
      }
      for (; k < b.length; k++) {
        addRow(sum[i], a[i][k], b[k]);
      }
    }
  }

  static void addRow(float[] sum, float factor, float[] row) {
    for (int j = 0; j < sum.length; j++) {
      sum[j] += factor * row[j];
    }
  }

  private static void addFourRows(float[] sum, float[] factors, float[][] b, int k) {
    float f0 = factors[k], f1 = factors[k + 1], f2 = factors[k + 2], f3 = factors[k + 3];
    float[] b0 = b[k], b1 = b[k + 1], b2 = b[k + 2], b3 = b[k + 3];
    for (int j = 0; j < sum.length; j++) {
      sum[j] += f0 * b0[j] + f1 * b1[j] + f2 * b2[j] + f3 * b3[j];
    }
  }

  static float[][] transposed(float[][] a) {
    float[][] flipped = new float[a[0].length][a.length];
    for (int i = 0; i < a.length; i++) {
      for (int j = 0; j < flipped.length; j++) {
        flipped[j][i] = a[i][j];
      }
    }
    return flipped;
  }
}
