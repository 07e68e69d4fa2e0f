package dev.lanestep.dl4j;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.fail;

import java.util.List;
import java.util.stream.Stream;
import org.deeplearning4j.nn.api.Model;
import org.deeplearning4j.nn.api.NeuralNetwork;
import org.deeplearning4j.nn.conf.NeuralNetConfiguration;
import org.deeplearning4j.nn.conf.graph.MergeVertex;
import org.deeplearning4j.nn.conf.inputs.InputType;
import org.deeplearning4j.nn.conf.layers.DenseLayer;
import org.deeplearning4j.nn.conf.layers.Layer;
import org.deeplearning4j.nn.conf.layers.OutputLayer;
import org.deeplearning4j.nn.graph.ComputationGraph;
import org.deeplearning4j.nn.multilayer.MultiLayerNetwork;
import org.deeplearning4j.nn.updater.BaseMultiLayerUpdater;
import org.deeplearning4j.nn.updater.UpdaterBlock;
import org.nd4j.linalg.activations.Activation;
import org.nd4j.linalg.api.buffer.DataType;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.dataset.DataSet;
import org.nd4j.linalg.learning.config.IUpdater;

/** Small seeded networks of both of DL4J's kinds, and how to compare two of them. */
final class Networks {
  private Networks() {}

  static NeuralNetConfiguration.Builder settings(IUpdater updater, DataType type) {
    return new NeuralNetConfiguration.Builder()
        .seed(7)
        .dataType(type)
        .activation(Activation.TANH)
        .updater(updater);
  }

  static DenseLayer.Builder dense(int width) {
    return new DenseLayer.Builder().nOut(width);
  }

  static MultiLayerNetwork stack(IUpdater updater, DataType type) {
    return stack(settings(updater, type), dense(11).build(), dense(7).build());
  }

  static MultiLayerNetwork stack(NeuralNetConfiguration.Builder settings, Layer... hidden) {
    NeuralNetConfiguration.ListBuilder layers = settings.list();
    Stream.of(hidden).forEach(layers::layer);
    layers.layer(output());
    MultiLayerNetwork network =
        new MultiLayerNetwork(layers.setInputType(InputType.feedForward(Sectors.FEATURES)).build());
    network.init();
    return network;
  }

  static ComputationGraph graph(IUpdater updater, DataType type) {
    ComputationGraph graph =
        new ComputationGraph(
            settings(updater, type)
                .graphBuilder()
                .addInputs("in")
                .addLayer("left", dense(9).build(), "in")
                .addLayer("right", dense(5).build(), "in")
                .addVertex("both", new MergeVertex(), "left", "right")
                .addLayer("out", output(), "both")
                .setOutputs("out")
                .setInputTypes(InputType.feedForward(Sectors.FEATURES))
                .build());
    graph.init();
    return graph;
  }

  private static OutputLayer output() {
    return new OutputLayer.Builder().nOut(Sectors.CLASSES).activation(Activation.SOFTMAX).build();
  }

  static List<UpdaterBlock> blocks(Model model) {
    return updater(model).getUpdaterBlocks();
  }

  static INDArray state(Model model) {
    return updater(model).getStateViewArray();
  }

  private static BaseMultiLayerUpdater<?> updater(Model model) {
    return model instanceof ComputationGraph graph
        ? graph.getUpdater()
        : (BaseMultiLayerUpdater<?>) ((MultiLayerNetwork) model).getUpdater();
  }

  static double accuracy(Model model) {
    DataSet heldOut = Sectors.batch(-1, 500, model.params().dataType());
    return Sectors.accuracy(
        model instanceof ComputationGraph graph
            ? graph.outputSingle(heldOut.getFeatures())
            : ((MultiLayerNetwork) model).output(heldOut.getFeatures()),
        heldOut);
  }

  /** Trains both on the same batches, and compares weights and state after every step. */
  static void trainSideBySide(Model expected, Model actual, int steps) {
    DataType type = expected.params().dataType();
    double tolerance = type == DataType.DOUBLE ? 1e-11 : type == DataType.FLOAT ? 2e-5 : 0;
    INDArray before = actual.params().dup();
    for (int step = 0; step < steps; step++) {
      DataSet batch = Sectors.batch(step, 32, type);
      ((NeuralNetwork) expected).fit(batch);
      ((NeuralNetwork) actual).fit(batch);
      assertClose("weights at step " + step, actual.params(), expected.params(), tolerance);
      assertClose("state at step " + step, state(actual), state(expected), tolerance);
    }
    assertThat(values(actual.params())).isNotEqualTo(values(before));
  }

  /** Every block that has state is stepped by Lanestep. */
  static void assertOnLanestep(Model model) {
    assertThat(blocks(model))
        .filteredOn(block -> block.getUpdaterView() != null)
        .isNotEmpty()
        .allMatch(block -> block.getGradientUpdater() instanceof BlockUpdater);
  }

  static void assertClose(String what, INDArray actual, INDArray expected, double tolerance) {
    double[] found = values(actual);
    double[] wanted = values(expected);
    assertThat(found).as(what).hasSameSizeAs(wanted);
    for (int i = 0; i < found.length; i++) {
      // Written so that NaN fails, even on both sides.
      if (!(Math.abs(found[i] - wanted[i]) <= tolerance)) {
        fail("%s: element %d is %s, but should be %s", what, i, found[i], wanted[i]);
      }
    }
  }

  /** The elements in row-major order. */
  static double[] values(INDArray array) {
    return array.dup('c').data().asDouble();
  }
}
