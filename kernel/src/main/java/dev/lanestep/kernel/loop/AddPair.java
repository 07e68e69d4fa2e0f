package dev.lanestep.kernel.loop;

import static dev.lanestep.kernel.loop.FloatLanes.LANES;
import static dev.lanestep.kernel.loop.FloatLanes.SPECIES;
import static jdk.incubator.vector.FloatVector.fromArray;

import jdk.incubator.vector.FloatVector;

/** {@code sums += gradientShare gradients + moveShare moves}, for a pair of L-BFGS's history. */
record AddPair(float gradientShare, float moveShare) {

  void run(float[] sums, float[] gradients, float[] moves, int length) {
    for (int i = 0; i < length; i += LANES) {
      FloatVector y = fromArray(SPECIES, gradients, i).mul(gradientShare);
      FloatVector s = fromArray(SPECIES, moves, i).mul(moveShare);
      fromArray(SPECIES, sums, i).add(y.add(s)).intoArray(sums, i);
    }
  }
}
