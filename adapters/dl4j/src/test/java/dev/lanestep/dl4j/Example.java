package dev.lanestep.dl4j;

import java.util.Locale;
import org.deeplearning4j.nn.conf.NeuralNetConfiguration;
import org.deeplearning4j.nn.conf.inputs.InputType;
import org.deeplearning4j.nn.conf.layers.DenseLayer;
import org.deeplearning4j.nn.conf.layers.OutputLayer;
import org.deeplearning4j.nn.multilayer.MultiLayerNetwork;
import org.nd4j.linalg.activations.Activation;
import org.nd4j.linalg.api.buffer.DataType;
import org.nd4j.linalg.dataset.DataSet;
import org.nd4j.linalg.learning.config.Adam;
import org.nd4j.linalg.learning.config.IUpdater;

/** Trains one classifier twice from the same seed: with DL4J's Adam, and with Lanestep's. */
public final class Example {
  private Example() {}

  public static void main(String[] args) {
    MultiLayerNetwork dl4j = train(new Adam(0.01));
    MultiLayerNetwork lanestep = train(LanestepUpdater.of(new Adam(0.01)));

    DataSet heldOut = Sectors.batch(-1, 1000, DataType.FLOAT);
    print("DL4J:     held-out accuracy %.1f%%", 100 * accuracy(dl4j, heldOut));
    print("Lanestep: held-out accuracy %.1f%%", 100 * accuracy(lanestep, heldOut));
    print(
        "Largest difference between their weights: %.1e",
        dl4j.params().sub(lanestep.params()).amaxNumber().doubleValue());
  }

  private static MultiLayerNetwork train(IUpdater updater) {
    MultiLayerNetwork network =
        new MultiLayerNetwork(
            new NeuralNetConfiguration.Builder()
                .seed(1)
                .updater(updater)
                .list()
                .layer(new DenseLayer.Builder().nOut(32).activation(Activation.TANH).build())
                .layer(new OutputLayer.Builder().nOut(Sectors.CLASSES).build())
                .setInputType(InputType.feedForward(Sectors.FEATURES))
                .build());
    network.init();
    for (int step = 0; step < 150; step++) {
      network.fit(Sectors.batch(step, 64, DataType.FLOAT));
    }
    return network;
  }

  private static double accuracy(MultiLayerNetwork network, DataSet data) {
    return Sectors.accuracy(network.output(data.getFeatures()), data);
  }

  private static void print(String format, double value) {
    System.out.println(String.format(Locale.ROOT, format, value));
  }
}
