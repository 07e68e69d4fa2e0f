package dev.lanestep.kernel.loop;

import static dev.lanestep.kernel.loop.FloatLanes.LANES;
import static dev.lanestep.kernel.loop.FloatLanes.SPECIES;
import static jdk.incubator.vector.FloatVector.fromArray;

import jdk.incubator.vector.FloatVector;

/** AdaGrad. */
record AdaGrad(
    boolean decays, float weightDecay, float gain, float epsilon, boolean insideRoot, float rate) {

  void run(float[] weights, float[] gradients, float[] sums, int length) {
    for (int i = 0; i < length; i += LANES) {
      FloatVector p = fromArray(SPECIES, weights, i);
      FloatVector g = fromArray(SPECIES, gradients, i);
      if (decays) {
        g = g.add(p.mul(weightDecay));
      }
      g = g.mul(gain);
      FloatVector s = fromArray(SPECIES, sums, i).add(g.mul(g));
      s.intoArray(sums, i);
      FloatVector root = insideRoot ? s.add(epsilon).sqrt() : s.sqrt().add(epsilon);
      p.sub(g.mul(rate).div(root)).intoArray(weights, i);
    }
  }
}
