package dev.lanestep.kernel.loop;

import static dev.lanestep.kernel.loop.FloatLanes.HAS_MASKS;
import static dev.lanestep.kernel.loop.FloatLanes.LANES;
import static dev.lanestep.kernel.loop.FloatLanes.SPECIES;
import static jdk.incubator.vector.FloatVector.fromArray;

import jdk.incubator.vector.FloatVector;

/**
 * Moves values a share of the way to their targets. Minus infinity, a mask, is kept out of the gap,
 * which would be NaN. A gap that vanishes beside {@code dust} is none, or values that approach 0
 * would end as subnormal numbers, which are slow.
 */
record Approach(float share, float dust) {

  void run(float[] values, float[] targets, int length) {
    float lowest = -Float.MAX_VALUE;
    for (int i = 0; i < length; i += LANES) {
      FloatVector a = fromArray(SPECIES, values, i);
      FloatVector b = fromArray(SPECIES, targets, i);
      FloatVector gap =
          HAS_MASKS
              ? b.blend(lowest, b.lt(lowest)).sub(a.blend(lowest, a.lt(lowest)))
              : b.max(lowest).sub(a.max(lowest));
      a.add(gap.add(dust).sub(dust).mul(share)).intoArray(values, i);
    }
  }
}
