package dev.lanestep.kernel.loop;

import static dev.lanestep.kernel.loop.FloatLanes.LANES;
import static dev.lanestep.kernel.loop.FloatLanes.SPECIES;
import static jdk.incubator.vector.FloatVector.fromArray;

import jdk.incubator.vector.FloatVector;

/**
 * Leaves the dot products {@code ac}, {@code ad}, {@code bc} and {@code bd} at the start of 64
 * columns, and returns the first. If it is {@code wide} there are 128, and {@code ec}, {@code ed},
 * {@code fc} and {@code fd} follow. As in {@link SumSquares}, no vector width changes the order of
 * a sum, and any length will do.
 */
record Dots(boolean wide) {

  double run(
      float[] as,
      float[] columns,
      float[] bs,
      float[] cs,
      float[] ds,
      @Only("wide") float[] es,
      @Only("wide") float[] fs,
      int length) {
    int rowsEnd = length & -32;
    int dots = wide ? 8 : 4;
    for (int column = 0; rowsEnd > 0 && column < 16 * dots; column += LANES) {
      FloatVector.zero(SPECIES).intoArray(columns, column);
    }
    for (int row = 0; row < rowsEnd; row += 32) {
      for (int column = 0; column < 16; column += LANES) {
        FloatVector a = fromArray(SPECIES, as, row + column);
        FloatVector b = fromArray(SPECIES, bs, row + column);
        FloatVector c = fromArray(SPECIES, cs, row + column);
        FloatVector d = fromArray(SPECIES, ds, row + column);
        FloatVector nextA = fromArray(SPECIES, as, row + column + 16);
        FloatVector nextB = fromArray(SPECIES, bs, row + column + 16);
        FloatVector nextC = fromArray(SPECIES, cs, row + column + 16);
        FloatVector nextD = fromArray(SPECIES, ds, row + column + 16);
        FloatVector sum = a.mul(c).add(nextA.mul(nextC));
        fromArray(SPECIES, columns, column).add(sum).intoArray(columns, column);
        sum = a.mul(d).add(nextA.mul(nextD));
        fromArray(SPECIES, columns, column + 16).add(sum).intoArray(columns, column + 16);
        sum = b.mul(c).add(nextB.mul(nextC));
        fromArray(SPECIES, columns, column + 32).add(sum).intoArray(columns, column + 32);
        sum = b.mul(d).add(nextB.mul(nextD));
        fromArray(SPECIES, columns, column + 48).add(sum).intoArray(columns, column + 48);
        if (wide) {
          a = fromArray(SPECIES, es, row + column);
          b = fromArray(SPECIES, fs, row + column);
          nextA = fromArray(SPECIES, es, row + column + 16);
          nextB = fromArray(SPECIES, fs, row + column + 16);
          sum = a.mul(c).add(nextA.mul(nextC));
          fromArray(SPECIES, columns, column + 64).add(sum).intoArray(columns, column + 64);
          sum = a.mul(d).add(nextA.mul(nextD));
          fromArray(SPECIES, columns, column + 80).add(sum).intoArray(columns, column + 80);
          sum = b.mul(c).add(nextB.mul(nextC));
          fromArray(SPECIES, columns, column + 96).add(sum).intoArray(columns, column + 96);
          sum = b.mul(d).add(nextB.mul(nextD));
          fromArray(SPECIES, columns, column + 112).add(sum).intoArray(columns, column + 112);
        }
      }
    }
    float ac = 0;
    float ad = 0;
    float bc = 0;
    float bd = 0;
    for (int column = 0; rowsEnd > 0 && column < 16; column++) {
      ac += columns[column];
      ad += columns[column + 16];
      bc += columns[column + 32];
      bd += columns[column + 48];
    }
    for (int i = rowsEnd; i < length; i++) {
      ac += as[i] * cs[i];
      ad += as[i] * ds[i];
      bc += bs[i] * cs[i];
      bd += bs[i] * ds[i];
    }
    columns[0] = ac;
    columns[1] = ad;
    columns[2] = bc;
    columns[3] = bd;
    if (wide) {
      float ec = 0;
      float ed = 0;
      float fc = 0;
      float fd = 0;
      for (int column = 0; rowsEnd > 0 && column < 16; column++) {
        ec += columns[column + 64];
        ed += columns[column + 80];
        fc += columns[column + 96];
        fd += columns[column + 112];
      }
      for (int i = rowsEnd; i < length; i++) {
        ec += es[i] * cs[i];
        ed += es[i] * ds[i];
        fc += fs[i] * cs[i];
        fd += fs[i] * ds[i];
      }
      columns[4] = ec;
      columns[5] = ed;
      columns[6] = fc;
      columns[7] = fd;
    }
    return ac;
  }
}
