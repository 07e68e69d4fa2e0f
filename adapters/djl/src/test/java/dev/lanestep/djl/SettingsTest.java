package dev.lanestep.djl;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import ai.djl.ndarray.NDArray;
import ai.djl.training.optimizer.Adam;
import ai.djl.training.optimizer.Optimizer;
import ai.djl.training.tracker.LinearTracker;
import ai.djl.training.tracker.ParameterTracker;
import ai.djl.training.tracker.Tracker;
import java.util.ArrayList;
import java.util.List;
import java.util.function.UnaryOperator;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** DJL's settings at their edges, and the differences that the manual lists. */
final class SettingsTest extends WithArrays {
  @Test
  void asksTheTrackerWhatDjlAsksEvenForAParameterThatStartsLate() {
    List<String> ours = new ArrayList<>();
    List<String> djl = new ArrayList<>();
    NDArray late = startLate(LanestepOptimizer::of, ours);
    assertValues(late, Network.values(startLate(UnaryOperator.identity(), djl)));
    assertThat(ours).isEqualTo(djl).containsExactly("a8", "a9", "a10", "b10", "a11", "b11");
  }

  private NDArray startLate(UnaryOperator<Optimizer> choice, List<String> questions) {
    ParameterTracker tracker =
        (id, count) -> {
          questions.add(id + count);
          return id.equals("a") ? 0.1f : 0.2f;
        };
    Optimizer optimizer =
        choice.apply(Optimizer.adam().optLearningRateTracker(tracker).optBeginNumUpdate(7).build());
    NDArray early = array(0);
    NDArray late = array(0);
    for (String id : List.of("a", "a", "a", "b", "a", "b")) {
      optimizer.update(id, id.equals("a") ? early : late, array(1));
    }
    return late;
  }

  @Test
  void countsPastTheLargestInt() {
    Optimizer optimizer =
        LanestepOptimizer.of(
            Optimizer.sgd()
                .setLearningRateTracker((id, count) -> count == Integer.MAX_VALUE ? 1 : 0)
                .optBeginNumUpdate(Integer.MAX_VALUE - 1)
                .build());
    NDArray weight = array(0);
    for (int step = 0; step < 3; step++) {
      optimizer.update("w", weight, array(1));
    }
    assertValues(weight, -3);
  }

  @Test
  void clipsOnBothSidesWhereTheEngineClipsOnlyAbove() {
    Optimizer original = sgd(1).optClipGrad(1).build();
    assertValues(stepFromOne(LanestepOptimizer.of(original)), 2, 0);
    assertValues(stepFromOne(original), 6, 0);
  }

  @Test
  void leavesOnlyTheDecayWithAClipOrRescaleOfZero() {
    assertValues(stepOurs(sgd(1).optWeightDecays(0.25f).optClipGrad(0).build()), 0.75, 0.75);
    assertValues(stepOurs(sgd(1).optWeightDecays(0.25f).setRescaleGrad(0).build()), 0.75, 0.75);
  }

  @Test
  void takesAClipOfZeroAsNoneInAdadelta() {
    double move = Math.sqrt(1e-8 / 0.1);
    assertValues(stepOurs(Optimizer.adadelta().optClipGrad(0).build()), 1 + move, 1 - move);
  }

  @Test
  void takesAnInfiniteClipAsNone() {
    assertValues(stepOurs(sgd(1).optClipGrad(Float.POSITIVE_INFINITY).build()), 6, -4);
  }

  @Test
  void ascendsWithANegativeRescale() {
    Optimizer original = sgd(1).setRescaleGrad(-2).optWeightDecays(0.25f).build();
    assertValues(stepOurs(original), -9.25, 10.75);
    assertValues(stepFromOne(original), -9.25, 10.75);
    // The variance of one gradient g is 0.09 g^2, so the step is the rate over 0.3.
    Optimizer centered = Optimizer.rmsprop().optCentered(true).setRescaleGrad(-2).build();
    assertValues(stepOurs(centered), 1 - 0.001 / 0.3, 1 + 0.001 / 0.3);
  }

  @Test
  void stopsWhenATrackerOvershootsItsMinimumOfZero() {
    Tracker linear = LinearTracker.builder().setBaseValue(1).optSlope(-0.6f).optMinValue(0).build();
    assertThat(linear.getNewValue(2)).isNegative();
    Optimizer optimizer = LanestepOptimizer.of(sgd(1).setLearningRateTracker(linear).build());
    NDArray weight = array(0);
    optimizer.update("w", weight, array(1));
    optimizer.update("w", weight, array(1));
    assertValues(weight, -0.4);
  }

  @Test
  void excusesAnOvershootForALateParameterOnlyIfAllHaveOneRate() {
    Tracker forAll = count -> count == 1 ? 1 : -0.1f;
    assertValues(updateAThenB(forAll), 0);
    assertThatIllegalArgumentException()
        .isThrownBy(() -> updateAThenB((id, count) -> id.equals("a") ? 1 : -0.1f))
        .withMessage("b: the tracker gives a learning rate of -0.1 at update 2");
  }

  private NDArray updateAThenB(ParameterTracker tracker) {
    Optimizer optimizer = LanestepOptimizer.of(sgd(1).setLearningRateTracker(tracker).build());
    NDArray late = array(0);
    late.setName(null);
    optimizer.update("a", array(0), array(1));
    optimizer.update("a", array(0), array(1));
    optimizer.update("b", late, array(1));
    return late;
  }

  @Test
  void refusesAMomentumThatWouldBeIgnored() {
    assertRefused(Optimizer.rmsprop().optMomentum(0.5f).build(), "optCentered(true)");
  }

  @Test
  void namesTheSupportedVersionsWhenDjlLacksSomething() {
    assertThatIllegalStateException()
        .isThrownBy(
            () ->
                Versions.guard(
                    () -> {
                      throw new NoSuchMethodError("NDArray.toByteBuffer(boolean)");
                    }))
        .withMessageContainingAll("supports DJL 0.36.0", "toByteBuffer");
  }

  @ParameterizedTest
  @ValueSource(strings = {"nag", "adagrad", "rmsprop"})
  void runsTheRulesThatTheEngineLacks(String name) {
    Tracker rate = Tracker.fixed(0.1f);
    Optimizer original =
        switch (name) {
          case "nag" -> Optimizer.nag().setLearningRateTracker(rate).setMomentum(0.9f).build();
          case "adagrad" -> Optimizer.adagrad().optLearningRateTracker(rate).build();
          default -> Optimizer.rmsprop().optLearningRateTracker(rate).build();
        };
    double move =
        switch (name) {
          case "nag" -> 0.1 * 5 * 1.9;
          case "adagrad" -> 0.1;
          default -> 0.1 / Math.sqrt(0.1);
        };
    assertValues(stepOurs(original), 1 + move, 1 - move);
    assertThatThrownBy(() -> stepFromOne(original))
        .isInstanceOfAny(UnsupportedOperationException.class, IllegalArgumentException.class);
  }

  @Test
  void refusesOtherOptimizers() {
    assertRefused(new Adam(Optimizer.adam()) {}, "not " + getClass().getName());
    assertRefused(momentum(), "not dev.lanestep.djl.LanestepOptimizer");
  }

  @Test
  void refusesAnOptimizerThatHasState() {
    Optimizer used = Optimizer.adam().build();
    stepFromOne(used);
    assertRefused(used, "has made updates");
  }

  @Test
  void refusesSettingsOutOfRangeBeforeTrainingStarts() {
    assertRefused(Optimizer.adam().optBeta2(1).build(), "beta2");
    assertRefused(Optimizer.adagrad().optEpsilon(0).build(), "epsilon");
    assertRefused(sgd(1).optMomentum(-0.5f).build(), "momentum");
    assertRefused(sgd(1).optBeginNumUpdate(-1).build(), "beginNumUpdate");
    assertRefused(sgd(1).optClipGrad(Float.NaN).build(), "clipGrad");
    assertRefused(sgd(1).setRescaleGrad(Float.NaN).build(), "rescaleGrad");
    assertRefused(Optimizer.rmsprop().optCentered(true).optWeightDecays(-1).build(), "weightDecay");
  }

  private static void assertRefused(Optimizer original, String cause) {
    assertThatIllegalArgumentException()
        .isThrownBy(() -> LanestepOptimizer.of(original))
        .withMessageContaining(cause);
  }

  private NDArray stepOurs(Optimizer original) {
    return stepFromOne(LanestepOptimizer.of(original));
  }

  /** Steps the weights (1, 1) on the gradient (-5, 5). */
  private NDArray stepFromOne(Optimizer optimizer) {
    NDArray weight = array(1, 1);
    optimizer.update("w", weight, array(-5, 5));
    return weight;
  }
}
