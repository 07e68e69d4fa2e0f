package dev.lanestep.kernel.loop;

import static dev.lanestep.kernel.loop.FloatLanes.LANES;
import static dev.lanestep.kernel.loop.FloatLanes.SPECIES;
import static jdk.incubator.vector.FloatVector.fromArray;

import jdk.incubator.vector.FloatVector;

/** RAdam. Until it is {@code rectified}, the squares are kept but do not scale the step. */
record RAdam(
    boolean decays,
    float weightDecay,
    float beta1,
    float meanGain,
    float beta2,
    float rootGain,
    boolean rectified,
    float epsilon,
    float shrink,
    float rate) {

  void run(float[] weights, float[] gradients, float[] means, float[] squares, int length) {
    for (int i = 0; i < length; i += LANES) {
      FloatVector p = fromArray(SPECIES, weights, i);
      FloatVector g = fromArray(SPECIES, gradients, i);
      if (decays) {
        g = g.add(p.mul(weightDecay));
      }
      FloatVector r = g.mul(rootGain);
      FloatVector m = fromArray(SPECIES, means, i).mul(beta1).add(g.mul(meanGain));
      FloatVector v = fromArray(SPECIES, squares, i).mul(beta2).add(r.mul(r));
      m.intoArray(means, i);
      v.intoArray(squares, i);
      FloatVector move = rectified ? m.mul(rate).div(v.sqrt().add(epsilon)) : m.mul(rate);
      p.mul(shrink).sub(move).intoArray(weights, i);
    }
  }
}
