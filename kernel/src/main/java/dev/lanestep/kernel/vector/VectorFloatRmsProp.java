package dev.lanestep.kernel.vector;

import dev.lanestep.kernel.RmsPropStep;
import dev.lanestep.kernel.RuleLoop;
import jdk.incubator.vector.FloatVector;
import jdk.incubator.vector.VectorSpecies;

/** {@link RmsPropStep} in lanes. */
public final class VectorFloatRmsProp implements RuleLoop<RmsPropStep, float[]> {
  private static final VectorSpecies<Float> SPECIES = FloatVector.SPECIES_PREFERRED;

  @Override
  public int update(
      RmsPropStep step,
      float[] weights,
      int weightAt,
      float[] gradients,
      int gradientAt,
      float[][] state,
      int stateAt,
      int length) {
    float weightDecay = (float) step.weightDecay();
    float gain = (float) step.gain();
    float meanGain = (float) step.meanGain();
    float decay = (float) step.decay();
    float squareGain = (float) step.squareGain();
    float epsilon = (float) step.epsilon();
    float momentum = (float) step.momentum();
    float momentumGain = (float) step.momentumGain();
    float rate = (float) step.rate();
    boolean decays = weightDecay != 0;
    boolean centered = step.centered();
    boolean insideRoot = step.insideRoot();
    boolean hasMomentum = step.momentum() != 0;
    float[] squares = state[0];
    float[] means = state[centered ? 1 : 0];
    float[] buffers = state[hasMomentum ? (centered ? 2 : 1) : 0];
    int bound = SPECIES.loopBound(length);
    for (int i = 0; i < bound; i += SPECIES.length()) {
      FloatVector p = FloatVector.fromArray(SPECIES, weights, weightAt + i);
      FloatVector g = FloatVector.fromArray(SPECIES, gradients, gradientAt + i);
      if (decays) {
        g = g.add(p.mul(weightDecay));
      }
      g = g.mul(gain);
      FloatVector d = g;
      if (centered) {
        FloatVector mean = FloatVector.fromArray(SPECIES, means, stateAt + i);
        d = g.sub(mean);
        mean.add(d.mul(meanGain)).intoArray(means, stateAt + i);
      }
      FloatVector v = FloatVector.fromArray(SPECIES, squares, stateAt + i);
      v = v.mul(decay).add(d.mul(d).mul(squareGain));
      v.intoArray(squares, stateAt + i);
      FloatVector b = g.div(insideRoot ? v.add(epsilon).sqrt() : v.sqrt().add(epsilon));
      if (hasMomentum) {
        FloatVector kept = FloatVector.fromArray(SPECIES, buffers, stateAt + i).mul(momentum);
        b = b.mul(momentumGain).add(kept);
        b.intoArray(buffers, stateAt + i);
      }
      FloatVector update = b.mul(rate);
      p.sub(update).intoArray(weights, weightAt + i);
    }
    return bound;
  }
}
