package dev.lanestep.kernel.scalar;

import dev.lanestep.kernel.AdamStep;
import dev.lanestep.kernel.RuleLoop;

/** {@link AdamStep}, an element at a time. */
public final class ScalarFloatAdam implements RuleLoop<AdamStep, float[]> {
  @Override
  public int update(
      AdamStep step,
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
    float rate = (float) step.rate();
    boolean decays = weightDecay != 0;
    boolean amsGrad = step.amsGrad();
    boolean insideRoot = step.insideRoot();
    float[] means = state[0];
    float[] squares = state[1];
    float[] peaks = state[amsGrad ? 2 : 1];
    for (int i = 0; i < length; i++) {
      float p = weights[weightAt + i];
      float g = gradients[gradientAt + i];
      if (decays) {
        g += p * weightDecay;
      }
      float m = means[stateAt + i] * beta1 + g * meanGain;
      float r = g * rootGain;
      float v = squares[stateAt + i] * beta2 + r * r;
      means[stateAt + i] = m;
      squares[stateAt + i] = v;
      if (amsGrad) {
        v = Math.max(v, peaks[stateAt + i]);
        peaks[stateAt + i] = v;
      }
      float root = insideRoot ? (float) Math.sqrt(v + epsilon) : (float) Math.sqrt(v) + epsilon;
      float update = m * rate / root;
      weights[weightAt + i] = p * shrink - update;
    }
    return length;
  }
}
