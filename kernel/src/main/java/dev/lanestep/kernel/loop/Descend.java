package dev.lanestep.kernel.loop;

import static dev.lanestep.kernel.loop.FloatLanes.LANES;
import static dev.lanestep.kernel.loop.FloatLanes.SPECIES;
import static jdk.incubator.vector.FloatVector.fromArray;

import dev.lanestep.kernel.Late;
import jdk.incubator.vector.FloatVector;

/** Decays the weights, and moves them against a direction at a rate of the tensor's own. */
record Descend(float shrink, Late rate) {

  void run(float[] weights, float[] directions, int length) {
    float factor = (float) rate.value;
    for (int i = 0; i < length; i += LANES) {
      FloatVector update = fromArray(SPECIES, directions, i).mul(factor);
      FloatVector p = fromArray(SPECIES, weights, i);
      p.mul(shrink).sub(update).intoArray(weights, i);
    }
  }
}
