package dev.lanestep.contract;

import static dev.lanestep.contract.AveragingTest.averaged;
import static dev.lanestep.contract.Numbers.noise;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import dev.lanestep.AdamW;
import dev.lanestep.AveragedWeights;
import dev.lanestep.Optimizer;
import dev.lanestep.ScheduleFreeAdamW;
import dev.lanestep.Sgd;
import dev.lanestep.Weights;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.FutureTask;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.ValueSource;

/** While the averaged weights are in use, nothing takes them for the training weights. */
@ParameterizedClass
@ValueSource(booleans = {false, true})
class AveragedWeightsTest {
  /** Several tiles, and a tail. */
  private static final int LENGTH = 2100;

  @Parameter boolean scheduleFree;
  @TempDir Path folder;

  private final Layer layer = new Layer("w", Storage.FLOAT_SLICE, noise(LENGTH, 1));
  private Optimizer optimizer;
  private double[] training;
  private double[] average;
  private Path before;

  @BeforeEach
  void train() throws IOException {
    optimizer =
        scheduleFree
            ? layer.optimizer(ScheduleFreeAdamW.defaults(), 0.1).build()
            : layer.optimizer(AdamW.defaults(), 0.1).averageWeights(0.9).build();
    for (int step = 0; step < 3; step++) {
      layer.setGradient(noise(LENGTH, 2 + step));
      optimizer.step();
    }
    training = layer.weights();
    before = folder.resolve("before");
    optimizer.save(before);
    average = averaged(optimizer, layer);
    assertThat(average).isNotEqualTo(training);
  }

  @Test
  void trainingAndLoadingAreRefusedByEveryOptimizerOfTheParameter() throws IOException {
    Optimizer other = layer.optimizer(Sgd.defaults(), 1).averageWeights(0.5).build();
    AveragedWeights inUse = optimizer.useAveragedWeights();
    for (ThrowingCallable call :
        List.<ThrowingCallable>of(
            optimizer::step,
            () -> optimizer.step(List.of()),
            () -> optimizer.accumulate(1),
            () -> optimizer.load(before),
            () -> optimizer.loadMatching(before),
            () -> Weights.load(before, List.of(layer.parameter)),
            other::step,
            other::useAveragedWeights)) {
      assertThatIllegalStateException().isThrownBy(call).withMessageContaining("are in use; close");
    }
    assertThat(layer.weights()).isEqualTo(average);
    inUse.close();
    optimizer.save(folder.resolve("after"));
    assertThat(folder.resolve("after")).hasSameBinaryContentAs(before);
    assertThat(optimizer.step().applied()).isTrue();
    assertThat(other.step().applied()).isTrue();
  }

  @Test
  void weightsLoadedInMidRunAreNotUndone() throws IOException {
    Path fives = folder.resolve("fives");
    Weights.save(fives, List.of(new Layer("w", Storage.FLOAT, Layer.filled(LENGTH, 5)).parameter));
    Optimizer plain = layer.optimizer(AdamW.defaults(), 0).build();
    plain.step();
    Weights.load(fives, List.of(layer.parameter));
    assertThat(plain.step().applied()).isTrue();
    for (ThrowingCallable call :
        List.<ThrowingCallable>of(
            optimizer::step,
            () -> optimizer.accumulate(1),
            () -> optimizer.save(before),
            optimizer::useAveragedWeights)) {
      assertThatIllegalStateException()
          .isThrownBy(call)
          .withMessageContainingAll("\"w\"", "resetState");
    }
    optimizer.load(before);
    assertThat(averaged(optimizer, layer)).isEqualTo(average);

    Weights.load(fives, List.of(layer.parameter));
    optimizer.resetState(layer.parameter);
    layer.fillGradient(0);
    optimizer.step();
    optimizer.step();
    optimizer.save(before);
    for (double weight : averaged(optimizer, layer)) {
      assertThat(weight).isBetween(4.99, 5.01);
    }
  }

  @Test
  void checkpointsKeepTheTrainingWeightsAndWeightsSaveExportsTheAverage() throws Exception {
    AveragedWeights inUse = optimizer.useAveragedWeights();
    optimizer.save(folder.resolve("own"));
    layer.optimizer(Sgd.defaults(), 1).build().save(folder.resolve("other"));
    Weights.save(folder.resolve("exported"), List.of(layer.parameter));
    inUse.close();
    assertThat(folder.resolve("own")).hasSameBinaryContentAs(before);
    assertThat(weightsIn("other")).isEqualTo(training);
    assertThat(weightsIn("exported")).isEqualTo(average);
  }

  @Test
  void savesOnAnotherThreadNeverSeeTheExchange() throws Exception {
    FutureTask<Void> saves =
        new FutureTask<>(
            () -> {
              for (int i = 0; i < 20; i++) {
                optimizer.save(folder.resolve("during"));
                assertThat(folder.resolve("during")).hasSameBinaryContentAs(before);
              }
              return null;
            });
    new Thread(saves).start();
    while (!saves.isDone()) {
      optimizer.useAveragedWeights().close();
    }
    saves.get();
  }

  @Test
  void theLastToBeClosedRestoresAndClosingTwiceDoesNothing() {
    AveragedWeights first = optimizer.useAveragedWeights();
    AveragedWeights second = optimizer.useAveragedWeights();
    first.close();
    first.close();
    assertThat(layer.weights()).isEqualTo(average);
    second.close();
    assertThat(layer.weights()).isEqualTo(training);
    AveragedWeights third = optimizer.useAveragedWeights();
    second.close();
    assertThat(layer.weights()).isEqualTo(average);
    third.close();
    optimizer.step();
    third.close();
    assertThat(layer.weights()).isNotEqualTo(training);
  }

  @Test
  void anOptimizerThatAveragesNothingSaysSo() {
    assertThatIllegalStateException()
        .isThrownBy(layer.optimizer(AdamW.defaults(), 0.1).build()::useAveragedWeights)
        .withMessageContaining("build it with averageWeights");
  }

  private double[] weightsIn(String file) throws IOException {
    Layer reader = new Layer("w", Storage.FLOAT, new double[LENGTH]);
    Weights.load(folder.resolve(file), List.of(reader.parameter));
    return reader.weights();
  }
}
