package dev.lanestep.djl;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

import ai.djl.Model;
import ai.djl.engine.Engine;
import ai.djl.ndarray.NDArray;
import ai.djl.ndarray.NDList;
import ai.djl.ndarray.types.Shape;
import ai.djl.nn.norm.BatchNorm;
import ai.djl.training.GradientCollector;
import ai.djl.training.Trainer;
import dev.lanestep.NonFinite;
import java.io.IOException;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** A batch whose step has not been applied leaves no trace in a run or its checkpoints. */
final class UnfinishedBatchTest extends WithTrainers {
  private static final int RUNNING_MEAN = 4;

  private Network convNet() {
    return network(ADAM_W, Network.convNet());
  }

  private static void backwardOn(float input, Trainer trainer, GradientCollector collector) {
    try (collector) {
      NDArray batch = trainer.getManager().full(new Shape(16, 12), input);
      collector.backward(trainer.forward(new NDList(batch)).head().sum());
    }
  }

  private static void assertRefused(Trainer trainer) {
    assertThatExceptionOfType(ArithmeticException.class).isThrownBy(trainer::step);
  }

  @ParameterizedTest
  @CsvSource({"FAIL, false", "SKIP, false", "FAIL, true"})
  void aBadBatchLeavesTheRunningStatistics(NonFinite policy, boolean usesEnginesCollector)
      throws IOException {
    Network clean = convNet();
    Network spoiled = network(all -> ADAM_W.apply(all).onNonFinite(policy), Network.convNet());
    Trainer trainer = spoiled.trainer;
    for (int round = 0; round < 3; round++) { // After initialize, a step and a load.
      backwardOn(
          Float.NaN,
          trainer,
          usesEnginesCollector
              ? Engine.getInstance().newGradientCollector()
              : trainer.newGradientCollector());
      if (policy == NonFinite.FAIL) {
        assertRefused(trainer);
      } else {
        trainer.step();
      }
      assertSameWeights(spoiled, clean);
      clean.train();
      if (round == 0) {
        spoiled.train();
      } else {
        clean.lanestep().save(file());
        spoiled.lanestep().load(file());
      }
    }
  }

  @Test
  void aBadBatchThatInitializesTheModelLeavesFreshStatistics() {
    try (Model model = Model.newInstance("lazy")) {
      model.setBlock(BatchNorm.builder().build());
      Trainer trainer = LanestepTrainer.of(model, Network.config(), ADAM_W);
      backwardOn(Float.NaN, trainer, trainer.newGradientCollector());
      assertRefused(trainer);
      var parameters = model.getBlock().getParameters();
      assertThat(parameters.get("runningMean").getArray().toFloatArray()).containsOnly(0);
      assertThat(parameters.get("runningVar").getArray().toFloatArray()).containsOnly(1);
    }
  }

  @Test
  void statisticsThatAreSetBetweenBatchesAreSavedAndOutliveABadBatch() throws IOException {
    Network network = convNet();
    network.train();
    network.array(RUNNING_MEAN).set(new float[] {1, 2, 3, 4});
    network.lanestep().save(file());
    backwardOn(Float.NaN, network.trainer, network.trainer.newGradientCollector());
    assertRefused(network.trainer);
    Network resumed = convNet();
    resumed.lanestep().load(file());
    WithArrays.assertValues(resumed.array(RUNNING_MEAN), 1, 2, 3, 4);
    assertSameWeights(network, resumed);
  }

  /** That is where EasyTrain calls onTrainingBatch. */
  @ParameterizedTest
  @ValueSource(ints = {0, 3})
  void aSaveJustBeforeAStepResumesExactly(int steps) throws IOException {
    Network whole = convNet();
    Network unsaved = convNet();
    for (Network network : List.of(whole, unsaved)) {
      network.train(steps);
      network.backward();
      network.backward();
    }
    whole.lanestep().save(file());
    Network resumed = convNet();
    resumed.lanestep().load(file());
    resumed.batch = steps;
    resumed.backward();
    resumed.backward();
    List.of(whole, unsaved, resumed).forEach(network -> network.trainer.step());
    assertSameWeights(resumed, unsaved);
    assertSameWeights(whole, unsaved);
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aLoadDropsPendingGradients(boolean matching) throws IOException {
    Network whole = convNet();
    whole.train(2);
    whole.lanestep().save(file());
    Network resumed = convNet();
    resumed.backward();
    resumed.parameters().get(0).freeze(true); // The load thaws it.
    var report =
        matching ? resumed.lanestep().loadMatching(file()) : resumed.lanestep().load(file());
    assertThat(report.missing()).isEmpty();
    resumed.batch = whole.batch;
    List.of(whole, resumed).forEach(Network::train);
    assertSameWeights(resumed, whole);
  }

  @Test
  void freezingBeforeAStepDropsThePendingGradient() {
    Network network = perceptron(ADAM_W);
    network.parameters().get(0).freeze(true); // So large a part that PyTorch clears the gradients.
    network.train();
    network.backward();
    network.parameters().get(2).freeze(true);
    network.trainer.step();
    network.parameters().get(2).freeze(false);
    assertThat(Network.values(network.array(2).getGradient())).containsOnly(0);
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aScheduleThatThrowsLeavesTheBatchForAnotherTry(boolean firstIsFrozen) {
    AtomicBoolean fails = new AtomicBoolean(true);
    Description failingOnce =
        all ->
            ADAM_W
                .apply(all)
                .learningRate(step -> 0.02 * Math.floorDiv(1, fails.getAndSet(false) ? step : 1));
    Network retried = network(failingOnce, Network.convNet());
    Network clean = convNet();
    for (Network network : List.of(retried, clean)) {
      network.parameters().get(0).freeze(firstIsFrozen);
      network.backward();
    }
    assertRefused(retried.trainer);
    List.of(retried, clean).forEach(network -> network.trainer.step());
    assertSameWeights(retried, clean);
  }

  @Test
  void aResumedRunStepsOnZeroGradientsAsTheOriginalDoes() throws IOException {
    Network whole = perceptron(ADAM_W);
    whole.train();
    whole.lanestep().save(file());
    Network resumed = perceptron(ADAM_W);
    resumed.lanestep().load(file());
    List.of(whole, resumed).forEach(network -> network.trainer.step());
    assertSameWeights(resumed, whole);
  }
}
