package dev.lanestep.kernel.vector;

import dev.lanestep.kernel.NAdamStep;
import dev.lanestep.kernel.RuleLoop;
import jdk.incubator.vector.FloatVector;
import jdk.incubator.vector.VectorSpecies;

/** {@link NAdamStep} in lanes. */
public final class VectorFloatNAdam implements RuleLoop<NAdamStep, float[]> {
  private static final VectorSpecies<Float> SPECIES = FloatVector.SPECIES_PREFERRED;

  @Override
  public int update(
      NAdamStep step,
      float[] weights,
      int weightAt,
      float[] gradients,
      int gradientAt,
      float[][] state,
      int stateAt,
      int length) {
    float weightDecay = (float) step.weightDecay();
    float beta1 = (float) step.beta1();
    float meanGain = (float) step.meanGain();
    float beta2 = (float) step.beta2();
    float rootGain = (float) step.rootGain();
    float epsilon = (float) step.epsilon();
    float shrink = (float) step.shrink();
    float meanRate = (float) step.meanRate();
    float gradientRate = (float) step.gradientRate();
    boolean decays = weightDecay != 0;
    boolean insideRoot = step.insideRoot();
    float[] means = state[0];
    float[] squares = state[1];
    int bound = SPECIES.loopBound(length);
    for (int i = 0; i < bound; i += SPECIES.length()) {
      FloatVector p = FloatVector.fromArray(SPECIES, weights, weightAt + i);
      FloatVector g = FloatVector.fromArray(SPECIES, gradients, gradientAt + i);
      if (decays) {
        g = g.add(p.mul(weightDecay));
      }
      FloatVector m = FloatVector.fromArray(SPECIES, means, stateAt + i);
      FloatVector v = FloatVector.fromArray(SPECIES, squares, stateAt + i);
      FloatVector r = g.mul(rootGain);
      m = m.mul(beta1).add(g.mul(meanGain));
      v = v.mul(beta2).add(r.mul(r));
      m.intoArray(means, stateAt + i);
      v.intoArray(squares, stateAt + i);
      FloatVector root = insideRoot ? v.add(epsilon).sqrt() : v.sqrt().add(epsilon);
      FloatVector ahead = m.mul(meanRate).add(g.mul(gradientRate));
      FloatVector update = ahead.div(root);
      p.mul(shrink).sub(update).intoArray(weights, weightAt + i);
    }
    return bound;
  }
}
