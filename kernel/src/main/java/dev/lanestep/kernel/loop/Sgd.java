package dev.lanestep.kernel.loop;

import static dev.lanestep.kernel.loop.FloatLanes.LANES;
import static dev.lanestep.kernel.loop.FloatLanes.SPECIES;
import static jdk.incubator.vector.FloatVector.fromArray;

import jdk.incubator.vector.FloatVector;

/** Gradient descent. */
record Sgd(
    boolean decays,
    float weightDecay,
    float gain,
    boolean hasMomentum,
    float momentum,
    boolean nesterov,
    float rate) {

  void run(float[] weights, float[] gradients, @Only("hasMomentum") float[] buffers, int length) {
    for (int i = 0; i < length; i += LANES) {
      FloatVector p = fromArray(SPECIES, weights, i);
      FloatVector g = fromArray(SPECIES, gradients, i);
      if (decays) {
        g = g.add(p.mul(weightDecay));
      }
      g = g.mul(gain);
      if (hasMomentum) {
        FloatVector b = fromArray(SPECIES, buffers, i).mul(momentum).add(g);
        b.intoArray(buffers, i);
        g = nesterov ? b.mul(momentum).add(g) : b;
      }
      p.sub(g.mul(rate)).intoArray(weights, i);
    }
  }
}
