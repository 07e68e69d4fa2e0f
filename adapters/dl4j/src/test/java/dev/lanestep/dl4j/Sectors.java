package dev.lanestep.dl4j;

import java.util.Random;
import org.nd4j.evaluation.classification.Evaluation;
import org.nd4j.linalg.api.buffer.DataType;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.dataset.DataSet;
import org.nd4j.linalg.factory.Nd4j;

/**
 * Synthetic data: the class is the sector that the first two features lie in; the rest are noise.
 */
final class Sectors {
  static final int FEATURES = 6;
  static final int CLASSES = 3;

  private Sectors() {}

  static DataSet batch(int seed, int size, DataType type) {
    Random random = new Random(seed);
    double[][] features = new double[size][FEATURES];
    double[][] labels = new double[size][CLASSES];
    for (int row = 0; row < size; row++) {
      for (int column = 0; column < FEATURES; column++) {
        features[row][column] = random.nextGaussian();
      }
      double turn = Math.atan2(features[row][1], features[row][0]) / (2 * Math.PI) + 0.5;
      labels[row][(int) (turn * CLASSES) % CLASSES] = 1;
    }
    return new DataSet(
        Nd4j.createFromArray(features).castTo(type), Nd4j.createFromArray(labels).castTo(type));
  }

  static double accuracy(INDArray output, DataSet data) {
    Evaluation evaluation = new Evaluation();
    evaluation.eval(data.getLabels(), output);
    return evaluation.accuracy();
  }
}
