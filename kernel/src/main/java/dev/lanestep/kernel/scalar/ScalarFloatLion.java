package dev.lanestep.kernel.scalar;

import dev.lanestep.kernel.LionStep;
import dev.lanestep.kernel.RuleLoop;

/** {@link LionStep}, an element at a time. */
public final class ScalarFloatLion implements RuleLoop<LionStep, float[]> {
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
    for (int i = 0; i < length; i++) {
      float p = weights[weightAt + i];
      float g = gradients[gradientAt + i];
      float m = means[stateAt + i];
      float c = m * beta1 + g * blendGain;
      // Math.signum, which C2 on JDK 17 does not vectorize: all but 0 is scaled past 1 and clamped.
      float sign = Math.min(Math.max(c * Float.MAX_VALUE * Float.MAX_VALUE, -1), 1);
      means[stateAt + i] = m * beta2 + g * meanGain;
      float update = sign * rate;
      weights[weightAt + i] = p * shrink - update;
    }
    return length;
  }
}
