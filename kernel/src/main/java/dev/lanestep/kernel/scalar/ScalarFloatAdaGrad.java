package dev.lanestep.kernel.scalar;

import dev.lanestep.kernel.AdaGradStep;
import dev.lanestep.kernel.RuleLoop;

/** {@link AdaGradStep}, an element at a time. */
public final class ScalarFloatAdaGrad implements RuleLoop<AdaGradStep, float[]> {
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
    for (int i = 0; i < length; i++) {
      float p = weights[weightAt + i];
      float g = gradients[gradientAt + i];
      if (decays) {
        g += p * weightDecay;
      }
      g *= gain;
      float s = sums[stateAt + i] + g * g;
      sums[stateAt + i] = s;
      float root = insideRoot ? (float) Math.sqrt(s + epsilon) : (float) Math.sqrt(s) + epsilon;
      float update = g * rate / root;
      weights[weightAt + i] = p - update;
    }
    return length;
  }
}
