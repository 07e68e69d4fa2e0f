package dev.lanestep.kernel.vector;

import dev.lanestep.kernel.RuleLoop;
import dev.lanestep.kernel.SgdStep;
import jdk.incubator.vector.FloatVector;
import jdk.incubator.vector.VectorSpecies;

/** {@link SgdStep} in lanes. */
public final class VectorFloatSgd implements RuleLoop<SgdStep, float[]> {
  private static final VectorSpecies<Float> SPECIES = FloatVector.SPECIES_PREFERRED;

  @Override
  public int update(
      SgdStep step,
      float[] weights,
      int weightAt,
      float[] gradients,
      int gradientAt,
      float[][] state,
      int stateAt,
      int length) {
    float weightDecay = (float) step.weightDecay();
    float gain = (float) step.gain();
    float momentum = (float) step.momentum();
    float rate = (float) step.rate();
    boolean decays = weightDecay != 0;
    boolean hasMomentum = step.momentum() != 0;
    boolean nesterov = step.nesterov();
    float[] buffers = hasMomentum ? state[0] : weights;
    int bound = SPECIES.loopBound(length);
    for (int i = 0; i < bound; i += SPECIES.length()) {
      FloatVector p = FloatVector.fromArray(SPECIES, weights, weightAt + i);
      FloatVector g = FloatVector.fromArray(SPECIES, gradients, gradientAt + i);
      if (decays) {
        g = g.add(p.mul(weightDecay));
      }
      g = g.mul(gain);
      if (hasMomentum) {
        FloatVector b = FloatVector.fromArray(SPECIES, buffers, stateAt + i).mul(momentum).add(g);
        b.intoArray(buffers, stateAt + i);
        g = nesterov ? b.mul(momentum).add(g) : b;
      }
      FloatVector update = g.mul(rate);
      p.sub(update).intoArray(weights, weightAt + i);
    }
    return bound;
  }
}
