package dev.lanestep.internal.lbfgs;

import java.util.Arrays;

/**
 * The small matrices of L-BFGS's compact form, which turn dot products with the history into a step
 * on the free coordinates (Byrd, Lu, Nocedal and Zhu, 1995, section 5.1). An immutable value.
 *
 * <p>Pair {@code j}, from the oldest, is a move {@code s} and the change {@code y} that it made to
 * the gradient. Its {@code y} has the index {@code 2j}, and its {@code s} the next.
 *
 * @param scale the inverse Hessian that the pairs correct, as a multiple of the identity
 * @param diagonal each pair's {@code sy}
 * @param gram a lower triangle, row after row. Over the free coordinates it has {@code -yy}, and
 *     {@code -sy} unless the {@code s} is the newer. Over the held ones it has the other {@code
 *     sy}, and {@code ss}. So to hold a coordinate is to add the products of its elements.
 */
@SuppressWarnings("ArrayRecordComponent") // Nothing writes to them, or compares two of these.
record Curvature(double scale, double[] diagonal, double[] gram) {
  static final Curvature NONE = new Curvature(1, new double[0], new double[0]);

  /** Without held coordinates each pivot is 1, and the solution is the usual two-loop recursion. */
  private static final double SMALL_PIVOT = 0.01;

  /** How many entries a triangle has in so many rows. */
  static int triangle(int rows) {
    return rows * (rows + 1) / 2;
  }

  int pairs() {
    return diagonal.length;
  }

  /** Keeps at most so many of the newest pairs. */
  Curvature newest(int pairs) {
    int dropped = Math.max(0, pairs() - pairs);
    int rows = 2 * (pairs() - dropped);
    double[] kept = new double[triangle(rows)];
    for (int row = 0; row < rows; row++) {
      System.arraycopy(
          gram, triangle(row + 2 * dropped) + 2 * dropped, kept, triangle(row), row + 1);
    }
    return new Curvature(scale, Arrays.copyOfRange(diagonal, dropped, pairs()), kept);
  }

  /**
   * Adds a pair that moved only free coordinates, unless it shows no upward curvature.
   *
   * @param products of the free part of its {@code y} with all the history, itself included
   */
  Curvature with(double[] products) {
    int y = 2 * pairs();
    double sy = products[y + 1];
    double newScale = sy / products[y];
    if (!(newScale > 0 && Double.isFinite(newScale))) {
      return this;
    }
    double[] newDiagonal = Arrays.copyOf(diagonal, pairs() + 1);
    newDiagonal[pairs()] = sy;
    double[] newGram = Arrays.copyOf(gram, triangle(y + 2));
    for (int column = 0; column <= y; column++) {
      newGram[triangle(y) + column] = -products[column];
    }
    newGram[triangle(y + 1) + y] = -sy;
    return new Curvature(newScale, newDiagonal, newGram);
  }

  /** Adds a triangle that starts at this place in the sums. */
  Curvature plus(double[] sums, int place) {
    double[] newGram = new double[gram.length];
    Arrays.setAll(newGram, i -> gram[i] + sums[place + i]);
    return new Curvature(scale, diagonal, newGram);
  }

  /**
   * The share of each vector of the history in the step, to which the gradient adds {@code -scale}
   * times itself. They are not finite if the matrices are singular.
   *
   * @param products of the gradient with the history
   */
  double[] shares(double[] products) {
    int pairs = pairs();
    int size = 2 * pairs;
    double[] units = new double[pairs];
    Arrays.setAll(units, j -> 1 / Math.sqrt(diagonal[j]));
    // The equations of the moves come first, and the unknowns of the changes.
    double[][] system = new double[size][size + 1];
    for (int i = 0; i < pairs; i++) {
      for (int j = 0; j < pairs; j++) {
        double unit = units[i] * units[j];
        system[i][j] = entry(2 * i + 1, 2 * j) * unit;
        system[i][pairs + j] = entry(2 * i + 1, 2 * j + 1) / scale * unit;
        system[pairs + i][j] = entry(2 * i, 2 * j) * scale * unit - (i == j ? 1 : 0);
        system[pairs + i][pairs + j] = entry(2 * i, 2 * j + 1) * unit;
      }
      system[i][size] = products[2 * i + 1] * units[i];
      system[pairs + i][size] = products[2 * i] * scale * units[i];
    }
    double[] solution = solve(system);
    double[] shares = new double[size];
    for (int j = 0; j < pairs; j++) {
      shares[2 * j] = -solution[j] * units[j] * scale;
      shares[2 * j + 1] = -solution[pairs + j] * units[j];
    }
    return shares;
  }

  private double entry(int a, int b) {
    return gram[triangle(Math.max(a, b)) + Math.min(a, b)];
  }

  /** Gaussian elimination. The last column is the right side. */
  private static double[] solve(double[][] system) {
    int size = system.length;
    for (int k = 0; k < size; k++) {
      if (Math.abs(system[k][k]) < SMALL_PIVOT) {
        raiseLargest(system, k);
      }
      for (int row = k + 1; row < size; row++) {
        double factor = system[row][k] / system[k][k];
        for (int column = k + 1; factor != 0 && column <= size; column++) {
          system[row][column] -= factor * system[k][column];
        }
      }
    }
    double[] solution = new double[size];
    for (int k = size - 1; k >= 0; k--) {
      double rest = system[k][size];
      for (int column = k + 1; column < size; column++) {
        rest -= system[k][column] * solution[column];
      }
      solution[k] = rest / system[k][k];
    }
    return solution;
  }

  private static void raiseLargest(double[][] system, int k) {
    for (int row = k + 1; row < system.length; row++) {
      if (Math.abs(system[row][k]) > Math.abs(system[k][k])) {
        double[] smaller = system[k];
        system[k] = system[row];
        system[row] = smaller;
      }
    }
  }
}
