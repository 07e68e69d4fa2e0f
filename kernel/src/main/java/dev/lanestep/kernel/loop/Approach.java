package dev.lanestep.kernel.loop;

import static dev.lanestep.kernel.loop.FloatLanes.LANES;
import static dev.lanestep.kernel.loop.FloatLanes.SPECIES;
import static jdk.incubator.vector.FloatVector.fromArray;

import jdk.incubator.vector.FloatVector;

/**
 * Moves values a share of the way to their targets, and keeps the rest. Minus infinity, a mask,
 * stays what it is, which costs more if the share is negative and so {@code recedes}. Values that
 * vanish beside {@code dust} become 0, or they would end as subnormal numbers, which are slow.
 */
record Approach(boolean recedes, float keep, float share, float dust) {

  void run(float[] values, float[] targets, int length) {
    for (int i = 0; i < length; i += LANES) {
      FloatVector a = fromArray(SPECIES, values, i);
      FloatVector b = fromArray(SPECIES, targets, i);
      FloatVector moved =
          recedes
              ? a.add(b.max(-Float.MAX_VALUE).sub(a.max(-Float.MAX_VALUE)).mul(share))
              : a.mul(keep).add(b.mul(share));
      moved.add(dust).sub(dust).intoArray(values, i);
    }
  }
}
