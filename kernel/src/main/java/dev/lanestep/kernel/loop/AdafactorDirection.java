package dev.lanestep.kernel.loop;

import static dev.lanestep.kernel.loop.FloatLanes.HAS_MASKS;
import static dev.lanestep.kernel.loop.FloatLanes.LANES;
import static dev.lanestep.kernel.loop.FloatLanes.SPECIES;
import static jdk.incubator.vector.FloatVector.fromArray;

import jdk.incubator.vector.FloatVector;
import jdk.incubator.vector.VectorOperators;

/**
 * Adafactor's direction: the gradient times a factor of at most {@code cap}. For a matrix that is
 * found in {@code directions}. For a {@code vector} it comes from the variances, which advance.
 */
record AdafactorDirection(boolean vector, float keep, float rootGain, float gain, float cap) {

  void run(float[] directions, float[] gradients, @Only("vector") float[] variances, int length) {
    for (int i = 0; i < length; i += LANES) {
      FloatVector g = fromArray(SPECIES, gradients, i);
      FloatVector f;
      if (vector) {
        FloatVector r = g.mul(rootGain);
        FloatVector v = fromArray(SPECIES, variances, i).mul(keep).add(r.mul(r));
        v.intoArray(variances, i);
        f = FloatVector.broadcast(SPECIES, 1f).div(v.sqrt());
      } else {
        f = fromArray(SPECIES, directions, i);
      }
      f = HAS_MASKS ? f.blend(cap, f.compare(VectorOperators.GT, cap)) : f.min(cap);
      g.mul(gain).mul(f).intoArray(directions, i);
    }
  }
}
