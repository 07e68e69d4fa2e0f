package dev.lanestep.kernel.loop;

import static dev.lanestep.kernel.loop.FloatLanes.LANES;
import static dev.lanestep.kernel.loop.FloatLanes.SPECIES;
import static jdk.incubator.vector.FloatVector.fromArray;

import jdk.incubator.vector.FloatVector;

/** AdaDelta. One root of a quotient would be cheaper, but that quotient can underflow. */
record AdaDelta(
    boolean decays,
    float weightDecay,
    float gain,
    float decay,
    float squareGain,
    float epsilon,
    float rate) {

  void run(float[] weights, float[] gradients, float[] squares, float[] moves, int length) {
    for (int i = 0; i < length; i += LANES) {
      FloatVector p = fromArray(SPECIES, weights, i);
      FloatVector g = fromArray(SPECIES, gradients, i);
      if (decays) {
        g = g.add(p.mul(weightDecay));
      }
      g = g.mul(gain);
      FloatVector v = fromArray(SPECIES, squares, i).mul(decay).add(g.mul(g).mul(squareGain));
      FloatVector a = fromArray(SPECIES, moves, i);
      FloatVector d = g.div(v.add(epsilon).sqrt()).mul(a.add(epsilon).sqrt());
      v.intoArray(squares, i);
      a.mul(decay).add(d.mul(d).mul(squareGain)).intoArray(moves, i);
      p.sub(d.mul(rate)).intoArray(weights, i);
    }
  }
}
