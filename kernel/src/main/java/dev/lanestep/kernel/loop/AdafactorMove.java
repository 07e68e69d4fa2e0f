package dev.lanestep.kernel.loop;

import static dev.lanestep.kernel.loop.FloatLanes.HAS_MASKS;
import static dev.lanestep.kernel.loop.FloatLanes.LANES;
import static dev.lanestep.kernel.loop.FloatLanes.SPECIES;
import static jdk.incubator.vector.FloatVector.fromArray;

import dev.lanestep.kernel.Late;
import jdk.incubator.vector.FloatVector;
import jdk.incubator.vector.VectorOperators;

/**
 * Moves the weights along {@link AdafactorDirection}. Where weights have their {@code own}
 * variances, those stand in for the factors. The rate comes as its root, as beside a huge direction
 * it may underflow.
 */
record AdafactorMove(
    boolean own, boolean twice, float gain, float epsilon, float shrink, Late rootOfRate) {

  void run(float[] weights, float[] gradients, float[] factors, int length) {
    float root = (float) rootOfRate.value;
    float cap = 1 / epsilon;
    for (int i = 0; i < length; i += LANES) {
      FloatVector f = fromArray(SPECIES, factors, i);
      if (own) {
        f = twice ? f.max(epsilon).sqrt().div(f) : FloatVector.broadcast(SPECIES, 1f).div(f.sqrt());
      }
      f = HAS_MASKS ? f.blend(cap, f.compare(VectorOperators.GT, cap)) : f.min(cap);
      FloatVector u = fromArray(SPECIES, gradients, i).mul(gain).mul(f);
      FloatVector p = fromArray(SPECIES, weights, i);
      p.mul(shrink).sub(u.mul(root).mul(root)).intoArray(weights, i);
    }
  }
}
