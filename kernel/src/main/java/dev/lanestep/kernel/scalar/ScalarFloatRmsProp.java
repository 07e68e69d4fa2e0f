package dev.lanestep.kernel.scalar;

import dev.lanestep.kernel.RmsPropStep;
import dev.lanestep.kernel.RuleLoop;

/** {@link RmsPropStep}, an element at a time. */
public final class ScalarFloatRmsProp implements RuleLoop<RmsPropStep, float[]> {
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
    for (int i = 0; i < length; i++) {
      float p = weights[weightAt + i];
      float g = gradients[gradientAt + i];
      if (decays) {
        g += p * weightDecay;
      }
      g *= gain;
      float d = g;
      if (centered) {
        float mean = means[stateAt + i];
        d = g - mean;
        means[stateAt + i] = mean + d * meanGain;
      }
      float v = squares[stateAt + i] * decay + d * d * squareGain;
      squares[stateAt + i] = v;
      float b = g / (insideRoot ? (float) Math.sqrt(v + epsilon) : (float) Math.sqrt(v) + epsilon);
      if (hasMomentum) {
        b = b * momentumGain + buffers[stateAt + i] * momentum;
        buffers[stateAt + i] = b;
      }
      float update = b * rate;
      weights[weightAt + i] = p - update;
    }
    return length;
  }
}
