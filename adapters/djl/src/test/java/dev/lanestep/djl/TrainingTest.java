package dev.lanestep.djl;

import static ai.djl.ndarray.types.DataType.FLOAT32;
import static ai.djl.ndarray.types.DataType.FLOAT64;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.params.provider.Arguments.argumentSet;

import ai.djl.ndarray.types.DataType;
import ai.djl.training.optimizer.Optimizer;
import ai.djl.training.optimizer.Optimizer.OptimizerBuilder;
import ai.djl.training.tracker.Tracker;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/** Trains one model twice from the same seed, and compares every weight after every step. */
final class TrainingTest {
  private static final int STEPS = 70;

  /** Some tens of roundings of a weight near 1. */
  private static final double TOLERANCE = 1e-5;

  private static final Tracker FIXED = Tracker.fixed(0.05f);

  /** Rises from 0 and falls to 0 again, so that it matters where the rate enters a momentum. */
  private static final Tracker CHANGING =
      Tracker.warmUp()
          .optWarmUpSteps(12)
          .setMainTracker(
              Tracker.cosine().setBaseValue(0.02f).optFinalValue(0).setMaxUpdates(60).build())
          .build();

  private static <B extends OptimizerBuilder<B>> B tuned(B builder) {
    return builder.setRescaleGrad(0.5f).optWeightDecays(0.02f).optBeginNumUpdate(5);
  }

  private static <B extends OptimizerBuilder<B>> B clipped(B builder) {
    return tuned(builder).optClipGrad(0.02f);
  }

  static Stream<Arguments> inDjl() {
    return Stream.of(
        rule("Sgd", () -> Optimizer.sgd().setLearningRateTracker(FIXED).build()),
        rule("Sgd, tuned", () -> tuned(Optimizer.sgd()).setLearningRateTracker(FIXED).build()),
        rule(
            "momentum, tuned",
            () ->
                tuned(Optimizer.sgd()).setLearningRateTracker(CHANGING).optMomentum(0.9f).build()),
        rule("Adam", () -> Optimizer.adam().optLearningRateTracker(Tracker.fixed(0.01f)).build()),
        rule(
            "Adam, tuned",
            () ->
                tuned(Optimizer.adam())
                    .optLearningRateTracker(CHANGING)
                    .optBeta1(0.8f)
                    .optBeta2(0.95f)
                    .optEpsilon(1e-3f)
                    .build()),
        rule("AdamW", () -> Optimizer.adamW().optLearningRateTracker(Tracker.fixed(0.01f)).build()),
        rule(
            "AdamW, tuned",
            () -> tuned(Optimizer.adamW()).optLearningRateTracker(CHANGING).build()));
  }

  private static Arguments rule(String name, Supplier<Optimizer> optimizer) {
    return argumentSet(name, optimizer);
  }

  @ParameterizedTest
  @MethodSource("inDjl")
  void learnsWhatDjlLearns(Supplier<Optimizer> optimizer) {
    compare(optimizer.get(), optimizer.get(), FLOAT32, TOLERANCE);
  }

  /** The tolerance is not that of doubles, as DJL rounds its coefficients to float. */
  @ParameterizedTest
  @MethodSource("inDjl")
  void learnsWhatDjlLearnsInDoubles(Supplier<Optimizer> optimizer) {
    compare(optimizer.get(), optimizer.get(), FLOAT64, 1e-6);
  }

  static Stream<Arguments> documented() {
    return Stream.of(
        argumentSet(
            "momentum, clipped",
            clipped(Optimizer.sgd()).setLearningRateTracker(CHANGING).optMomentum(0.95f).build(),
            reference(Documented.sgd(0.95f))),
        argumentSet(
            "Nag",
            clipped(Optimizer.nag()).setLearningRateTracker(CHANGING).setMomentum(0.95f).build(),
            reference(Documented.nag(0.95f))),
        argumentSet(
            "Adagrad",
            Optimizer.adagrad().optLearningRateTracker(FIXED).build(),
            new Documented(Optimizer.sgd(), FIXED, Documented.adagrad(1e-8f))),
        argumentSet(
            "Adagrad, tuned",
            clipped(Optimizer.adagrad()).optLearningRateTracker(CHANGING).optEpsilon(1e-3f).build(),
            reference(Documented.adagrad(1e-3f))),
        argumentSet(
            "Adadelta",
            clipped(Optimizer.adadelta()).optRho(0.95f).optEpsilon(1e-3f).build(),
            reference(Documented.adadelta(0.95f, 1e-3f))),
        argumentSet(
            "RmsProp",
            clipped(Optimizer.rmsprop()).optLearningRateTracker(CHANGING).optRho(0.95f).build(),
            reference(Documented.rmsProp(0.95f))),
        centered(0.8f),
        centered(0));
  }

  private static Arguments centered(float momentum) {
    return argumentSet(
        "RmsProp, centered, momentum " + momentum,
        clipped(Optimizer.rmsprop())
            .optLearningRateTracker(CHANGING)
            .optCentered(true)
            .optMomentum(momentum)
            .optEpsilon(1e-3f)
            .build(),
        reference(Documented.graves(0.9f, momentum, 1e-3f)));
  }

  private static Optimizer reference(Documented.Change change) {
    return new Documented(clipped(Optimizer.sgd()), CHANGING, change);
  }

  @ParameterizedTest
  @MethodSource("documented")
  void learnsWhatDjlDocuments(Optimizer original, Optimizer reference) {
    compare(original, reference, FLOAT32, TOLERANCE);
  }

  @Test
  void keepsDjlsDefaultRate() {
    try (Network ours = Network.small(LanestepOptimizer.of(Optimizer.adam().build()), FLOAT32);
        Network djl = Network.small(Optimizer.adam().build(), FLOAT32)) {
      trainInStep(ours, djl, 10, TOLERANCE);
    }
  }

  @Test
  void trainsConvolutionsAndLeavesRunningStatisticsToTheirLayer() {
    Supplier<Optimizer> sgd =
        () -> tuned(Optimizer.sgd()).setLearningRateTracker(FIXED).optMomentum(0.9f).build();
    try (Network ours =
            new Network(LanestepOptimizer.of(sgd.get()), Network.convNet(), FLOAT32, 16, 12);
        Network djl = new Network(sgd.get(), Network.convNet(), FLOAT32, 16, 12)) {
      trainInStep(ours, djl, STEPS, TOLERANCE);
      assertThat(ours.heldOutAccuracy()).isEqualTo(djl.heldOutAccuracy()).isGreaterThan(0.8);
    }
  }

  @Test
  void leavesAFrozenParameterAloneAndAddsUpBackwardPasses() {
    Supplier<Optimizer> sgd =
        () -> tuned(Optimizer.sgd()).setLearningRateTracker(FIXED).optMomentum(0.9f).build();
    try (Network ours = Network.small(LanestepOptimizer.of(sgd.get()), FLOAT32);
        Network djl = Network.small(sgd.get(), FLOAT32)) {
      trainInStep(ours, djl, 3, TOLERANCE);
      double[] before = Network.values(ours.parameters().get(0).getArray());
      Stream.of(ours, djl).forEach(network -> network.parameters().get(0).freeze(true));
      trainInStep(ours, djl, 3, TOLERANCE);
      assertThat(Network.values(ours.parameters().get(0).getArray())).containsExactly(before);

      Stream.of(ours, djl).forEach(network -> network.parameters().get(0).freeze(false));
      Stream.of(ours, djl).forEach(Network::backward);
      trainInStep(ours, djl, 3, TOLERANCE);
    }
  }

  private static void compare(
      Optimizer original, Optimizer reference, DataType type, double tolerance) {
    try (Network ours = Network.small(LanestepOptimizer.of(original), type);
        Network theirs = Network.small(reference, type)) {
      double untrained = ours.heldOutAccuracy();
      trainInStep(ours, theirs, STEPS, tolerance);
      assertThat(ours.heldOutAccuracy())
          .isEqualTo(theirs.heldOutAccuracy())
          .isGreaterThan(Math.max(0.7, untrained + 0.2));
    }
  }

  static void trainInStep(Network ours, Network theirs, int steps, double tolerance) {
    for (int step = 1; step <= steps; step++) {
      ours.train();
      theirs.train();
      double[] a = ours.weights();
      double[] b = theirs.weights();
      assertThat(
              IntStream.range(0, a.length)
                  .mapToDouble(i -> Math.abs(a[i] - b[i]))
                  .max()
                  .orElseThrow())
          .as("the largest difference after step %d", step)
          .isLessThan(tolerance);
    }
  }
}
