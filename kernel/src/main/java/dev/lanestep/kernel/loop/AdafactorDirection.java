package dev.lanestep.kernel.loop;

import static dev.lanestep.kernel.loop.FloatLanes.HAS_MASKS;
import static dev.lanestep.kernel.loop.FloatLanes.LANES;
import static dev.lanestep.kernel.loop.FloatLanes.SPECIES;
import static jdk.incubator.vector.FloatVector.fromArray;

import jdk.incubator.vector.FloatVector;
import jdk.incubator.vector.VectorOperators;

/**
 * Adafactor's direction: the gradient times a factor of at most {@code 1 / epsilon}. The factor is
 * found in {@code directions}, unless each weight has its {@code own} variance, which then
 * advances. Matrices of one element keep that {@code twice}, for the row and for the column.
 */
record AdafactorDirection(
    boolean own, boolean twice, float keep, float rootGain, float gain, float epsilon) {

  void run(
      float[] directions,
      float[] gradients,
      @Only("own") float[] variances,
      @Only("twice") float[] copies,
      int length) {
    float cap = 1 / epsilon;
    for (int i = 0; i < length; i += LANES) {
      FloatVector g = fromArray(SPECIES, gradients, i);
      FloatVector f;
      if (own) {
        FloatVector r = g.mul(rootGain);
        FloatVector v = fromArray(SPECIES, variances, i).mul(keep).add(r.mul(r));
        v.intoArray(variances, i);
        if (twice) {
          v.intoArray(copies, i);
        }
        f = twice ? v.max(epsilon).sqrt().div(v) : FloatVector.broadcast(SPECIES, 1f).div(v.sqrt());
      } else {
        f = fromArray(SPECIES, directions, i);
      }
      f = HAS_MASKS ? f.blend(cap, f.compare(VectorOperators.GT, cap)) : f.min(cap);
      g.mul(gain).mul(f).intoArray(directions, i);
    }
  }
}
