package dev.lanestep.djl;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import ai.djl.Device;
import ai.djl.engine.Engine;
import ai.djl.ndarray.NDArray;
import ai.djl.ndarray.types.DataType;
import ai.djl.ndarray.types.Shape;
import ai.djl.ndarray.types.SparseFormat;
import ai.djl.nn.core.Embedding;
import ai.djl.pytorch.engine.PtNDArray;
import ai.djl.pytorch.engine.PtNDManager;
import ai.djl.training.GradientCollector;
import ai.djl.training.optimizer.Optimizer;
import ai.djl.util.passthrough.PassthroughNDManager;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Every kind of array is either updated where it lies or refused. */
final class ArraysTest extends WithArrays {
  private final Optimizer optimizer = momentum();

  private NDArray matrix() {
    return array(1, 2, 3, 4, 5, 6).reshape(2, 3);
  }

  @Test
  void clearsTheAttachedGradientAndLeavesTheArgument() {
    NDArray weight = array(1, 2);
    NDArray gradient = backward(weight, array(3, 4));
    optimizer.update("w", weight, gradient);
    assertValues(weight, -2, -2);
    assertValues(weight.getGradient(), 0, 0);
    assertValues(gradient, 3, 4);
  }

  @Test
  void takesTheAttachedGradientItself() {
    NDArray weight = array(1, 2);
    backward(weight, array(3, 4));
    optimizer.update("w", weight, weight.getGradient());
    assertValues(weight, -2, -2);
    assertValues(weight.getGradient(), 0, 0);
  }

  @ParameterizedTest
  @EnumSource(names = {"FLOAT32", "FLOAT64"})
  void updatesTransposedWeightsInTheMemoryThatTheyShare(DataType type) {
    NDArray base = matrix().toType(type, false);
    NDArray weight = base.transpose();
    for (int step = 0; step < 2; step++) {
      optimizer.update("w", weight, backward(weight, matrix().reshape(3, 2).toType(type, false)));
    }
    assertValues(base, -1.5, -5.5, -9.5, -1, -5, -9);
    assertValues(weight.getGradient(), 0, 0, 0, 0, 0, 0);
  }

  @Test
  void updatesTransposedWeightsWhileGradientsAreCollected() {
    NDArray weight = matrix().transpose();
    weight.setRequiresGradient(true);
    try (GradientCollector collector = Engine.getInstance().newGradientCollector()) {
      collector.backward(weight.sum());
      optimizer.update("w", weight, weight.getGradient());
    }
    assertValues(weight, 0, 3, 1, 4, 2, 5);
  }

  @Test
  void updatesSlicesAndNothingAroundThem() {
    NDArray base = array(0, 0, 0, 0, 0, 0, 0);
    optimizer.update("run", base.get("1:3"), array(1, 2));
    optimizer.update("every other", base.get("3:6:2"), array(3, 4));
    assertValues(base, 0, -1, -2, -3, 0, -4, 0);
  }

  @Test
  void readsTransposedAndBroadcastGradients() {
    NDArray weight = manager.zeros(new Shape(3, 2));
    optimizer.update("a", weight, matrix().transpose());
    optimizer.update("b", weight, array(10, 20).broadcast(3, 2));
    assertValues(weight, -11, -24, -12, -25, -13, -26);
  }

  @Test
  void takesASparseGradientAsZeroInTheOtherRows() {
    NDArray table = manager.zeros(new Shape(3, 1));
    table.setRequiresGradient(true);
    for (long[] rows : new long[][] {{0, 0}, {2}}) {
      try (GradientCollector collector = Engine.getInstance().newGradientCollector()) {
        NDArray found = Embedding.embedding(manager.create(rows), table, SparseFormat.COO).head();
        collector.backward(found.sum());
      }
      assertThat(table.getGradient().isSparse()).isTrue();
      optimizer.update("table", table, table.getGradient().duplicate());
    }
    assertValues(table, -3, 0, -1);
    assertValues(table.getGradient(), 0, 0, 0);
  }

  @Test
  void decaysDoubleWeightsThatNoBackwardPassReached() {
    NDArray weight = manager.create(new double[] {1, 2});
    weight.setRequiresGradient(true);
    assertThat(weight.getGradient().getDataType()).isEqualTo(DataType.FLOAT32);
    LanestepOptimizer.of(sgd(1).optWeightDecays(0.25f).build())
        .update("w", weight, weight.getGradient());
    assertValues(weight, 0.75, 1.5);
  }

  @Test
  void updatesScalarsAndEmptyArrays() {
    NDArray scalar = manager.create(1f);
    optimizer.update("empty", manager.zeros(new Shape(0, 3)), manager.zeros(new Shape(0, 3)));
    optimizer.update("scalar", scalar, manager.create(3f));
    assertValues(scalar, -2);
  }

  @Test
  void updatesEveryElementOfALargeArray() {
    NDArray weight = manager.zeros(new Shape(300_007));
    NDArray gradient = manager.arange(300_007f);
    optimizer.update("w", weight, gradient);
    optimizer.update("w", weight, gradient);
    assertThat(weight.contentEquals(gradient.mul(-2.5f))).isTrue();
  }

  @Test
  void followsWeightsThatMoveInMemory() {
    NDArray weight = manager.zeros(new Shape(2, 2));
    NDArray gradient = manager.ones(new Shape(2, 2));
    optimizer.update("w", weight, gradient);
    weight.set(new float[] {10, 20, 30, 40});
    optimizer.update("w", weight, gradient);
    assertValues(weight, 8.5, 18.5, 28.5, 38.5);

    weight.intern(gradient.cumSum(0).transpose());
    optimizer.update("w", weight, gradient);
    assertValues(weight, -0.75, 0.25, -0.75, 0.25);
  }

  @Test
  void leavesNoArraysBehind() {
    NDArray square = manager.ones(new Shape(2, 2));
    List<NDArray> weights = List.of(square.add(1), square.add(1).transpose());
    List<NDArray> gradients =
        List.of(
            square,
            square.transpose(),
            square.toSparse(SparseFormat.COO),
            square.toType(DataType.FLOAT64, false));
    Optimizer centered = LanestepOptimizer.of(Optimizer.rmsprop().optCentered(true).build());
    int before = manager.getManagedArrays().size();
    for (NDArray weight : weights) {
      for (NDArray gradient : gradients) {
        optimizer.update("w", weight, gradient);
        centered.update("w", weight, gradient);
        assertValues(gradient, 1, 1, 1, 1);
      }
    }
    assertThat(manager.getManagedArrays().size()).isEqualTo(before);
  }

  @Test
  void leavesNoArraysBehindInATrainer() {
    try (Network network = Network.small(optimizer, DataType.FLOAT32)) {
      network.train();
      int before = network.model.getNDManager().getManagedArrays().size();
      network.train();
      assertThat(network.model.getNDManager().getManagedArrays().size()).isEqualTo(before);
    }
  }

  @ParameterizedTest
  @EnumSource(names = {"FLOAT16", "INT32"})
  void refusesOtherTypes(DataType type) {
    NDArray weight = manager.ones(new Shape(2), type);
    assertRefused(weight, weight.duplicate(), "the weights are " + type);
  }

  @Test
  void refusesWeightsThatCannotBeWritten() {
    Shape shape = new Shape(2, 3);
    assertRefused(matrix().toSparse(SparseFormat.COO), matrix(), "not a dense array");
    assertRefused(array(1, 2, 3).broadcast(shape), matrix(), "cannot be written");
    NDArray huge = array(1).broadcast(1L << 29);
    assertRefused(huge, huge, "2 GiB");
  }

  @Test
  void refusesAnotherShape() {
    assertRefused(matrix(), matrix().reshape(3, 2), "(2, 3) and the gradient (3, 2)");
    optimizer.update("layer", matrix(), matrix());
    assertRefused(array(1), array(1), "were float32 (2, 3) at the last update");
    assertRefused(matrix().toType(DataType.FLOAT64, false), matrix(), "now float64 (2, 3)");
  }

  @Test
  void refusesClosedArrays() {
    NDArray closed = array(1);
    optimizer.update("layer", closed, array(1));
    closed.close();
    assertRefused(closed, array(1), "the weight array is closed");
    assertRefused(array(1), closed, "the gradient is closed");
  }

  @Test
  void refusesOtherDevicesAndEngines() {
    NDArray onGpu =
        new PtNDArray((PtNDManager) manager, -1L) {
          @Override
          public Device getDevice() {
            return Device.gpu(1);
          }
        };
    assertRefused(onGpu, array(1), "the weight array is on gpu(1)");
    assertRefused(array(1), onGpu, "the gradient is on gpu(1)");
    NDArray foreign = PassthroughNDManager.INSTANCE.create(new float[] {1});
    assertRefused(foreign, array(1), "not the PyTorch engine's");
  }

  private void assertRefused(NDArray weight, NDArray gradient, String cause) {
    int arrays = manager.getManagedArrays().size();
    assertThatIllegalArgumentException()
        .isThrownBy(() -> optimizer.update("layer", weight, gradient))
        .withMessageContainingAll("layer: ", cause);
    assertThat(manager.getManagedArrays().size()).isEqualTo(arrays);
  }
}
