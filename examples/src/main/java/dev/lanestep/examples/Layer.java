package dev.lanestep.examples;

import dev.lanestep.Gradients;
import dev.lanestep.Parameter;
import java.util.List;
import java.util.Random;

/** A fully connected layer. It owns its arrays, and the optimizer works on them in place. */
final class Layer {
  private final int inputs;
  private final float[] weights;
  private final float[] weightGradient;
  private final float[] bias;
  private final float[] biasGradient;

  Layer(int inputs, int outputs, Random random) {
    this.inputs = inputs;
    weights = new float[outputs * inputs];
    weightGradient = new float[weights.length];
    bias = new float[outputs];
    biasGradient = new float[outputs];
    for (int i = 0; i < weights.length; i++) {
      weights[i] = (float) (random.nextGaussian() * Math.sqrt(2.0 / inputs));
    }
  }

  List<Parameter> parameters(String name) {
    return List.of(
        Parameter.of(name + ".weights", weights, weightGradient),
        Parameter.of(name + ".bias", bias, biasGradient));
  }

  float[] forward(float[] input) {
    float[] output = new float[bias.length];
    for (int unit = 0; unit < output.length; unit++) {
      float sum = bias[unit];
      for (int i = 0; i < inputs; i++) {
        sum += weights[unit * inputs + i] * input[i];
      }
      output[unit] = sum;
    }
    return output;
  }

  /** Adds one example's gradient, given the loss's derivative by each output. */
  void addGradient(float[] input, float[] byOutput) {
    Gradients.addScaled(biasGradient, byOutput, 1);
    for (int unit = 0; unit < byOutput.length; unit++) {
      Gradients.addScaled(weightGradient, unit * inputs, input, 0, inputs, byOutput[unit]);
    }
  }

  /** Turns the loss's derivative by each output into its derivative by each input. */
  float[] backward(float[] byOutput) {
    float[] byInput = new float[inputs];
    for (int unit = 0; unit < byOutput.length; unit++) {
      Gradients.addScaled(byInput, 0, weights, unit * inputs, inputs, byOutput[unit]);
    }
    return byInput;
  }
}
