package dev.lanestep.tribuo;

import org.tribuo.math.la.Matrix;
import org.tribuo.math.la.MatrixTuple;
import org.tribuo.math.la.SGDVector;
import org.tribuo.math.la.Tensor;
import org.tribuo.math.la.VectorTuple;

/**
 * Finds the element for which a step was refused, in Tribuo's coordinates: the updater knows only
 * its place in an operand.
 */
final class BadGradient {
  private double value;
  private String place = "";

  private BadGradient() {}

  /** Blames the element of the largest magnitude, where NaN counts as larger than any. */
  static ArithmeticException locate(Tensor[] gradients, ArithmeticException refusal) {
    BadGradient worst = new BadGradient();
    for (int i = 0; i < gradients.length; i++) {
      worst.search(i, gradients[i]);
    }
    String why = Double.isFinite(worst.value) ? ", so large that state could overflow" : "";
    ArithmeticException located = new ArithmeticException(worst.place + " is " + worst.value + why);
    located.initCause(refusal);
    return located;
  }

  private void search(int tensor, Tensor gradient) {
    if (gradient instanceof Matrix matrix) {
      for (MatrixTuple entry : matrix) {
        if (isWorse(entry.value)) {
          blame(tensor, "row " + entry.i + ", column " + entry.j, entry.value);
        }
      }
    } else {
      for (VectorTuple entry : (SGDVector) gradient) {
        if (isWorse(entry.value)) {
          blame(tensor, "index " + entry.index, entry.value);
        }
      }
    }
  }

  private boolean isWorse(double other) {
    return Double.compare(Math.abs(other), Math.abs(value)) > 0;
  }

  private void blame(int tensor, String position, double value) {
    this.place = "tensor " + tensor + ": the gradient at " + position;
    this.value = value;
  }
}
