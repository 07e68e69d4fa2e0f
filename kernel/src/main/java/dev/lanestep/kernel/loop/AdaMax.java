package dev.lanestep.kernel.loop;

import static dev.lanestep.kernel.loop.FloatLanes.LANES;
import static dev.lanestep.kernel.loop.FloatLanes.SPECIES;
import static jdk.incubator.vector.FloatVector.fromArray;

import jdk.incubator.vector.FloatVector;

/** AdaMax. */
record AdaMax(
    boolean decays,
    float weightDecay,
    float gain,
    float beta1,
    float meanGain,
    float beta2,
    float epsilon,
    float rate) {

  void run(float[] weights, float[] gradients, float[] means, float[] peaks, int length) {
    for (int i = 0; i < length; i += LANES) {
      FloatVector p = fromArray(SPECIES, weights, i);
      FloatVector g = fromArray(SPECIES, gradients, i);
      if (decays) {
        g = g.add(p.mul(weightDecay));
      }
      FloatVector m = fromArray(SPECIES, means, i).mul(beta1).add(g.mul(meanGain));
      FloatVector u = fromArray(SPECIES, peaks, i).mul(beta2).max(g.mul(gain).abs().add(epsilon));
      m.intoArray(means, i);
      u.intoArray(peaks, i);
      p.sub(m.div(u).mul(rate)).intoArray(weights, i);
    }
  }
}
