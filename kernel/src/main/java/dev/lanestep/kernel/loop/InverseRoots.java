package dev.lanestep.kernel.loop;

import static dev.lanestep.kernel.loop.FloatLanes.LANES;
import static dev.lanestep.kernel.loop.FloatLanes.SPECIES;
import static jdk.incubator.vector.FloatVector.fromArray;

import dev.lanestep.kernel.Late;
import jdk.incubator.vector.FloatVector;

/** Adds a share of some sums to running means, and leaves the inverse roots of those. */
record InverseRoots(float keep, Late shareOfSum) {

  void run(float[] roots, float[] sums, float[] means, int length) {
    float share = (float) shareOfSum.value;
    for (int i = 0; i < length; i += LANES) {
      FloatVector term = fromArray(SPECIES, sums, i).mul(share);
      FloatVector mean = fromArray(SPECIES, means, i).mul(keep).add(term);
      mean.intoArray(means, i);
      FloatVector.broadcast(SPECIES, 1f).div(mean.sqrt()).intoArray(roots, i);
    }
  }
}
