package dev.lanestep.kernel.loop;

import static dev.lanestep.kernel.loop.FloatLanes.LANES;
import static dev.lanestep.kernel.loop.FloatLanes.SPECIES;
import static jdk.incubator.vector.FloatVector.fromArray;

import jdk.incubator.vector.FloatVector;

/** Muon's momentum, and the direction that is then made orthogonal. */
record Muon(float momentum, float share, boolean nesterov) {

  void run(float[] directions, float[] gradients, float[] buffers, int length) {
    for (int i = 0; i < length; i += LANES) {
      FloatVector g = fromArray(SPECIES, gradients, i).mul(share);
      FloatVector b = fromArray(SPECIES, buffers, i).mul(momentum).add(g);
      b.intoArray(buffers, i);
      FloatVector direction = nesterov ? b.mul(momentum).add(g) : b;
      direction.intoArray(directions, i);
    }
  }
}
