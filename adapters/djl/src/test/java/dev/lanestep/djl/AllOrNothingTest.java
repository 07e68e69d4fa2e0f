package dev.lanestep.djl;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.junit.jupiter.params.provider.Arguments.argumentSet;

import ai.djl.engine.Engine;
import ai.djl.engine.EngineException;
import ai.djl.ndarray.NDArray;
import ai.djl.ndarray.index.NDIndex;
import ai.djl.ndarray.types.DataType;
import ai.djl.ndarray.types.Shape;
import ai.djl.nn.Parameter;
import ai.djl.training.GradientCollector;
import ai.djl.training.optimizer.Optimizer;
import ai.djl.training.tracker.ParameterTracker;
import ai.djl.training.tracker.Tracker;
import dev.lanestep.NonFinite;
import java.util.List;
import java.util.function.BiConsumer;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** An update that throws or skips leaves no trace in those that follow it. */
final class AllOrNothingTest extends WithArrays {
  /** Differs at every count, so that a count which has moved shows in the weights. */
  private static final Tracker RATE = count -> 0.1f / count;

  static Stream<Arguments> rules() {
    return Stream.of(
        argumentSet("Sgd", Optimizer.sgd().setLearningRateTracker(RATE).optMomentum(0.9f).build()),
        argumentSet("Nag", Optimizer.nag().setLearningRateTracker(RATE).setMomentum(0.9f).build()),
        argumentSet("Adagrad", Optimizer.adagrad().optLearningRateTracker(RATE).build()),
        argumentSet("RmsProp", Optimizer.rmsprop().optLearningRateTracker(RATE).build()),
        argumentSet("centered", centered()),
        argumentSet("Adam", Optimizer.adam().optLearningRateTracker(RATE).optClipGrad(3).build()),
        argumentSet("AdamW", Optimizer.adamW().optLearningRateTracker(RATE).build()));
  }

  private static Optimizer centered() {
    return Optimizer.rmsprop()
        .optLearningRateTracker(RATE)
        .optCentered(true)
        .optWeightDecays(0.1f)
        .build();
  }

  @ParameterizedTest
  @MethodSource("rules")
  void failsOnABadGradientAndClearsIt(Optimizer original) {
    assertNoTrace(original, NonFinite.FAIL, failure(Float.NaN));
  }

  @Test
  void failsOnAGradientThatOnlyALaterPassFindsTooLarge() {
    assertNoTrace(centered(), NonFinite.FAIL, failure(1e30f));
  }

  private BiConsumer<Optimizer, NDArray> failure(float bad) {
    return (optimizer, weight) ->
        assertThatExceptionOfType(ArithmeticException.class)
            .isThrownBy(() -> optimizer.update("id", weight, backward(weight, array(1, bad))))
            .withMessageContaining("bias id");
  }

  @ParameterizedTest
  @MethodSource("rules")
  void skipsABadGradientAndClearsIt(Optimizer original) {
    assertNoTrace(
        original,
        NonFinite.SKIP,
        (optimizer, weight) ->
            optimizer.update("id", weight, backward(weight, array(1, Float.NEGATIVE_INFINITY))));
  }

  @Test
  void forgetsARefusedArray() {
    assertNoTrace(
        Optimizer.adam().optLearningRateTracker(RATE).build(),
        NonFinite.FAIL,
        (optimizer, weight) ->
            assertThatIllegalArgumentException()
                .isThrownBy(() -> optimizer.update("id", array(1).broadcast(2), array(5, 5))));
  }

  /** Runs the mishap before each of three good updates, for plain and for strided weights. */
  private void assertNoTrace(
      Optimizer original, NonFinite policy, BiConsumer<Optimizer, NDArray> mishap) {
    for (NDArray weight : new NDArray[] {array(1, 2), array(1, 0, 2).get("::2")}) {
      weight.setName("bias");
      NDArray undisturbed = array(1, 2);
      Optimizer optimizer = LanestepOptimizer.of(original, policy);
      Optimizer control = LanestepOptimizer.of(original, policy);
      for (int step = 1; step <= 3; step++) {
        mishap.accept(optimizer, weight);
        assertThat(Network.values(weight)).containsExactly(Network.values(undisturbed));
        optimizer.update("id", weight, backward(weight, array(step, -1)));
        control.update("id", undisturbed, array(step, -1));
      }
      assertThat(Network.values(weight))
          .containsExactly(Network.values(undisturbed))
          .doesNotContain(1, 2);
    }
  }

  @ParameterizedTest
  @ValueSource(floats = {Float.NaN, Float.POSITIVE_INFINITY, -0.001f})
  void refusesABadRateAndKeepsTheGradient(float bad) {
    float[] factor = {bad};
    Tracker tracker = count -> factor[0] / count;
    Optimizer optimizer = LanestepOptimizer.of(sgd(1).setLearningRateTracker(tracker).build());
    NDArray weight = array(1);
    NDArray gradient = backward(weight, array(3));
    assertThatIllegalArgumentException()
        .isThrownBy(() -> optimizer.update("w", weight, gradient))
        .withMessageContaining("learning rate of " + bad);
    factor[0] = 1;
    optimizer.update("w", weight, weight.getGradient());
    assertValues(weight, -2);
  }

  @Test
  void letsABadGradientThroughWhenUncheckedAsDjlDoes() {
    NDArray weight = array(1, 1);
    LanestepOptimizer.of(sgd(1).build(), NonFinite.UNCHECKED)
        .update("w", weight, array(1, Float.NaN));
    assertThat(weight.toFloatArray()).containsExactly(0, Float.NaN);
  }

  @Test
  void aTrainerThatSkipsCarriesOnAfterABadBatch() {
    Optimizer adam = Optimizer.adam().optLearningRateTracker(RATE).build();
    try (Network spoiled =
            Network.small(LanestepOptimizer.of(adam, NonFinite.SKIP), DataType.FLOAT32);
        Network clean = Network.small(LanestepOptimizer.of(adam), DataType.FLOAT32)) {
      Stream.of(spoiled, clean).forEach(Network::train);
      spoiled.parameters().forEach(p -> backward(p.getArray(), array(Float.NaN)));
      spoiled.trainer.step();
      Stream.of(spoiled, clean).forEach(Network::train);
      assertThat(spoiled.weights()).containsExactly(clean.weights());
    }
  }

  @Test
  void aTrainerThatFailsCarriesOnOnceItsGradientsAreClearedAsTheManualSays() {
    Optimizer adam = Optimizer.adam().optLearningRateTracker(RATE).build();
    try (Network spoiled = Network.small(LanestepOptimizer.of(adam), DataType.FLOAT32);
        Network clean = Network.small(LanestepOptimizer.of(adam), DataType.FLOAT32)) {
      Stream.of(spoiled, clean).forEach(Network::train);
      spoiled.parameters().forEach(p -> backward(p.getArray(), array(Float.NaN)));
      assertThatExceptionOfType(ArithmeticException.class).isThrownBy(spoiled.trainer::step);
      for (Parameter parameter : spoiled.model.getBlock().getParameters().values()) {
        if (parameter.requiresGradient()) {
          parameter.getArray().getGradient().set(new NDIndex("..."), 0);
        }
      }
      Stream.of(spoiled, clean).forEach(Network::train);
      assertThat(spoiled.weights()).containsExactly(clean.weights());
    }
  }

  @Test
  void aTrainerWhoseTrackerThrowsCanStepAgain() {
    boolean[] broken = {false};
    Tracker tracker =
        count -> {
          if (broken[0]) {
            throw new OutOfMemoryError("in the tracker");
          }
          return RATE.getNewValue(count);
        };
    Optimizer adam = Optimizer.adam().optLearningRateTracker(tracker).build();
    try (Network disturbed = Network.small(LanestepOptimizer.of(adam), DataType.FLOAT32);
        Network calm = Network.small(LanestepOptimizer.of(adam), DataType.FLOAT32)) {
      for (int step = 0; step < 3; step++) {
        disturbed.backward();
        broken[0] = true;
        assertThatExceptionOfType(OutOfMemoryError.class).isThrownBy(disturbed.trainer::step);
        broken[0] = false;
        disturbed.trainer.step();
        calm.train();
      }
      assertThat(disturbed.weights()).containsExactly(calm.weights());
    }
  }

  @Test
  void anInterruptedThreadMakesAWholeUpdateAndStaysInterrupted() {
    NDArray weight = manager.zeros(new Shape(600_011));
    NDArray gradient = manager.ones(weight.getShape());
    Optimizer optimizer = momentum();
    Thread.currentThread().interrupt();
    optimizer.update("w", weight, gradient);
    assertThat(Thread.interrupted()).isTrue();
    assertValues(weight.min().stack(weight.max()), -1, -1);
  }

  @Test
  void aBackwardPassThatNeedsTheOldWeightsIsRefusedAsWithDjlsOwn() {
    for (Optimizer optimizer : List.of(sgd(1).build(), LanestepOptimizer.of(sgd(1).build()))) {
      for (NDArray weight : List.of(array(1, 2), manager.create(3f))) {
        weight.setRequiresGradient(true);
        NDArray loss;
        try (GradientCollector collector = Engine.getInstance().newGradientCollector()) {
          loss = weight.mul(weight).sum();
          collector.backward(weight.sum());
        }
        optimizer.update("w" + weight.getShape(), weight, weight.getGradient().duplicate());
        try (GradientCollector collector = Engine.getInstance().newGradientCollector()) {
          assertThatExceptionOfType(EngineException.class)
              .isThrownBy(() -> collector.backward(loss))
              .withMessageContaining("modified by an inplace operation");
        }
      }
    }
  }

  @Test
  void threadsKeepTheirOwnParametersRatesAndState() {
    ParameterTracker byName = (id, count) -> Integer.parseInt(id);
    Optimizer shared =
        LanestepOptimizer.of(sgd(1).setLearningRateTracker(byName).optMomentum(0.5f).build());
    IntStream.rangeClosed(1, 200)
        .parallel()
        .forEach(
            rate -> {
              NDArray weight = array(0);
              shared.update(String.valueOf(rate), weight, array(1));
              shared.update(String.valueOf(rate), weight, array(1));
              assertValues(weight, -2.5 * rate);
            });
  }

  @Test
  void losesNoUpdateBetweenThreads() {
    Optimizer optimizer = LanestepOptimizer.of(sgd(1).build());
    NDArray weight = array(0, 0);
    NDArray gradient = array(1, 2);
    IntStream.range(0, 2000).parallel().forEach(i -> optimizer.update("w", weight, gradient));
    assertValues(weight, -2000, -4000);
  }
}
