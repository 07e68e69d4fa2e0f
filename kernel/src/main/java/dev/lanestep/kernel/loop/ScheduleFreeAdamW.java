package dev.lanestep.kernel.loop;

import static dev.lanestep.kernel.loop.FloatLanes.HAS_MASKS;
import static dev.lanestep.kernel.loop.FloatLanes.LANES;
import static dev.lanestep.kernel.loop.FloatLanes.SPECIES;
import static jdk.incubator.vector.FloatVector.fromArray;

import jdk.incubator.vector.FloatVector;

/**
 * Schedule-free AdamW. The weights go a {@code share} of the way to {@code z}, and follow a part of
 * its move. Minus infinity, a mask, is kept out of both, and so stays what it is.
 */
record ScheduleFreeAdamW(
    float beta2,
    float rootGain,
    float epsilon,
    float rate,
    boolean decays,
    float shrinkage,
    float share,
    float following) {

  void run(float[] weights, float[] gradients, float[] squares, float[] iterates, int length) {
    float lowest = -Float.MAX_VALUE;
    for (int i = 0; i < length; i += LANES) {
      FloatVector p = fromArray(SPECIES, weights, i);
      FloatVector z = fromArray(SPECIES, iterates, i);
      FloatVector g = fromArray(SPECIES, gradients, i);
      FloatVector r = g.mul(rootGain);
      FloatVector v = fromArray(SPECIES, squares, i).mul(beta2).add(r.mul(r));
      v.intoArray(squares, i);
      FloatVector y = HAS_MASKS ? p.blend(lowest, p.lt(lowest)) : p.max(lowest);
      FloatVector gap = y.sub(HAS_MASKS ? z.blend(lowest, z.lt(lowest)) : z.max(lowest));
      FloatVector move = g.div(v.sqrt().add(epsilon)).mul(rate);
      if (decays) {
        move = move.add(y.mul(shrinkage));
      }
      z.sub(move).intoArray(iterates, i);
      p.sub(gap.mul(share).add(move.mul(following))).intoArray(weights, i);
    }
  }
}
