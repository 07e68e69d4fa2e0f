package dev.lanestep.examples;

import dev.lanestep.Gradients;
import dev.lanestep.minimize.FiniteSum;
import java.util.Optional;
import org.ejml.simple.SimpleMatrix;

/** A linear least-squares problem: the mean over the rows of {@code (row . w - target)^2}. */
final class Regression {
  private final SimpleMatrix design;
  private final SimpleMatrix targets;
  private final double[][] rows;

  private Regression(SimpleMatrix design, SimpleMatrix targets) {
    this.design = design;
    this.targets = targets;
    this.rows = design.toArray2();
  }

  /**
   * The diabetes data, with an intercept as the last column. Standardizing the others changes no
   * fitted value, and lets one learning rate suit them all.
   */
  static Regression diabetes() {
    SimpleMatrix table = new SimpleMatrix(Dataset.rows("diabetes.csv").toArray(double[][]::new));
    int patients = table.getNumRows();
    int measurements = table.getNumCols() - 1;
    SimpleMatrix design = SimpleMatrix.ones(patients, measurements + 1);
    for (int j = 0; j < measurements; j++) {
      SimpleMatrix centred = table.getColumn(j).minus(table.getColumn(j).elementSum() / patients);
      design.setColumn(j, centred.scale(Math.sqrt(patients) / centred.normF()));
    }
    return new Regression(design, table.getColumn(measurements));
  }

  Regression withCopyOfColumn(int column) {
    return new Regression(design.concatColumns(design.getColumn(column)), targets);
  }

  int columns() {
    return design.getNumCols();
  }

  int rank() {
    return design.svd(true).rank();
  }

  /** Solves the normal equations, unless they are singular. */
  Optional<double[]> closedForm() {
    // Rounding can hide a singular matrix from the solver, but not from the rank.
    if (rank() < columns()) {
      return Optional.empty();
    }
    SimpleMatrix transposed = design.transpose();
    return Optional.of(transposed.mult(design).solve(transposed.mult(targets)).getDDRM().getData());
  }

  FiniteSum squaredErrors() {
    return FiniteSum.withValues(
        rows.length,
        (i, w, sum) -> {
          double residual = residual(i, w);
          Gradients.addScaled(sum, rows[i], 2 * residual);
          return residual * residual;
        });
  }

  double meanSquaredError(double[] w) {
    double sum = 0;
    for (int i = 0; i < rows.length; i++) {
      double residual = residual(i, w);
      sum += residual * residual;
    }
    return sum / rows.length;
  }

  private double residual(int row, double[] w) {
    double fitted = 0;
    for (int j = 0; j < w.length; j++) {
      fitted += rows[row][j] * w[j];
    }
    return fitted - targets.get(row);
  }
}
