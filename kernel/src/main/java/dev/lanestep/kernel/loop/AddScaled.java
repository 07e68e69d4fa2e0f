package dev.lanestep.kernel.loop;

import static dev.lanestep.kernel.loop.FloatLanes.LANES;
import static dev.lanestep.kernel.loop.FloatLanes.SPECIES;
import static jdk.incubator.vector.FloatVector.fromArray;

import jdk.incubator.vector.FloatVector;

/** {@code sums = keep sums + share gradients}; unless it {@code adds}, the sums are not read. */
record AddScaled(boolean adds, float keep, float share) {

  void run(float[] sums, float[] gradients, int length) {
    for (int i = 0; i < length; i += LANES) {
      FloatVector sum = fromArray(SPECIES, gradients, i).mul(share);
      if (adds) {
        sum = fromArray(SPECIES, sums, i).mul(keep).add(sum);
      }
      sum.intoArray(sums, i);
    }
  }
}
