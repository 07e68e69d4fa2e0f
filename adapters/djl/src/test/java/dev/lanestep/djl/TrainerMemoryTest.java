package dev.lanestep.djl;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.junit.jupiter.api.Assertions.assertDoesNotThrow;
import static org.junit.jupiter.params.provider.Arguments.argumentSet;

import ai.djl.Model;
import ai.djl.engine.EngineException;
import ai.djl.ndarray.NDArray;
import ai.djl.ndarray.NDScope;
import ai.djl.ndarray.index.NDIndex;
import ai.djl.ndarray.types.DataType;
import ai.djl.ndarray.types.Shape;
import ai.djl.ndarray.types.SparseFormat;
import ai.djl.nn.SequentialBlock;
import ai.djl.nn.core.Embedding;
import ai.djl.training.GradientCollector;
import dev.lanestep.Optimizer;
import dev.lanestep.Sgd;
import dev.lanestep.Weights;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** However a model's memory is laid out, shared, moved or freed, a trainer follows or refuses. */
final class TrainerMemoryTest extends WithTrainers {
  /** Halves each weight, and subtracts its gradient. */
  private static Optimizer.Builder halving(List<dev.lanestep.Parameter> all) {
    return Optimizer.builder(Sgd.defaults().withWeightDecay(0.5)).learningRate(1).add(all);
  }

  static Stream<Arguments> moves() {
    return Stream.of(
        move("set", array -> array.set(array.toFloatArray())),
        move("intern", array -> replace(array, array.duplicate())),
        move(
            "transposed",
            array -> replace(array, array.transpose().flatten().reshape(12, 16).transpose())),
        move("gradient set", array -> array.getGradient().set(new float[16 * 12])));
  }

  private static Arguments move(String name, Consumer<NDArray> move) {
    return argumentSet(name, move);
  }

  private static void replace(NDArray array, NDArray replacement) {
    array.intern(replacement.stopGradient());
    array.setRequiresGradient(true);
  }

  @ParameterizedTest
  @MethodSource("moves")
  void followsMemoryThatMovesBeforeOrAfterTheFirstStep(Consumer<NDArray> move) throws IOException {
    Network still = perceptron(ADAM_W);
    Network moving = perceptron(ADAM_W);
    for (int step = 0; step < 4; step++) {
      move.accept(moving.array(0));
      Stream.of(still, moving).forEach(Network::train);
    }
    TrainingTest.trainInStep(moving, still, 1, 1e-6);

    moving.array(0).stopGradient().set(new NDIndex("0, 0"), 7);
    double[] saved = moving.weights();
    moving.lanestep().save(file());
    moving.train();
    moving.lanestep().load(file());
    assertThat(moving.weights()).containsExactly(saved);
  }

  @Test
  void refusesAModelThatWasLoadedBehindTheTrainer() throws Exception {
    for (int steps = 0; steps < 2; steps++) {
      Network network = perceptron(ADAM_W);
      network.train(steps);
      network.model.save(folder, "model" + steps);
      network.model.load(folder, "model" + steps);
      assertThatIllegalStateException()
          .isThrownBy(network::train)
          .withMessageContaining("Model.load");
    }
  }

  @Test
  void trainsAModelThatWasLoadedBeforeIt() throws Exception {
    Network saved = network(ADAM_W, Network.convNet());
    saved.train(2);
    saved.model.save(folder, "model");
    Network loaded =
        closedLater(
            new Network(
                model -> {
                  assertDoesNotThrow(() -> model.load(folder, "model"));
                  return LanestepTrainer.of(model, Network.config(), ADAM_W);
                },
                Network.convNet(),
                DataType.FLOAT32,
                16,
                12));
    assertSameWeights(loaded, saved);
    loaded.train(50);
    assertThat(loaded.heldOutAccuracy()).isGreaterThan(0.8);
  }

  @Test
  void refusesAModelThatIsClosedOrHasChanged() {
    assertRefusedAfter(network -> network.model.close(), "closed");
    assertRefusedAfter(network -> network.trainer.close(), "closed");
    assertRefusedAfter(network -> network.array(3).close(), "03Linear_bias is closed");
    assertRefusedAfter(
        network -> ((SequentialBlock) network.model.getBlock()).removeLastBlock(),
        "other parameters");
    assertRefusedAfter(network -> replace(network.array(3), network.array(1)), "no longer");
  }

  private void assertRefusedAfter(Consumer<Network> change, String cause) {
    Network network = perceptron(ADAM_W);
    network.train();
    change.accept(network);
    assertThatIllegalStateException()
        .isThrownBy(network.trainer::step)
        .withMessageContaining(cause);
    assertThatIllegalStateException()
        .isThrownBy(() -> network.lanestep().save(file()))
        .withMessageContaining(cause);
  }

  /** So large that freeing it would give it back to the system, and reading it then would crash. */
  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void parametersThatWereKeptOutliveTheModel(boolean isViewOfJavaMemory) throws Exception {
    int length = 9 << 20;
    List<dev.lanestep.Parameter> kept = new ArrayList<>();
    try (Bare bare = new Bare()) {
      NDArray source =
          isViewOfJavaMemory
              ? bare.manager.create(new float[length])
              : bare.manager.zeros(new Shape(length));
      bare.start(
          all -> {
            kept.addAll(all);
            return halving(all);
          },
          source.reshape(2, -1).addi(3));
      assertThat(bare.trainer.stepCount()).isZero();
    }
    System.gc();
    Weights.save(file(), kept);
    float[] read = new float[length];
    Weights.load(file(), List.of(dev.lanestep.Parameter.of("p0", read, read)));
    assertThat(new float[] {read[0], read[length / 2], read[length - 1]}).containsOnly(3);
  }

  @Test
  void stepsTiedParametersOnce() {
    try (Bare bare = new Bare()) {
      NDArray weight = bare.manager.create(new float[] {4, 8});
      NDArray otherHandle = weight.toType(DataType.FLOAT32, true);
      bare.start(TrainerMemoryTest::halving, weight, weight, otherHandle);
      bare.step(() -> weight.add(otherHandle));
      WithArrays.assertValues(weight, 0, 2);

      bare.block.getParameters().valueAt(0).freeze(true);
      assertThatIllegalStateException()
          .isThrownBy(bare.trainer::step)
          .withMessageContaining("tied");
    }
  }

  /** The model is written by tests/pytorch/script.py. Without trainParam it can never change. */
  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void trainsAndResumesOnATorchScriptBackboneWithTiedWeights(boolean trainParam) throws Exception {
    Path script = Path.of(getClass().getResource("/tied.pt").toURI());
    try (Model first = Model.newInstance("first");
        Model second = Model.newInstance("second")) {
      List<Network> networks = new ArrayList<>();
      for (Model backbone : List.of(first, second)) {
        backbone.load(script, null, Map.of("trainParam", "" + trainParam));
        networks.add(
            network(
                ADAM_W,
                new SequentialBlock().addAll(backbone.getBlock(), Network.perceptron(0, 0))));
      }
      Network whole = networks.get(0);
      Network resumed = networks.get(1);
      double untrained = whole.heldOutAccuracy();
      whole.train(16);
      assertThat(whole.array(0).contentEquals(resumed.array(0))).isEqualTo(!trainParam);
      whole.lanestep().save(file());
      resumed.lanestep().load(file());
      networks.forEach(network -> network.train(40));
      assertSameWeights(resumed, whole);
      assertThat(resumed.heldOutAccuracy()).isGreaterThan(untrained + 0.2);
    }
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void refusesSeparateViewsOfOneMemory(boolean transposed) {
    try (Bare bare = new Bare()) {
      NDArray weight = bare.manager.ones(new Shape(2, 3));
      bare.start(
          TrainerMemoryTest::halving,
          weight,
          (transposed ? weight.transpose() : weight).stopGradient());
      assertThatIllegalArgumentException()
          .isThrownBy(() -> bare.step(() -> weight))
          .withMessageContainingAll("p0", "p1");
      assertThat(weight.toFloatArray()).containsOnly(1);
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"of a plain array", "of a training array", "first", "detached"})
  void refusesAViewOfPartOfAnotherParameter(String view) {
    try (Bare bare = new Bare()) {
      NDArray whole = bare.manager.ones(new Shape(2, 3));
      whole.setRequiresGradient(view.equals("of a training array"));
      NDArray part;
      try (GradientCollector unused = bare.manager.getEngine().newGradientCollector()) {
        part = view.equals("detached") ? whole.get(":, 1:").stopGradient() : whole.get(":, 1:");
      }
      boolean isFirst = view.equals("first");
      bare.start(TrainerMemoryTest::halving, isFirst ? part : whole, isFirst ? whole : part);
      assertThatIllegalArgumentException()
          .isThrownBy(() -> bare.step(() -> whole.sum().add(part.sum())))
          .withMessageContaining((isFirst ? "p0" : "p1") + ": the weights are a view");
      assertThat(whole.toFloatArray()).containsOnly(1);
    }
  }

  @Test
  void doesNotTakeATransposedViewForATie() {
    try (Bare bare = new Bare()) {
      NDArray weight = bare.manager.ones(new Shape(2, 3));
      NDArray view = weight.transpose();
      bare.start(TrainerMemoryTest::halving, weight, view);
      assertThatIllegalArgumentException()
          .isThrownBy(() -> bare.step(() -> weight.sum().add(view.sum())))
          .withMessageContaining("p1: the weights are a view");
    }
  }

  @ParameterizedTest
  @ValueSource(ints = {1, 2})
  void takesSparseAndMissingGradientsScalarsAndEmptyArrays(int width) {
    try (Bare bare = new Bare()) {
      NDArray table = bare.manager.zeros(new Shape(3, width));
      NDArray unused = bare.manager.create(8.0);
      bare.start(TrainerMemoryTest::halving, table, unused, bare.manager.zeros(new Shape(0, 3)));
      for (long[] rows : new long[][] {{0, 0}, {2}}) {
        bare.step(
            () -> Embedding.embedding(bare.manager.create(rows), table, SparseFormat.COO).head());
      }
      WithArrays.assertValues(table.mean(new int[] {1}), -1, 0, -1);
      WithArrays.assertValues(unused, 2);
    }
  }

  @Test
  void refusesWeightsThatItCannotUse() {
    try (Bare half = new Bare();
        Bare broadcast = new Bare()) {
      half.start(TrainerMemoryTest::halving, half.manager.ones(new Shape(2), DataType.FLOAT16));
      assertThatIllegalArgumentException()
          .isThrownBy(half.trainer::step)
          .withMessageContaining("p0: the weights are float16");
      broadcast.start(
          TrainerMemoryTest::halving,
          broadcast.manager.ones(new Shape(2)).broadcast(3, 2).stopGradient());
      assertThatIllegalArgumentException()
          .isThrownBy(broadcast.trainer::step)
          .withMessageContaining("p0: the weights cannot be written");
    }
  }

  @Test
  void aBackwardPassThatNeedsTheOldWeightsIsRefused() {
    try (Bare bare = new Bare()) {
      NDArray weight = bare.manager.create(new float[] {4, 8});
      bare.start(TrainerMemoryTest::halving, weight);
      bare.step(() -> weight);
      try (GradientCollector collector = bare.trainer.newGradientCollector()) {
        NDArray loss = weight.mul(weight);
        bare.trainer.step();
        assertThatExceptionOfType(EngineException.class)
            .isThrownBy(() -> collector.backward(loss))
            .withMessageContaining("modified by an inplace operation");
      }
    }
  }

  @Test
  void leavesNoArraysBehindAndNeedsNoneOfACallersScope() {
    Network scoped = perceptron(ADAM_W);
    Network plain = perceptron(ADAM_W);
    int before = scoped.model.getNDManager().getManagedArrays().size();
    try (NDScope scope = new NDScope()) {
      scope.suppressNotUsedWarning();
      scoped.train();
    }
    scoped.array(0).set(scoped.array(0).toFloatArray());
    scoped.train(2);
    plain.train(3);
    assertThat(scoped.model.getNDManager().getManagedArrays()).hasSize(before);
    assertSameWeights(scoped, plain);
  }
}
