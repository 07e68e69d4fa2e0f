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
    int eightsEnd = length & -128;
    int foursEnd = length & -64;
    int rowsEnd = length & -16;
    // The sums stay in the array, as C2 on JDK 17 sometimes allocates a vector that is carried from
    // one iteration to the next. Eight rows at once hide the wait for the last store.
    for (int column = 0; column < 16; column += LANES) {
      FloatVector.zero(SPECIES).intoArray(columns, column);
    }
    for (int row = 0; row < eightsEnd; row += 128) {
      for (int column = 0; column < 16; column += LANES) {
        FloatVector a = fromArray(SPECIES, gradients, row + column);
        FloatVector b = fromArray(SPECIES, gradients, row + column + 16);
        FloatVector c = fromArray(SPECIES, gradients, row + column + 32);
        FloatVector d = fromArray(SPECIES, gradients, row + column + 48);
        FloatVector upper = a.mul(a).add(b.mul(b)).add(c.mul(c).add(d.mul(d)));
        a = fromArray(SPECIES, gradients, row + column + 64);
        b = fromArray(SPECIES, gradients, row + column + 80);
        c = fromArray(SPECIES, gradients, row + column + 96);
        d = fromArray(SPECIES, gradients, row + column + 112);
        FloatVector lower = a.mul(a).add(b.mul(b)).add(c.mul(c).add(d.mul(d)));
        fromArray(SPECIES, columns, column).add(upper).add(lower).intoArray(columns, column);
      }
    }
    for (int column = 0; eightsEnd < foursEnd && column < 16; column += LANES) {
      FloatVector a = fromArray(SPECIES, gradients, eightsEnd + column);
      FloatVector b = fromArray(SPECIES, gradients, eightsEnd + column + 16);
      FloatVector c = fromArray(SPECIES, gradients, eightsEnd + column + 32);
      FloatVector d = fromArray(SPECIES, gradients, eightsEnd + column + 48);
      FloatVector four = a.mul(a).add(b.mul(b)).add(c.mul(c).add(d.mul(d)));
      fromArray(SPECIES, columns, column).add(four).intoArray(columns, column);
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
