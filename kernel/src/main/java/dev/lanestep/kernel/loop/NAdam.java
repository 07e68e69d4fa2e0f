package dev.lanestep.kernel.loop;

import static dev.lanestep.kernel.loop.FloatLanes.LANES;
import static dev.lanestep.kernel.loop.FloatLanes.SPECIES;
import static jdk.incubator.vector.FloatVector.fromArray;

import jdk.incubator.vector.FloatVector;

/** NAdam, whose update has a share of the mean and one of the gradient. */
record NAdam(
    boolean decays,
    float weightDecay,
    float beta1,
    float meanGain,
    float beta2,
    float rootGain,
    float epsilon,
    boolean insideRoot,
    float shrink,
    float meanRate,
    float gradientRate) {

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
      FloatVector root = insideRoot ? v.add(epsilon).sqrt() : v.sqrt().add(epsilon);
      FloatVector ahead = m.mul(meanRate).add(g.mul(gradientRate));
      p.mul(shrink).sub(ahead.div(root)).intoArray(weights, i);
    }
  }
}
