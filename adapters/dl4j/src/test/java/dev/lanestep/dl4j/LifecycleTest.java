package dev.lanestep.dl4j;

import static dev.lanestep.dl4j.Networks.assertOnLanestep;
import static dev.lanestep.dl4j.Networks.blocks;
import static dev.lanestep.dl4j.Networks.graph;
import static dev.lanestep.dl4j.Networks.stack;
import static dev.lanestep.dl4j.Networks.trainSideBySide;
import static dev.lanestep.dl4j.Networks.values;
import static org.assertj.core.api.Assertions.assertThat;
import static org.nd4j.linalg.api.buffer.DataType.DOUBLE;
import static org.nd4j.linalg.api.buffer.DataType.FLOAT;

import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.function.Function;
import org.deeplearning4j.nn.api.Model;
import org.deeplearning4j.nn.graph.ComputationGraph;
import org.deeplearning4j.nn.multilayer.MultiLayerNetwork;
import org.deeplearning4j.nn.transferlearning.FineTuneConfiguration;
import org.deeplearning4j.nn.transferlearning.TransferLearning;
import org.deeplearning4j.util.ModelSerializer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.nd4j.linalg.learning.config.IUpdater;
import org.nd4j.linalg.schedule.ExponentialSchedule;
import org.nd4j.linalg.schedule.ScheduleType;

/** Whatever is done to a network between steps, Lanestep stays in it and agrees with DL4J. */
class LifecycleTest {
  @ParameterizedTest
  @EnumSource
  void survivesClone(Kind kind) {
    survives(kind, LifecycleTest::newStack, MultiLayerNetwork::clone);
    survives(kind, LifecycleTest::newGraph, ComputationGraph::clone);
  }

  @Test
  void aCloneHasItsOwnState() {
    MultiLayerNetwork dl4j = newStack(Kind.ADAM.unusual());
    MultiLayerNetwork lanestep = newStack(LanestepUpdater.of(Kind.ADAM.unusual()));
    trainSideBySide(dl4j, lanestep, 2);
    lanestep.clone().fit(Sectors.batch(9, 32, DOUBLE));
    trainSideBySide(dl4j, lanestep, 2);
  }

  @ParameterizedTest
  @EnumSource(names = "ADADELTA", mode = EnumSource.Mode.EXCLUDE) // It has no rate.
  void survivesSetLearningRate(Kind kind) {
    survives(
        kind,
        LifecycleTest::newStack,
        network -> {
          network.setLearningRate(0.005);
          assertThat(blocks(network)).hasSize(1);
          network.setLearningRate(1, 0.05);
          assertThat(blocks(network)).hasSize(3);
          return network;
        });
    survives(
        kind,
        LifecycleTest::newGraph,
        graph -> {
          graph.setLearningRate(new ExponentialSchedule(ScheduleType.ITERATION, 0.05, 0.5));
          return graph;
        });
  }

  @ParameterizedTest
  @EnumSource
  void survivesSaveAndRestore(Kind kind) {
    survives(
        kind,
        LifecycleTest::newStack,
        network -> reload(network, ModelSerializer::restoreMultiLayerNetwork));
    survives(
        kind,
        LifecycleTest::newGraph,
        graph -> reload(graph, ModelSerializer::restoreComputationGraph));
  }

  @Test
  void survivesConversions() {
    survives(Kind.ADAM, LifecycleTest::newStack, MultiLayerNetwork::toComputationGraph);
    survives(Kind.ADAM, LifecycleTest::newStack, network -> network.convertDataType(FLOAT));
  }

  @Test
  void survivesTransferLearning() {
    survives(
        Kind.ADAM,
        LifecycleTest::newGraph,
        graph ->
            new TransferLearning.GraphBuilder(graph)
                .fineTuneConfiguration(new FineTuneConfiguration.Builder().build())
                .setFeatureExtractor("left")
                .build());
  }

  @Test
  void fineTunesANetworkThatDl4jTrained() {
    MultiLayerNetwork trained = newStack(Kind.NESTEROVS.unusual());
    trained.fit(Sectors.batch(0, 32, DOUBLE));
    Function<IUpdater, MultiLayerNetwork> fineTune =
        updater ->
            new TransferLearning.Builder(trained.clone())
                .fineTuneConfiguration(new FineTuneConfiguration.Builder().updater(updater).build())
                .setFeatureExtractor(0)
                .build();
    MultiLayerNetwork lanestep = fineTune.apply(LanestepUpdater.of(Kind.ADAM.unusual()));

    trainSideBySide(fineTune.apply(Kind.ADAM.unusual()), lanestep, 3);

    assertOnLanestep(lanestep);
    assertThat(values(lanestep.getLayer(0).params()))
        .isEqualTo(values(trained.getLayer(0).params()));
  }

  @ParameterizedTest
  @EnumSource
  void aRunMovesToLanestepAndBack(Kind kind) {
    MultiLayerNetwork reference = newStack(kind.unusual());
    MultiLayerNetwork from = newStack(kind.unusual());
    trainSideBySide(reference, from, 2);
    for (IUpdater updater : new IUpdater[] {LanestepUpdater.of(kind.unusual()), kind.unusual()}) {
      MultiLayerNetwork to = newStack(updater);
      to.setParams(from.params());
      to.getUpdater().getStateViewArray().assign(from.getUpdater().getStateViewArray());
      to.setIterationCount(from.getIterationCount());
      to.setEpochCount(from.getEpochCount());
      trainSideBySide(reference, to, 2);
      from = to;
    }
  }

  private static <M extends Model> void survives(
      Kind kind, Function<IUpdater, M> build, Function<M, Model> change) {
    M dl4j = build.apply(kind.unusual());
    M lanestep = build.apply(LanestepUpdater.of(kind.unusual()));
    trainSideBySide(dl4j, lanestep, 2);
    Model changed = change.apply(lanestep);
    assertOnLanestep(changed);
    trainSideBySide(change.apply(dl4j), changed, 2);
  }

  private static MultiLayerNetwork newStack(IUpdater updater) {
    return stack(updater, DOUBLE);
  }

  private static ComputationGraph newGraph(IUpdater updater) {
    return graph(updater, DOUBLE);
  }

  private interface Reader {
    Model read(InputStream bytes, boolean withUpdater) throws IOException;
  }

  private static Model reload(Model model, Reader reader) {
    try {
      ByteArrayOutputStream bytes = new ByteArrayOutputStream();
      ModelSerializer.writeModel(model, bytes, true);
      Model restored = reader.read(new ByteArrayInputStream(bytes.toByteArray()), true);
      assertThat(values(Networks.state(restored))).isEqualTo(values(Networks.state(model)));
      return restored;
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
