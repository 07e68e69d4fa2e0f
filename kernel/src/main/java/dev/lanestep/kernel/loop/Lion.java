package dev.lanestep.kernel.loop;

import static dev.lanestep.kernel.loop.FloatLanes.HAS_MASKS;
import static dev.lanestep.kernel.loop.FloatLanes.LANES;
import static dev.lanestep.kernel.loop.FloatLanes.SPECIES;
import static jdk.incubator.vector.FloatVector.fromArray;

import jdk.incubator.vector.FloatVector;
import jdk.incubator.vector.VectorOperators;

/** Lion. The sign of a zero or a NaN is that same value. */
record Lion(float beta1, float blendGain, float beta2, float meanGain, float shrink, float rate) {

  void run(float[] weights, float[] gradients, float[] means, int length) {
    for (int i = 0; i < length; i += LANES) {
      FloatVector p = fromArray(SPECIES, weights, i);
      FloatVector g = fromArray(SPECIES, gradients, i);
      FloatVector m = fromArray(SPECIES, means, i);
      FloatVector c = m.mul(beta1).add(g.mul(blendGain));
      // Without masks, all but 0 is scaled past 1 and clamped.
      FloatVector sign =
          HAS_MASKS
              ? c.blend(1f, c.compare(VectorOperators.GT, 0f)).blend(-1f, c.lt(0f))
              : c.mul(Float.MAX_VALUE).mul(Float.MAX_VALUE).max(-1f).min(1f);
      m.mul(beta2).add(g.mul(meanGain)).intoArray(means, i);
      p.mul(shrink).sub(sign.mul(rate)).intoArray(weights, i);
    }
  }
}
