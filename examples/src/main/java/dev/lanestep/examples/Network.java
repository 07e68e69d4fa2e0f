package dev.lanestep.examples;

import dev.lanestep.Parameter;
import java.util.List;
import java.util.Random;
import java.util.stream.Stream;

/** Classifies images with one hidden layer of rectified units, under the cross-entropy loss. */
final class Network {
  private static final int HIDDEN_UNITS = 128;

  private final Layer hidden;
  private final Layer output;

  Network(Random random) {
    hidden = new Layer(Image.PIXELS, HIDDEN_UNITS, random);
    output = new Layer(HIDDEN_UNITS, Image.DIGITS, random);
  }

  List<Parameter> parameters() {
    return Stream.concat(hidden.parameters("hidden").stream(), output.parameters("output").stream())
        .toList();
  }

  /** Adds the gradient of the images' mean loss, and returns their total loss. */
  double backward(List<Image> images) {
    double loss = 0;
    for (Image image : images) {
      float[] features = features(image);
      double[] probabilities = softmax(output.forward(features));
      loss -= Math.log(probabilities[image.digit]);

      float[] byScore = new float[Image.DIGITS];
      for (int digit = 0; digit < Image.DIGITS; digit++) {
        double wanted = digit == image.digit ? 1 : 0;
        byScore[digit] = (float) ((probabilities[digit] - wanted) / images.size());
      }
      output.addGradient(features, byScore);

      float[] byUnit = output.backward(byScore);
      for (int unit = 0; unit < HIDDEN_UNITS; unit++) {
        byUnit[unit] *= Math.signum(features[unit]); // A unit that is off passes nothing back.
      }
      hidden.addGradient(image.pixels, byUnit);
    }
    return loss;
  }

  /** The percentage of the images that get the right digit. */
  double accuracy(List<Image> images) {
    long right =
        images.stream().filter(i -> indexOfLargest(output.forward(features(i))) == i.digit).count();
    return 100.0 * (double) right / images.size();
  }

  private float[] features(Image image) {
    float[] features = hidden.forward(image.pixels);
    for (int unit = 0; unit < HIDDEN_UNITS; unit++) {
      features[unit] = Math.max(0, features[unit]);
    }
    return features;
  }

  private static double[] softmax(float[] scores) {
    double largest = scores[indexOfLargest(scores)];
    double[] shares = new double[scores.length];
    double total = 0;
    for (int i = 0; i < scores.length; i++) {
      shares[i] = StrictMath.exp(scores[i] - largest); // Math.exp may differ between machines.
      total += shares[i];
    }
    for (int i = 0; i < scores.length; i++) {
      shares[i] /= total;
    }
    return shares;
  }

  private static int indexOfLargest(float[] scores) {
    int best = 0;
    for (int i = 1; i < scores.length; i++) {
      best = scores[i] > scores[best] ? i : best;
    }
    return best;
  }
}
