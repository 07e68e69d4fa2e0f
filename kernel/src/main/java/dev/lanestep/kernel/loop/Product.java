package dev.lanestep.kernel.loop;

import static dev.lanestep.kernel.loop.FloatLanes.LANES;
import static dev.lanestep.kernel.loop.FloatLanes.SPECIES;
import static jdk.incubator.vector.FloatVector.broadcast;
import static jdk.incubator.vector.FloatVector.fromArray;
import static jdk.incubator.vector.FloatVector.zero;

import jdk.incubator.vector.FloatVector;

/**
 * {@code sums += share transpose(left) right}, where the sums are one patch and each factor has
 * {@code length / 32} rows. A lane adds up its products from the first row to the last, so no
 * vector width changes the order. Results are rounded by the {@code grain}, which keeps later
 * products normal.
 */
record Product(float share, float grain) {

  @OnPatches
  void run(float[] left, float[] right, float[] sums, int length) {
    int end = length & -32;
    // Eight rows by two vectors: with fewer sums, the loads and not the arithmetic set the pace.
    for (int row = 0; row < 32; row += 8) {
      for (int column = 0; column < 32; column += 2 * LANES) {
        FloatVector a0 = zero(SPECIES), b0 = zero(SPECIES);
        FloatVector a1 = zero(SPECIES), b1 = zero(SPECIES);
        FloatVector a2 = zero(SPECIES), b2 = zero(SPECIES);
        FloatVector a3 = zero(SPECIES), b3 = zero(SPECIES);
        FloatVector a4 = zero(SPECIES), b4 = zero(SPECIES);
        FloatVector a5 = zero(SPECIES), b5 = zero(SPECIES);
        FloatVector a6 = zero(SPECIES), b6 = zero(SPECIES);
        FloatVector a7 = zero(SPECIES), b7 = zero(SPECIES);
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
        a0.mul(share).add(fromArray(SPECIES, sums, at)).intoArray(sums, at);
        a1.mul(share).add(fromArray(SPECIES, sums, at + 32)).intoArray(sums, at + 32);
        a2.mul(share).add(fromArray(SPECIES, sums, at + 64)).intoArray(sums, at + 64);
        a3.mul(share).add(fromArray(SPECIES, sums, at + 96)).intoArray(sums, at + 96);
        a4.mul(share).add(fromArray(SPECIES, sums, at + 128)).intoArray(sums, at + 128);
        a5.mul(share).add(fromArray(SPECIES, sums, at + 160)).intoArray(sums, at + 160);
        a6.mul(share).add(fromArray(SPECIES, sums, at + 192)).intoArray(sums, at + 192);
        a7.mul(share).add(fromArray(SPECIES, sums, at + 224)).intoArray(sums, at + 224);
        at += LANES;
        b0.mul(share).add(fromArray(SPECIES, sums, at)).intoArray(sums, at);
        b1.mul(share).add(fromArray(SPECIES, sums, at + 32)).intoArray(sums, at + 32);
        b2.mul(share).add(fromArray(SPECIES, sums, at + 64)).intoArray(sums, at + 64);
        b3.mul(share).add(fromArray(SPECIES, sums, at + 96)).intoArray(sums, at + 96);
        b4.mul(share).add(fromArray(SPECIES, sums, at + 128)).intoArray(sums, at + 128);
        b5.mul(share).add(fromArray(SPECIES, sums, at + 160)).intoArray(sums, at + 160);
        b6.mul(share).add(fromArray(SPECIES, sums, at + 192)).intoArray(sums, at + 192);
        b7.mul(share).add(fromArray(SPECIES, sums, at + 224)).intoArray(sums, at + 224);
      }
    }
    for (int i = 0; i < 32 * 32; i += LANES) {
      fromArray(SPECIES, sums, i).add(grain).sub(grain).intoArray(sums, i);
    }
  }
}
