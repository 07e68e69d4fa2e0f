package dev.lanestep.kernel.loop;

import static dev.lanestep.kernel.loop.FloatLanes.LANES;
import static dev.lanestep.kernel.loop.FloatLanes.SPECIES;
import static jdk.incubator.vector.FloatVector.fromArray;

import jdk.incubator.vector.FloatVector;

/**
 * Zeroes what a direction would do uphill to a coordinate on an edge, and all that it would do to
 * one that is held. The gradients and freedoms are those of {@link Steepest}.
 */
record Trim() {

  void run(float[] directions, float[] gradients, float[] freedoms, int length) {
    for (int i = 0; i < length; i += LANES) {
      FloatVector d = fromArray(SPECIES, directions, i);
      FloatVector huge = fromArray(SPECIES, gradients, i).mul(Float.MAX_VALUE).mul(Float.MAX_VALUE);
      FloatVector uphill = huge.max(-1f).min(1f);
      FloatVector downhill = d.mul(uphill).min(0f).mul(uphill);
      FloatVector inside = fromArray(SPECIES, freedoms, i).sub(1f).max(0f);
      d.sub(downhill).mul(inside).add(downhill).intoArray(directions, i);
    }
  }
}
