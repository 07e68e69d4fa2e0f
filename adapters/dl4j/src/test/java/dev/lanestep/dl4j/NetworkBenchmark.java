package dev.lanestep.dl4j;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import org.deeplearning4j.nn.conf.layers.BatchNormalization;
import org.deeplearning4j.nn.conf.layers.Layer;
import org.deeplearning4j.nn.multilayer.MultiLayerNetwork;
import org.deeplearning4j.nn.workspace.LayerWorkspaceMgr;
import org.nd4j.linalg.api.buffer.DataType;
import org.nd4j.linalg.dataset.DataSet;
import org.openjdk.jmh.annotations.*;

/** Adam inside a {@link MultiLayerNetwork}, on as many threads as OMP_NUM_THREADS allows. */
@BenchmarkMode(Mode.AverageTime)
@OutputTimeUnit(TimeUnit.MILLISECONDS)
@Fork(1)
@Warmup(iterations = 5, time = 1)
@Measurement(iterations = 5, time = 1)
public class NetworkBenchmark {
  /** Stacks of dense layers. */
  public enum Shape {
    /** Merges into one block. */
    DEEP(100, 64, 32),
    /** Batch normalization after each layer, whose statistics keep the blocks from merging. */
    NORMALIZED(50, 64, 32),
    /** Wide layers and small batches: the step matters. */
    WIDE(3, 1024, 8),
    /** Narrow layers and large batches: it does not. */
    NARROW(3, 128, 1024);

    final int depth;
    final int width;
    final int batchSize;

    Shape(int depth, int width, int batchSize) {
      this.depth = depth;
      this.width = width;
      this.batchSize = batchSize;
    }

    MultiLayerNetwork build(Contender who) {
      List<Layer> layers = new ArrayList<>();
      for (int i = 0; i < depth; i++) {
        layers.add(Networks.dense(width).build());
        if (this == NORMALIZED) {
          layers.add(new BatchNormalization.Builder().build());
        }
      }
      return Networks.stack(
          Networks.settings(who.updater(Kind.ADAM), DataType.FLOAT), layers.toArray(Layer[]::new));
    }

    DataSet batch(int seed) {
      return Sectors.batch(seed, batchSize, DataType.FLOAT);
    }
  }

  /** A network that has just worked out a gradient. */
  @State(Scope.Thread)
  public static class Backpropagated {
    @Param({"DEEP", "NORMALIZED", "WIDE"})
    public Shape shape;

    @Param public Contender who;

    private final LayerWorkspaceMgr workspaces = LayerWorkspaceMgr.noWorkspaces();
    private MultiLayerNetwork network;
    private Refill refill;
    private int iteration;

    @Setup
    public void backpropagate() {
      network = shape.build(who);
      DataSet batch = shape.batch(0);
      network.setInput(batch.getFeatures());
      network.setLabels(batch.getLabels());
      network.computeGradientAndScore();
      refill = new Refill(network.getGradientsViewArray());
    }

    @Setup(Level.Invocation)
    public void refill() {
      refill.run();
    }
  }

  /** A network and the batches that it trains on in turn. */
  @State(Scope.Thread)
  public static class Training {
    @Param({"WIDE", "NARROW"})
    public Shape shape;

    @Param public Contender who;

    private MultiLayerNetwork network;
    private List<DataSet> batches;

    @Setup
    public void build() {
      network = shape.build(who);
      batches = IntStream.range(0, 200).mapToObj(shape::batch).toList();
    }
  }

  /** All that follows the backward pass: DL4J's averaging, the updaters, and its subtraction. */
  @Benchmark
  public void step(Backpropagated run) {
    MultiLayerNetwork network = run.network;
    network
        .getUpdater()
        .update(
            network, network.gradient(), run.iteration++, 0, run.shape.batchSize, run.workspaces);
    network.params().subi(run.refill.gradient().reshape(network.numParams()));
  }

  @Benchmark
  public void fit(Training run) {
    run.network.fit(run.batches.get(run.network.getIterationCount() % run.batches.size()));
  }
}
