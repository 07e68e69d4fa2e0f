package dev.lanestep.reference;

import java.util.Arrays;

/** Muon's iteration as it is published, in double, with no use of symmetry or of the Gram form. */
public final class PlainNewtonSchulz {
  /** The polynomial's slope at 0, by which an iteration may multiply any error. */
  static final double SLOPE = 3.4445;

  private PlainNewtonSchulz() {}

  /** Iterates on a matrix that is given, and returned, row by row. */
  public static double[] of(double[] matrix, int rows, int iterations, double epsilon) {
    int columns = matrix.length / rows;
    if (rows > columns) {
      return transpose(of(transpose(matrix, rows), columns, iterations, epsilon), columns);
    }
    double divisor = Math.max(norm(matrix), epsilon);
    double[] x = Arrays.stream(matrix).map(value -> value / divisor).toArray();
    for (int i = 0; i < iterations; i++) {
      double[] gram = product(x, rows, transpose(x, rows));
      double[] terms = product(gram, rows, gram);
      Arrays.setAll(terms, at -> -4.7750 * gram[at] + 2.0315 * terms[at]);
      double[] change = product(terms, rows, x);
      Arrays.setAll(x, at -> SLOPE * x[at] + change[at]);
    }
    return x;
  }

  /** The product of a matrix of so many rows with one that fits it. */
  public static double[] product(double[] left, int rows, double[] right) {
    int depth = left.length / rows;
    int columns = right.length / depth;
    double[] result = new double[rows * columns];
    for (int i = 0; i < rows; i++) {
      for (int k = 0; k < depth; k++) {
        for (int j = 0; j < columns; j++) {
          result[i * columns + j] += left[i * depth + k] * right[k * columns + j];
        }
      }
    }
    return result;
  }

  /** The L2 norm, of values of any size. */
  public static double norm(double[] values) {
    double largest = Arrays.stream(values).map(Math::abs).reduce(Double.MIN_NORMAL, Math::max);
    return largest * Math.sqrt(Arrays.stream(values).map(x -> x / largest).map(x -> x * x).sum());
  }

  private static double[] transpose(double[] matrix, int rows) {
    int columns = matrix.length / rows;
    double[] result = new double[matrix.length];
    Arrays.setAll(result, at -> matrix[at % rows * columns + at / rows]);
    return result;
  }
}
