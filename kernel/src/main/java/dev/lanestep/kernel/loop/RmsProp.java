package dev.lanestep.kernel.loop;

import static dev.lanestep.kernel.loop.FloatLanes.LANES;
import static dev.lanestep.kernel.loop.FloatLanes.SPECIES;
import static jdk.incubator.vector.FloatVector.fromArray;

import jdk.incubator.vector.FloatVector;

/** RMSProp. Centered, {@code v} is the variance itself. */
record RmsProp(
    boolean decays,
    float weightDecay,
    float gain,
    boolean centered,
    float meanGain,
    float decay,
    float squareGain,
    float epsilon,
    boolean insideRoot,
    boolean hasMomentum,
    float momentum,
    float momentumGain,
    float rate) {

  void run(
      float[] weights,
      float[] gradients,
      float[] squares,
      @Only("centered") float[] means,
      @Only("hasMomentum") float[] buffers,
      int length) {
    for (int i = 0; i < length; i += LANES) {
      FloatVector p = fromArray(SPECIES, weights, i);
      FloatVector g = fromArray(SPECIES, gradients, i);
      if (decays) {
        g = g.add(p.mul(weightDecay));
      }
      g = g.mul(gain);
      FloatVector d = g;
      if (centered) {
        FloatVector mean = fromArray(SPECIES, means, i);
        d = g.sub(mean);
        mean.add(d.mul(meanGain)).intoArray(means, i);
      }
      FloatVector v = fromArray(SPECIES, squares, i).mul(decay).add(d.mul(d).mul(squareGain));
      v.intoArray(squares, i);
      FloatVector b = g.div(insideRoot ? v.add(epsilon).sqrt() : v.sqrt().add(epsilon));
      if (hasMomentum) {
        b = b.mul(momentumGain).add(fromArray(SPECIES, buffers, i).mul(momentum));
        b.intoArray(buffers, i);
      }
      p.sub(b.mul(rate)).intoArray(weights, i);
    }
  }
}
