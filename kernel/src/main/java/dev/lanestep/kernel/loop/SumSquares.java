package dev.lanestep.kernel.loop;

import static dev.lanestep.kernel.loop.FloatLanes.LANES;
import static dev.lanestep.kernel.loop.FloatLanes.SPECIES;
import static jdk.incubator.vector.FloatVector.fromArray;

import jdk.incubator.vector.FloatVector;

/**
 * Sums squares in an order that no vector width changes: in 16 columns, first four rows at a time,
 * then single rows, and then what fills no row. It takes any length.
 */
record SumSquares() {

  double run(float[] gradients, float[] columns, int length) {
    int foursEnd = length & -64;
    int rowsEnd = length & -16;
    // Two vectors of columns at once read each cache line whole, and hide the latency of addition.
    for (int column = 0; column < 16; column += 2 * LANES) {
      FloatVector left = FloatVector.zero(SPECIES);
      FloatVector right = FloatVector.zero(SPECIES);
      for (int i = column; i < foursEnd; i += 64) {
        FloatVector a = fromArray(SPECIES, gradients, i);
        FloatVector b = fromArray(SPECIES, gradients, i + 16);
        FloatVector c = fromArray(SPECIES, gradients, i + 32);
        FloatVector d = fromArray(SPECIES, gradients, i + 48);
        left = left.add(a.mul(a).add(b.mul(b)).add(c.mul(c).add(d.mul(d))));
        if (LANES < 16) {
          a = fromArray(SPECIES, gradients, i + LANES);
          b = fromArray(SPECIES, gradients, i + LANES + 16);
          c = fromArray(SPECIES, gradients, i + LANES + 32);
          d = fromArray(SPECIES, gradients, i + LANES + 48);
          right = right.add(a.mul(a).add(b.mul(b)).add(c.mul(c).add(d.mul(d))));
        }
      }
      left.intoArray(columns, column);
      if (LANES < 16) {
        right.intoArray(columns, column + LANES);
      }
    }
    for (int row = foursEnd; row < rowsEnd; row += 16) {
      for (int column = 0; column < 16; column += LANES) {
        FloatVector a = fromArray(SPECIES, gradients, row + column);
        fromArray(SPECIES, columns, column).add(a.mul(a)).intoArray(columns, column);
      }
    }
    double sum = 0;
    for (int i = 0; i < 16; i += 4) {
      sum += (columns[i] + columns[i + 1]) + (columns[i + 2] + columns[i + 3]);
    }
    float rest = 0;
    for (int i = rowsEnd; i < length; i++) {
      float a = gradients[i];
      rest += a * a;
    }
    return sum + rest;
  }
}
