package dev.lanestep.kernel.vector;

import dev.lanestep.kernel.LionStep;
import dev.lanestep.kernel.RuleLoop;
import jdk.incubator.vector.FloatVector;
import jdk.incubator.vector.VectorOperators;
import jdk.incubator.vector.VectorSpecies;

/** {@link LionStep} in lanes. */
public final class VectorFloatLion implements RuleLoop<LionStep, float[]> {
  private static final VectorSpecies<Float> SPECIES = FloatVector.SPECIES_PREFERRED;

  /** Masks take fewer instructions than the scalar loop's clamp, but C2 has none of two lanes. */
  private static final boolean HAS_MASKS = SPECIES.length() > 2;

  @Override
  public int update(
      LionStep step,
      float[] weights,
      int weightAt,
      float[] gradients,
      int gradientAt,
      float[][] state,
      int stateAt,
      int length) {
    float beta1 = (float) step.beta1();
    float blendGain = (float) step.blendGain();
    float beta2 = (float) step.beta2();
    float meanGain = (float) step.meanGain();
    float shrink = (float) step.shrink();
    float rate = (float) step.rate();
    float[] means = state[0];
    int bound = SPECIES.loopBound(length);
    for (int i = 0; i < bound; i += SPECIES.length()) {
      FloatVector p = FloatVector.fromArray(SPECIES, weights, weightAt + i);
      FloatVector g = FloatVector.fromArray(SPECIES, gradients, gradientAt + i);
      FloatVector m = FloatVector.fromArray(SPECIES, means, stateAt + i);
      FloatVector c = m.mul(beta1).add(g.mul(blendGain));
      FloatVector sign =
          HAS_MASKS
              ? c.blend(1f, c.compare(VectorOperators.GT, 0f)).blend(-1f, c.lt(0f))
              : c.mul(Float.MAX_VALUE).mul(Float.MAX_VALUE).max(-1f).min(1f);
      m.mul(beta2).add(g.mul(meanGain)).intoArray(means, stateAt + i);
      FloatVector update = sign.mul(rate);
      p.mul(shrink).sub(update).intoArray(weights, weightAt + i);
    }
    return bound;
  }
}
