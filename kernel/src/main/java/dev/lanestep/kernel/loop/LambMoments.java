package dev.lanestep.kernel.loop;

import static dev.lanestep.kernel.loop.FloatLanes.HAS_MASKS;
import static dev.lanestep.kernel.loop.FloatLanes.LANES;
import static dev.lanestep.kernel.loop.FloatLanes.SPECIES;
import static jdk.incubator.vector.FloatVector.fromArray;

import jdk.incubator.vector.FloatVector;

/** LAMB's first loop: advances Adam's moments, and leaves the direction of the step. */
record LambMoments(
    float beta1,
    float meanGain,
    float beta2,
    float rootGain,
    float correction,
    float epsilon,
    boolean decays,
    float weightDecay) {

  void run(
      float[] weights,
      float[] gradients,
      float[] means,
      float[] squares,
      float[] directions,
      int length) {
    float lowest = -Float.MAX_VALUE; // A weight of minus infinity, less itself, would be NaN.
    for (int i = 0; i < length; i += LANES) {
      FloatVector g = fromArray(SPECIES, gradients, i);
      FloatVector r = g.mul(rootGain);
      FloatVector m = fromArray(SPECIES, means, i).mul(beta1).add(g.mul(meanGain));
      FloatVector v = fromArray(SPECIES, squares, i).mul(beta2).add(r.mul(r));
      FloatVector u = m.mul(correction).div(v.sqrt().add(epsilon));
      if (decays) {
        FloatVector d = fromArray(SPECIES, weights, i).mul(weightDecay);
        u = u.add(HAS_MASKS ? d.blend(lowest, d.lt(lowest)) : d.max(lowest));
      }
      m.intoArray(means, i);
      v.intoArray(squares, i);
      u.intoArray(directions, i);
    }
  }
}
