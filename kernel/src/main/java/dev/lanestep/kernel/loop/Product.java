package dev.lanestep.kernel.loop;

import static dev.lanestep.kernel.loop.FloatLanes.LANES;
import static dev.lanestep.kernel.loop.FloatLanes.SPECIES;
import static jdk.incubator.vector.FloatVector.broadcast;
import static jdk.incubator.vector.FloatVector.fromArray;
import static jdk.incubator.vector.FloatVector.zero;

import jdk.incubator.vector.FloatVector;

/**
 * {@code sums = transpose(left) right}, where the sums are one patch and each factor has {@code
 * length / 32} rows. A lane adds up its products from the first row to the last, so no vector width
 * changes the order.
 *
 * <p>It does nothing else: with twice the operations, C1 gives up on profiling it, and C2 may then
 * never get to it.
 */
record Product() {

  @OnPatches
  void run(float[] sums, float[] left, float[] right, int length) {
    int end = length & -32;
    // Eight rows by two vectors: with fewer sums, the loads and not the arithmetic set the pace.
    for (int row = 0; row < 32; row += 8) {
      for (int column = 0; column < 32; column += 2 * LANES) {
        FloatVector a0 = zero(SPECIES),
            a1 = a0,
            a2 = a0,
            a3 = a0,
            a4 = a0,
            a5 = a0,
            a6 = a0,
            a7 = a0;
        FloatVector b0 = a0, b1 = a0, b2 = a0, b3 = a0, b4 = a0, b5 = a0, b6 = a0, b7 = a0;
        for (int k = 0; k < end; k += 32) {
          FloatVector a = fromArray(SPECIES, right, k + column);
          FloatVector b = fromArray(SPECIES, right, k + column + LANES);
          FloatVector x = broadcast(SPECIES, left[k + row]);
          a0 = a0.add(x.mul(a));
          b0 = b0.add(x.mul(b));
          x = broadcast(SPECIES, left[k + row + 1]);
          a1 = a1.add(x.mul(a));
          b1 = b1.add(x.mul(b));
          x = broadcast(SPECIES, left[k + row + 2]);
          a2 = a2.add(x.mul(a));
          b2 = b2.add(x.mul(b));
          x = broadcast(SPECIES, left[k + row + 3]);
          a3 = a3.add(x.mul(a));
          b3 = b3.add(x.mul(b));
          x = broadcast(SPECIES, left[k + row + 4]);
          a4 = a4.add(x.mul(a));
          b4 = b4.add(x.mul(b));
          x = broadcast(SPECIES, left[k + row + 5]);
          a5 = a5.add(x.mul(a));
          b5 = b5.add(x.mul(b));
          x = broadcast(SPECIES, left[k + row + 6]);
          a6 = a6.add(x.mul(a));
          b6 = b6.add(x.mul(b));
          x = broadcast(SPECIES, left[k + row + 7]);
          a7 = a7.add(x.mul(a));
          b7 = b7.add(x.mul(b));
        }
        int at = 32 * row + column;
        a0.intoArray(sums, at);
        a1.intoArray(sums, at + 32);
        a2.intoArray(sums, at + 64);
        a3.intoArray(sums, at + 96);
        a4.intoArray(sums, at + 128);
        a5.intoArray(sums, at + 160);
        a6.intoArray(sums, at + 192);
        a7.intoArray(sums, at + 224);
        at += LANES;
        b0.intoArray(sums, at);
        b1.intoArray(sums, at + 32);
        b2.intoArray(sums, at + 64);
        b3.intoArray(sums, at + 96);
        b4.intoArray(sums, at + 128);
        b5.intoArray(sums, at + 160);
        b6.intoArray(sums, at + 192);
        b7.intoArray(sums, at + 224);
      }
    }
  }
}
