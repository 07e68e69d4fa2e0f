package dev.lanestep.djl;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import ai.djl.engine.Engine;
import ai.djl.ndarray.NDArray;
import ai.djl.ndarray.NDManager;
import ai.djl.training.GradientCollector;
import ai.djl.training.optimizer.Optimizer;
import ai.djl.training.optimizer.Sgd;
import ai.djl.training.tracker.Tracker;
import org.junit.jupiter.api.AfterEach;

/** What the tests that call {@code update} themselves share. */
abstract class WithArrays {
  final NDManager manager = NDManager.newBaseManager();

  @AfterEach
  void closeArrays() {
    manager.close();
  }

  NDArray array(float... values) {
    return manager.create(values);
  }

  static Sgd.Builder sgd(float rate) {
    return Optimizer.sgd().setLearningRateTracker(Tracker.fixed(rate));
  }

  /**
   * Rate 1 and momentum 0.5: a steady gradient moves a weight by 1 and then by 1.5 times itself.
   */
  static Optimizer momentum() {
    return LanestepOptimizer.of(sgd(1).optMomentum(0.5f).build());
  }

  /** Adds to the gradient that is attached to the weight, and returns a copy, as a trainer does. */
  static NDArray backward(NDArray weight, NDArray gradient) {
    weight.setRequiresGradient(true);
    try (GradientCollector collector = Engine.getInstance().newGradientCollector()) {
      collector.backward(weight.mul(gradient).sum());
    }
    return weight.getGradient().duplicate();
  }

  static void assertValues(NDArray array, double... expected) {
    assertThat(Network.values(array)).containsExactly(expected, within(1e-6));
  }
}
