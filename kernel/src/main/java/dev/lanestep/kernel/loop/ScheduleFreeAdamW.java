package dev.lanestep.kernel.loop;

import static dev.lanestep.kernel.loop.FloatLanes.HAS_MASKS;
import static dev.lanestep.kernel.loop.FloatLanes.LANES;
import static dev.lanestep.kernel.loop.FloatLanes.SPECIES;
import static jdk.incubator.vector.FloatVector.fromArray;

import jdk.incubator.vector.FloatVector;

/**
 * Schedule-free AdamW. The weights {@code keep} a part of themselves, take the rest from {@code z},
 * and follow a part of its move. Minus infinity, a mask, stays what it is.
 */
record ScheduleFreeAdamW(
    float beta2,
    float rootGain,
    float epsilon,
    float rate,
    boolean decays,
    float shrinkage,
    float keep,
    float following) {

  void run(float[] weights, float[] gradients, float[] squares, float[] iterates, int length) {
    // These sum to 1 once rounded, or the weights would drift. A mask times 0 would be NaN.
    float kept = keep + 0x1p-100f;
    float taken = 1f - keep + 0x1p-100f;
    float lowest = -Float.MAX_VALUE;
    for (int i = 0; i < length; i += LANES) {
      FloatVector p = fromArray(SPECIES, weights, i);
      FloatVector z = fromArray(SPECIES, iterates, i);
      FloatVector g = fromArray(SPECIES, gradients, i);
      FloatVector r = g.mul(rootGain);
      FloatVector v = fromArray(SPECIES, squares, i).mul(beta2).add(r.mul(r));
      v.intoArray(squares, i);
      FloatVector move = g.div(v.sqrt().add(epsilon)).mul(rate);
      if (decays) {
        FloatVector finite = HAS_MASKS ? p.blend(lowest, p.lt(lowest)) : p.max(lowest);
        move = move.add(finite.mul(shrinkage));
      }
      z.sub(move).intoArray(iterates, i);
      p.mul(kept).sub(move.mul(following).sub(z.mul(taken))).intoArray(weights, i);
    }
  }
}
