package dev.lanestep.kernel.loop;

import static dev.lanestep.kernel.loop.FloatLanes.HAS_MASKS;
import static dev.lanestep.kernel.loop.FloatLanes.LANES;
import static dev.lanestep.kernel.loop.FloatLanes.SPECIES;
import static jdk.incubator.vector.FloatVector.fromArray;

import dev.lanestep.kernel.Late;
import jdk.incubator.vector.FloatVector;
import jdk.incubator.vector.VectorOperators;

/**
 * Moves the weights along {@link AdafactorDirection}. For a {@code vector}, the factors are still
 * its variances. The rate comes as its root, as beside a huge direction it may underflow.
 */
record AdafactorMove(boolean vector, float gain, float cap, float shrink, Late rootOfRate) {

  void run(float[] weights, float[] gradients, float[] factors, int length) {
    float root = (float) rootOfRate.value;
    for (int i = 0; i < length; i += LANES) {
      FloatVector f = fromArray(SPECIES, factors, i);
      if (vector) {
        f = FloatVector.broadcast(SPECIES, 1f).div(f.sqrt());
      }
      f = HAS_MASKS ? f.blend(cap, f.compare(VectorOperators.GT, cap)) : f.min(cap);
      FloatVector u = fromArray(SPECIES, gradients, i).mul(gain).mul(f);
      FloatVector p = fromArray(SPECIES, weights, i);
      p.mul(shrink).sub(u.mul(root).mul(root)).intoArray(weights, i);
    }
  }
}
