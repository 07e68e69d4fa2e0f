package dev.lanestep.djl;

import ai.djl.Model;
import ai.djl.engine.Engine;
import ai.djl.ndarray.NDArray;
import ai.djl.ndarray.NDList;
import ai.djl.ndarray.NDManager;
import ai.djl.ndarray.NDScope;
import ai.djl.ndarray.types.DataType;
import ai.djl.ndarray.types.Shape;
import ai.djl.nn.Activation;
import ai.djl.nn.Block;
import ai.djl.nn.Blocks;
import ai.djl.nn.Parameter;
import ai.djl.nn.SequentialBlock;
import ai.djl.nn.convolutional.Conv1d;
import ai.djl.nn.core.Linear;
import ai.djl.nn.norm.BatchNorm;
import ai.djl.training.DefaultTrainingConfig;
import ai.djl.training.GradientCollector;
import ai.djl.training.ParameterServer;
import ai.djl.training.Trainer;
import ai.djl.training.loss.Loss;
import ai.djl.training.optimizer.Optimizer;
import java.util.Arrays;
import java.util.List;
import java.util.function.Function;

/** A DJL model with its trainer, classifying noisy points. Equal arguments give equal starts. */
final class Network implements AutoCloseable {
  static final int CLASSES = 4;
  private static final int BATCHES = 16;

  final Model model = Model.newInstance("network");
  final Trainer trainer;

  private ParameterServer server;
  private final int batchSize;
  private final NDArray points;
  private final NDArray labels;
  int batch;

  Network(Optimizer optimizer, Block block, DataType type, int batchSize, int features) {
    this(
        model -> model.newTrainer(config().optOptimizer(optimizer)),
        block,
        type,
        batchSize,
        features);
    server = Engine.getInstance().newParameterServer(optimizer);
  }

  Network(
      Function<Model, Trainer> newTrainer,
      Block block,
      DataType type,
      int batchSize,
      int features) {
    this.batchSize = batchSize;
    Engine.getInstance().setRandomSeed(1);
    model.setBlock(block);
    model.setDataType(type);
    trainer = newTrainer.apply(model);
    trainer.initialize(new Shape(batchSize, features));

    // Twice what training sees, as the second half is held out.
    int count = 2 * BATCHES * batchSize;
    NDManager manager = model.getNDManager();
    NDArray centres = manager.randomNormal(new Shape(CLASSES, features), type);
    labels = manager.randomInteger(0, CLASSES, new Shape(count), DataType.INT64);
    points = centres.get(labels).add(manager.randomNormal(new Shape(count, features), type));
  }

  static DefaultTrainingConfig config() {
    return new DefaultTrainingConfig(Loss.softmaxCrossEntropyLoss());
  }

  /** A perceptron of 276 weights. */
  static Network small(Optimizer optimizer, DataType type) {
    return new Network(optimizer, perceptron(1, 16), type, 16, 12);
  }

  static Block perceptron(int hiddenLayers, int width) {
    SequentialBlock block = new SequentialBlock();
    for (int layer = 0; layer < hiddenLayers; layer++) {
      block.add(Linear.builder().setUnits(width).build()).add(Activation.tanhBlock());
    }
    return block.add(Linear.builder().setUnits(CLASSES).build());
  }

  /** For 12 features, with batch norm. */
  static Block convNet() {
    return new SequentialBlock()
        .add(in -> new NDList(in.head().reshape(-1, 2, 6)))
        .add(Conv1d.builder().setFilters(4).setKernelShape(new Shape(3)).build())
        .add(BatchNorm.builder().build())
        .add(Activation.tanhBlock())
        .add(Blocks.batchFlattenBlock())
        .add(perceptron(0, 0));
  }

  LanestepTrainer lanestep() {
    return (LanestepTrainer) trainer;
  }

  NDArray array(int index) {
    return parameters().get(index).getArray();
  }

  /** Adds the gradients of the next batch to those that the parameters hold. */
  void backward() {
    long from = (long) (batch++ % BATCHES) * batchSize;
    try (NDScope scope = new NDScope();
        GradientCollector collector = trainer.newGradientCollector()) {
      scope.suppressNotUsedWarning();
      NDList scores = trainer.forward(new NDList(points.get("{}:{}", from, from + batchSize)));
      NDList truth = new NDList(labels.get("{}:{}", from, from + batchSize));
      collector.backward(trainer.getLoss().evaluate(truth, scores));
    }
  }

  void train() {
    backward();
    if (model.getDataType() == DataType.FLOAT32 || server == null) {
      trainer.step();
    } else { // What step() does after a check of the gradients that takes only float32.
      parameters().forEach(p -> server.update(p.getId(), new NDArray[] {p.getArray()}));
    }
  }

  void train(int steps) {
    for (int step = 0; step < steps; step++) {
      train();
    }
  }

  double heldOutAccuracy() {
    long from = (long) BATCHES * batchSize;
    NDArray guesses = trainer.evaluate(new NDList(points.get("{}:", from))).head().argMax(1);
    return guesses.eq(labels.get("{}:", from)).toType(DataType.FLOAT64, false).mean().getDouble();
  }

  List<Parameter> parameters() {
    return model.getBlock().getParameters().values();
  }

  double[] weights() {
    return parameters().stream()
        .flatMapToDouble(p -> Arrays.stream(values(p.getArray())))
        .toArray();
  }

  /** The elements in row-major order, whatever their type and layout. */
  static double[] values(NDArray array) {
    try (NDScope scope = new NDScope()) {
      scope.suppressNotUsedWarning();
      return array.toType(DataType.FLOAT64, false).toDoubleArray();
    }
  }

  @Override
  public void close() {
    trainer.close();
    model.close();
  }
}
