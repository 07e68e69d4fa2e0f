package trainer;

import dev.lanestep.Adam;
import dev.lanestep.AdamW;
import dev.lanestep.Backend;
import dev.lanestep.Optimizer;
import dev.lanestep.Parameter;
import dev.lanestep.minimize.Minimizer;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Random;

/** Fits a linear model whose true weights are all 1, and resumes from a checkpoint halfway. */
public final class Train {
  private static final int FEATURES = 37;
  private static final int BATCH = 16;

  private final float[] weights = new float[FEATURES];
  private final float[] gradient = new float[FEATURES];
  private final Optimizer optimizer =
      Optimizer.builder(AdamW.defaults().withWeightDecay(0))
          .learningRate(0.1)
          .clipNorm(10)
          .zeroGradients(true)
          .add(Parameter.of("w", weights, gradient))
          .build();

  private Train() {}

  public static void main(String[] arguments) throws IOException {
    Path checkpoint = Files.createTempFile("trainer", ".safetensors");
    Train first = new Train();
    first.trainUntil(75);
    first.optimizer.save(checkpoint);
    Train second = new Train();
    second.optimizer.load(checkpoint);
    Files.delete(checkpoint);
    second.trainUntil(150);

    double error = 0;
    for (float weight : second.weights) {
      error = Math.max(error, Math.abs(weight - 1));
    }
    System.out.println(Backend.describe());
    System.out.println(error);
    System.out.println(Arrays.toString(second.weights));
    System.out.println(
        Minimizer.of(Adam.defaults(), 0.1)
            .withTolerance(1e-3)
            .minimize((p, slope) -> slope[0] = 2 * (p[0] - 1), new double[1])
            .reason());
  }

  private void trainUntil(int steps) {
    while (optimizer.stepCount() < steps) {
      Random random = new Random(new Random(optimizer.stepCount()).nextLong());
      for (int example = 0; example < BATCH; example++) {
        addGradient(random.doubles(FEATURES).map(x -> 2 * x - 1).toArray());
      }
      optimizer.step();
    }
  }

  private void addGradient(double[] features) {
    double residual = 0;
    for (int i = 0; i < FEATURES; i++) {
      residual += (weights[i] - 1) * features[i];
    }
    for (int i = 0; i < FEATURES; i++) {
      gradient[i] += (float) (residual * features[i] / BATCH);
    }
  }
}
