package dev.lanestep.djl;

import static java.util.stream.Collectors.partitioningBy;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.within;
import static org.junit.jupiter.params.provider.Arguments.argumentSet;

import ai.djl.Device;
import ai.djl.Model;
import ai.djl.ndarray.NDArray;
import ai.djl.ndarray.index.NDIndex;
import ai.djl.ndarray.types.DataType;
import ai.djl.ndarray.types.Shape;
import ai.djl.training.Trainer;
import ai.djl.training.TrainingConfig;
import ai.djl.training.initializer.Initializer;
import ai.djl.training.listener.TrainingListenerAdapter;
import ai.djl.training.optimizer.Adam;
import ai.djl.training.tracker.Tracker;
import dev.lanestep.Adafactor;
import dev.lanestep.AdamW;
import dev.lanestep.EpsilonPlacement;
import dev.lanestep.Muon;
import dev.lanestep.NonFinite;
import dev.lanestep.Optimizer;
import dev.lanestep.Parameter;
import dev.lanestep.ParameterGroup;
import dev.lanestep.Sgd;
import dev.lanestep.StatePrecision;
import java.io.IOException;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What a {@link LanestepTrainer} adds to DJL. */
final class TrainerTest extends WithTrainers {
  @ParameterizedTest
  @EnumSource(names = {"FLOAT32", "FLOAT64"})
  void learnsWhatDjlLearns(DataType type) {
    var original =
        ai.djl.training.optimizer.Optimizer.adamW()
            .optLearningRateTracker(Tracker.fixed(0.01f))
            .optWeightDecays(0.1f);
    AdamW rule =
        AdamW.defaults()
            .withWeightDecay(0.1)
            .withEpsilonPlacement(EpsilonPlacement.BEFORE_CORRECTION);
    Network ours =
        network(
            all -> Optimizer.builder(rule).learningRate(0.01).add(all),
            Network.perceptron(1, 16),
            type);
    TrainingTest.trainInStep(ours, closedLater(Network.small(original.build(), type)), 40, 2e-5);
    assertThat(ours.heldOutAccuracy()).isGreaterThan(0.8);
  }

  @Test
  void describesNamesAndShapesWithoutRunningStatistics() {
    List<Parameter> given = new ArrayList<>();
    Description noting =
        all -> {
          given.addAll(all);
          return ADAM_W.apply(all);
        };
    network(noting, Network.convNet()).train(2);
    assertThat(given)
        .map(each -> each.name() + Arrays.toString(each.shape()))
        .containsExactly(
            "02Conv1d_weight[4, 2, 3]",
            "02Conv1d_bias[4]",
            "03BatchNorm_gamma[4]",
            "03BatchNorm_beta[4]",
            "06SequentialBlock_01Linear_weight[4, 16]",
            "06SequentialBlock_01Linear_bias[4]");
  }

  @Test
  void clipsByTheNormOfAllGradients() {
    Network network =
        perceptron(all -> Optimizer.builder(Sgd.defaults()).learningRate(1).clipNorm(0.1).add(all));
    double[] before = network.weights();
    network.backward();
    double[] gradient = gradients(network);
    double norm = Math.sqrt(Arrays.stream(gradient).map(g -> g * g).sum());
    network.trainer.step();
    assertThat(network.lanestep().lastStep().gradientNorm())
        .isCloseTo(norm, within(1e-5))
        .isGreaterThan(0.5);
    double[] expected =
        IntStream.range(0, before.length)
            .mapToDouble(i -> before[i] - 0.1 * gradient[i] / norm)
            .toArray();
    assertThat(network.weights()).containsExactly(expected, within(1e-6));
    assertThat(gradients(network)).containsOnly(0);
  }

  /** A large frozen part changes who clears the gradients. */
  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aBadGradientInOneTensorLeavesNoTraceInAny(boolean firstIsFrozen) {
    Network failing = perceptron(ADAM_W);
    Network skipping = perceptron(all -> ADAM_W.apply(all).onNonFinite(NonFinite.SKIP));
    Network clean = perceptron(ADAM_W);
    Stream.of(failing, skipping, clean)
        .forEach(each -> each.parameters().get(0).freeze(firstIsFrozen));
    for (int step = 0; step < 3; step++) {
      for (Network spoiled : List.of(failing, skipping)) {
        spoiled.backward();
        spoiled.batch--;
        spoiled.array(2).getGradient().set(new NDIndex("1, 1"), Float.NaN);
      }
      assertThatExceptionOfType(ArithmeticException.class)
          .isThrownBy(failing.trainer::step)
          .withMessageContaining("03Linear_weight");
      skipping.trainer.step();
      assertThat(skipping.lanestep().lastStep().applied()).isFalse();
      Stream.of(failing, skipping, clean).forEach(Network::train);
      assertThat(gradients(clean)).containsOnly(0);
    }
    assertSameWeights(failing, clean);
    assertSameWeights(skipping, clean);
    assertThat(failing.lanestep().stepCount()).isEqualTo(3);
  }

  static Stream<Arguments> descriptions() {
    return Stream.of(
        described("AdamW", ADAM_W),
        described("a schedule", all -> ADAM_W.apply(all).learningRate(step -> 0.2 / (5 + step))),
        described("bfloat16", all -> ADAM_W.apply(all).statePrecision(StatePrecision.BFLOAT16)),
        described("8 bits", all -> ADAM_W.apply(all).statePrecision(StatePrecision.INT8)),
        described("averaging", all -> ADAM_W.apply(all).averageWeights(0.9)),
        described(
            "Adafactor", all -> Optimizer.builder(Adafactor.defaults()).learningRate(0.1).add(all)),
        described("Muon", TrainerTest::muonForMatrices));
  }

  private static Optimizer.Builder muonForMatrices(List<Parameter> all) {
    var isMatrix = all.stream().collect(partitioningBy(each -> each.shape().length > 1));
    return Optimizer.builder(Muon.defaults())
        .learningRate(0.02)
        .add(isMatrix.get(true))
        .add(ParameterGroup.of(isMatrix.get(false)).withRule(AdamW.defaults()));
  }

  private static Arguments described(String name, Description description) {
    return argumentSet(name, description);
  }

  @ParameterizedTest
  @MethodSource("descriptions")
  void learnsAndResumesExactlyWithRunningStatistics(Description description) throws IOException {
    Network whole = network(description, Network.convNet());
    whole.train(20);
    whole.lanestep().save(file(), Map.of("batch", "" + whole.batch));
    whole.train(30);

    Network resumed = network(description, Network.convNet());
    resumed.batch = Integer.parseInt(resumed.lanestep().load(file()).metadata().get("batch"));
    assertThat(resumed.lanestep().stepCount()).isEqualTo(20);
    resumed.train(30);
    assertSameWeights(resumed, whole);
    assertThat(resumed.heldOutAccuracy()).isEqualTo(whole.heldOutAccuracy()).isGreaterThan(0.8);
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void lendsTheModelItsAveragedWeights(boolean haveMoved) {
    Network network = network(all -> ADAM_W.apply(all).averageWeights(0.5), Network.convNet());
    network.train();
    double[] first = Network.values(network.array(0));
    if (haveMoved) {
      network.array(0).set(network.array(0).toFloatArray());
    }
    network.train();
    double[] second = Network.values(network.array(0));
    double[] runningMean = Network.values(network.array(4));
    double[] trained = network.weights();

    LanestepTrainer.Averaged averaged = network.lanestep().useAveragedWeights();
    double[] mean =
        IntStream.range(0, first.length).mapToDouble(i -> (first[i] + second[i]) / 2).toArray();
    assertThat(Network.values(network.array(0))).containsExactly(mean, within(1e-6));
    assertThat(Network.values(network.array(4))).containsExactly(runningMean);
    assertThatIllegalStateException()
        .isThrownBy(network.trainer::step)
        .withMessageContaining("averaged");
    network.parameters().get(1).freeze(true);
    averaged.close();
    assertThat(network.weights()).containsExactly(trained);
  }

  @Test
  void followsFreezingAndRestoresItOnALoad() throws IOException {
    Network whole = perceptron(ADAM_W);
    whole.train(2);
    whole.parameters().get(0).freeze(true);
    double[] frozen = Network.values(whole.array(0));
    whole.train(2);
    whole.lanestep().save(file());

    Network resumed = perceptron(ADAM_W);
    resumed.parameters().get(2).freeze(true);
    resumed.lanestep().load(file());
    resumed.batch = whole.batch;
    for (Network network : List.of(whole, resumed)) {
      network.train(2);
      assertThat(Network.values(network.array(0))).containsExactly(frozen);
      network.parameters().get(0).freeze(false);
      network.train(2);
      assertThat(Network.values(network.array(0))).isNotEqualTo(frozen);
    }
    assertSameWeights(resumed, whole);
  }

  @Test
  void aCheckpointThatDoesNotFitChangesNothingUnlessMatched() throws IOException {
    Network saved = perceptron(ADAM_W);
    saved.train(2);
    saved.lanestep().save(file());
    Network deeper = network(ADAM_W, Network.perceptron(2, 16));
    double[] before = deeper.weights();
    assertThatExceptionOfType(IOException.class).isThrownBy(() -> deeper.lanestep().load(file()));
    assertThat(deeper.weights()).containsExactly(before);
    assertThat(deeper.lanestep().loadMatching(file()).missing()).contains("05Linear_weight");
    assertThat(Network.values(deeper.array(0))).containsExactly(Network.values(saved.array(0)));
  }

  @Test
  void steersTheRate() {
    Network network = perceptron(all -> ADAM_W.apply(all).learningRate(step -> 1.0 / (1 + step)));
    network.train(2);
    network.lanestep().restartSchedule();
    network.lanestep().setRateScale(0.25);
    network.train();
    assertThat(network.lanestep().lastStep().learningRate()).isEqualTo(0.25);
  }

  @Test
  void keepsTheConfigsInitializersAndListeners() throws IOException {
    List<String> heard = new ArrayList<>();
    var listener =
        new TrainingListenerAdapter() {
          @Override
          public void onTrainingBegin(Trainer trainer) {
            heard.add("begin");
          }

          @Override
          public void onTrainingEnd(Trainer trainer) {
            heard.add("end at " + ((LanestepTrainer) trainer).stepCount());
          }
        };
    TrainingConfig config =
        Network.config()
            .optInitializer(Initializer.ONES, ai.djl.nn.Parameter.Type.WEIGHT)
            .addTrainingListeners(listener);
    try (Model model = Model.newInstance("model")) {
      model.setBlock(Network.perceptron(0, 0));
      try (LanestepTrainer trainer = LanestepTrainer.of(model, config, ADAM_W)) {
        trainer.initialize(new Shape(1, 3));
        trainer.save(file());
      }
      assertThat(Network.values(model.getBlock().getParameters().valueAt(0).getArray()))
          .containsOnly(1);
    }
    assertThat(heard).containsExactly("begin", "end at 0");
    assertThat(Files.size(file())).isPositive();
  }

  static Stream<Adam.Builder> nearlyDefaultAdams() {
    return Stream.of(
        Adam.builder().optBeta1(0.5f),
        Adam.builder().optBeta2(0.5f),
        Adam.builder().optEpsilon(0.5f),
        Adam.builder().optBeginNumUpdate(5),
        Adam.builder().optLearningRateTracker((Tracker) update -> 0.001f / update));
  }

  @ParameterizedTest
  @MethodSource("nearlyDefaultAdams")
  void refusesAnAdamWithAnySetting(Adam.Builder adam) {
    Model model = perceptron(ADAM_W).model;
    TrainingConfig config = Network.config().optOptimizer(adam.build());
    assertThatIllegalArgumentException()
        .isThrownBy(() -> LanestepTrainer.of(model, config, ADAM_W))
        .withMessageContaining("remove optOptimizer");
  }

  @Test
  void refusesWhatItWouldIgnore() {
    Model model = perceptron(ADAM_W).model;
    var adam = ai.djl.training.optimizer.Optimizer.adam().optLearningRateTracker(Tracker.fixed(1));
    for (var optimizer : List.of(adam.build(), WithArrays.sgd(1).build(), WithArrays.momentum())) {
      assertThatIllegalArgumentException()
          .isThrownBy(
              () -> LanestepTrainer.of(model, Network.config().optOptimizer(optimizer), ADAM_W))
          .withMessageContaining("remove optOptimizer");
    }
    TrainingConfig onGpu = Network.config().optDevices(new Device[] {Device.gpu()});
    assertThatIllegalArgumentException()
        .isThrownBy(() -> LanestepTrainer.of(model, onGpu, ADAM_W))
        .withMessageContaining("gpu(0)");
    assertThatIllegalArgumentException()
        .isThrownBy(perceptron(all -> ADAM_W.apply(all.subList(0, 3)))::train)
        .withMessageContaining("\"03Linear_bias\" was not added");
    assertThatIllegalStateException()
        .isThrownBy(perceptron(ADAM_W).trainer::step)
        .withMessageContaining("backward()");
  }

  private static double[] gradients(Network network) {
    return network.parameters().stream()
        .map(each -> each.getArray())
        .filter(NDArray::hasGradient)
        .flatMapToDouble(array -> Arrays.stream(Network.values(array.getGradient())))
        .toArray();
  }
}
