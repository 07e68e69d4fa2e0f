package dev.lanestep.kernel.vector;

import dev.lanestep.kernel.AdaGradStep;
import dev.lanestep.kernel.RuleLoop;
import jdk.incubator.vector.FloatVector;
import jdk.incubator.vector.VectorSpecies;

/** {@link AdaGradStep} in lanes. */
public final class VectorFloatAdaGrad implements RuleLoop<AdaGradStep, float[]> {
  private static final VectorSpecies<Float> SPECIES = FloatVector.SPECIES_PREFERRED;

  @Override
  public int update(
      AdaGradStep step,
      float[] weights,
      int weightAt,
      float[] gradients,
      int gradientAt,
      float[][] state,
      int stateAt,
      int length) {
    float weightDecay = (float) step.weightDecay();
    float gain = (float) step.gain();
    float epsilon = (float) step.epsilon();
    float rate = (float) step.rate();
    boolean decays = weightDecay != 0;
    boolean insideRoot = step.insideRoot();
    float[] sums = state[0];
    int bound = SPECIES.loopBound(length);
    for (int i = 0; i < bound; i += SPECIES.length()) {
      FloatVector p = FloatVector.fromArray(SPECIES, weights, weightAt + i);
      FloatVector g = FloatVector.fromArray(SPECIES, gradients, gradientAt + i);
      if (decays) {
        g = g.add(p.mul(weightDecay));
      }
      g = g.mul(gain);
      FloatVector s = FloatVector.fromArray(SPECIES, sums, stateAt + i).add(g.mul(g));
      s.intoArray(sums, stateAt + i);
      FloatVector root = insideRoot ? s.add(epsilon).sqrt() : s.sqrt().add(epsilon);
      FloatVector update = g.mul(rate).div(root);
      p.sub(update).intoArray(weights, weightAt + i);
    }
    return bound;
  }
}
