package dev.lanestep.kernel.scalar;

import dev.lanestep.kernel.RuleLoop;
import dev.lanestep.kernel.SgdStep;

/** {@link SgdStep}, an element at a time. */
public final class ScalarFloatSgd implements RuleLoop<SgdStep, float[]> {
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
    for (int i = 0; i < length; i++) {
      float p = weights[weightAt + i];
      float g = gradients[gradientAt + i];
      if (decays) {
        g += p * weightDecay;
      }
      g *= gain;
      if (hasMomentum) {
        float b = buffers[stateAt + i] * momentum + g;
        buffers[stateAt + i] = b;
        g = nesterov ? b * momentum + g : b;
      }
      float update = g * rate;
      weights[weightAt + i] = p - update;
    }
    return length;
  }
}
