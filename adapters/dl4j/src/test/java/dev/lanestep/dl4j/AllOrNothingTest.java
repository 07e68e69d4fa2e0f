package dev.lanestep.dl4j;

import static dev.lanestep.dl4j.Networks.blocks;
import static dev.lanestep.dl4j.Networks.dense;
import static dev.lanestep.dl4j.Networks.settings;
import static dev.lanestep.dl4j.Networks.stack;
import static dev.lanestep.dl4j.Networks.state;
import static dev.lanestep.dl4j.Networks.values;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.nd4j.linalg.api.buffer.DataType.DOUBLE;

import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.deeplearning4j.nn.api.Model;
import org.deeplearning4j.nn.conf.BackpropType;
import org.deeplearning4j.nn.conf.layers.BatchNormalization;
import org.deeplearning4j.nn.conf.layers.RnnOutputLayer;
import org.deeplearning4j.nn.conf.layers.recurrent.SimpleRnn;
import org.deeplearning4j.nn.multilayer.MultiLayerNetwork;
import org.deeplearning4j.optimize.api.BaseTrainingListener;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.nd4j.linalg.activations.Activation;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.dataset.DataSet;
import org.nd4j.linalg.factory.Nd4j;
import org.nd4j.linalg.learning.GradientUpdater;
import org.nd4j.linalg.learning.config.AdaGrad;
import org.nd4j.linalg.learning.config.Adam;
import org.nd4j.linalg.learning.config.IUpdater;
import org.nd4j.linalg.learning.config.Nesterovs;
import org.nd4j.linalg.schedule.ISchedule;
import org.nd4j.linalg.schedule.ScheduleType;
import org.nd4j.linalg.schedule.StepSchedule;

/** An iteration that throws leaves no trace in a network, and threads do not disturb each other. */
class AllOrNothingTest {
  @Test
  void aBadGradientInTheLastBlockIsTakenBackInTheOthers() {
    assertNoTrace(UnaryOperator.identity(), new Nesterovs(), AllOrNothingTest::spoilLastBlock);
  }

  @Test
  void thatAlsoHoldsAfterTheBlocksHaveBeenMadeAnew() {
    assertNoTrace(MultiLayerNetwork::clone, new Nesterovs(), AllOrNothingTest::spoilLastBlock);
    assertNoTrace(
        network -> {
          network.setLearningRate(0, 0.02);
          return network;
        },
        new Nesterovs(),
        AllOrNothingTest::spoilLastBlock);
  }

  private static void spoilLastBlock(MultiLayerNetwork network) {
    network.setListeners(
        new BaseTrainingListener() {
          @Override
          public void onGradientCalculation(Model model) {
            INDArray gradient = model.getGradientsViewArray();
            gradient.putScalar(gradient.length() - 1, Double.NaN);
          }
        });
    assertThatThrownBy(() -> network.fit(batch(9))).isInstanceOf(ArithmeticException.class);
    network.setListeners(List.of());
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void aLaterBlocksScheduleThrows(boolean ofTheRate) {
    Breakable schedule = new Breakable();
    assertNoTrace(
        UnaryOperator.identity(),
        ofTheRate ? new Nesterovs(schedule) : new Nesterovs(0.1, schedule),
        network -> {
          schedule.broken = true;
          assertThatThrownBy(() -> network.fit(batch(9))).hasMessage("out of order");
          schedule.broken = false;
        });
  }

  /** Runs the mishap before each of three batches, in a network whose fourth layer is special. */
  private static void assertNoTrace(
      UnaryOperator<MultiLayerNetwork> change,
      IUpdater special,
      Consumer<MultiLayerNetwork> mishap) {
    MultiLayerNetwork disturbed = change.apply(severalBlocks(special));
    MultiLayerNetwork calm = change.apply(severalBlocks(special));
    assertThat(blocks(disturbed)).hasSizeGreaterThan(4);
    for (int step = 0; step < 3; step++) {
      mishap.accept(disturbed);
      assertSame(disturbed, calm);
      Stream.of(disturbed, calm).forEach(network -> network.fit(batch(1)));
    }
    assertSame(disturbed, calm);
  }

  private static MultiLayerNetwork severalBlocks(IUpdater special) {
    return stack(
        settings(LanestepUpdater.of(new Adam(0.01)), DOUBLE),
        dense(9).build(),
        new BatchNormalization.Builder().build(),
        dense(4).updater(LanestepUpdater.of(new AdaGrad())).build(),
        dense(5).updater(LanestepUpdater.of(special)).build());
  }

  @Test
  void anotherNetworksFailureTakesNothingBack() {
    MultiLayerNetwork first = severalBlocks(new Nesterovs());
    first.fit(batch(0));
    double[] state = values(state(first));

    spoilLastBlock(severalBlocks(new Nesterovs()));

    assertThat(values(state(first))).isEqualTo(state);
  }

  @Test
  void truncatedBpttKeepsTheSegmentsBeforeTheBadOne() {
    MultiLayerNetwork network = recurrent();
    MultiLayerNetwork firstSegmentOnly = recurrent();
    DataSet bad = series(6);
    bad.getFeatures().putScalar(0, 0, 4, Double.NaN);
    bad.setLabelsMaskArray(Nd4j.ones(DOUBLE, 1, 6).putScalar(0, 5, 0));

    assertThatThrownBy(() -> network.fit(bad)).isInstanceOf(ArithmeticException.class);
    network.clearLayerMaskArrays();
    network.rnnClearPreviousState();

    firstSegmentOnly.fit(series(3));
    assertThat(network.getIterationCount()).isEqualTo(1);
    assertSame(network, firstSegmentOnly);
    Stream.of(network, firstSegmentOnly).forEach(each -> each.fit(series(6)));
    assertSame(network, firstSegmentOnly);
  }

  private static MultiLayerNetwork recurrent() {
    MultiLayerNetwork network =
        new MultiLayerNetwork(
            settings(LanestepUpdater.of(new Adam(0.01)), DOUBLE)
                .list()
                .layer(new SimpleRnn.Builder().nIn(1).nOut(3).build())
                .layer(
                    new RnnOutputLayer.Builder()
                        .nIn(3)
                        .nOut(2)
                        .activation(Activation.SOFTMAX)
                        .build())
                .backpropType(BackpropType.TruncatedBPTT)
                .tBPTTLength(3)
                .build());
    network.init();
    return network;
  }

  private static DataSet series(int length) {
    INDArray labels = Nd4j.zeros(DOUBLE, 1, 2, length);
    IntStream.range(0, length).forEach(time -> labels.putScalar(0, time % 2, time, 1));
    return new DataSet(Nd4j.ones(DOUBLE, 1, 1, length), labels);
  }

  @Test
  void networksOnSeveralThreadsShareOneUpdater() {
    IUpdater shared = LanestepUpdater.of(new Nesterovs());
    // DL4J seeds one generator for all threads, so only the training is done apart.
    List<MultiLayerNetwork> networks =
        Stream.generate(() -> severalBlocks(shared)).limit(3).toList();
    Consumer<MultiLayerNetwork> train =
        network -> IntStream.range(0, 5).forEach(step -> network.fit(batch(step)));

    train.accept(networks.get(0));
    together(() -> train.accept(networks.get(1)), () -> train.accept(networks.get(2)));

    networks.forEach(network -> assertSame(network, networks.get(0)));
  }

  @Test
  void callsOnOneBlockTakeTurns() {
    int length = 1001;
    INDArray squares = Nd4j.zeros(DOUBLE, length);
    GradientUpdater<?> updater = LanestepUpdater.of(new AdaGrad()).instantiate(squares, false);
    Runnable steps =
        () -> {
          for (int step = 0; step < 1000; step++) {
            updater.applyUpdater(Nd4j.ones(DOUBLE, length), step, 0);
          }
        };

    together(steps, steps, steps);

    assertThat(values(squares)).containsOnly(3000);
  }

  private static void together(Runnable... tasks) {
    CompletableFuture.allOf(
            Stream.of(tasks)
                .map(task -> CompletableFuture.runAsync(task, job -> new Thread(job).start()))
                .toArray(CompletableFuture<?>[]::new))
        .join();
  }

  private static void assertSame(MultiLayerNetwork actual, MultiLayerNetwork expected) {
    assertThat(values(actual.params())).isEqualTo(values(expected.params()));
    assertThat(values(state(actual))).isEqualTo(values(state(expected)));
    assertThat(actual.getIterationCount()).isEqualTo(expected.getIterationCount());
  }

  private static DataSet batch(int seed) {
    return Sectors.batch(seed, 16, DOUBLE);
  }

  private static final class Breakable extends StepSchedule {
    private static final long serialVersionUID = 1;

    boolean broken;

    Breakable() {
      super(ScheduleType.ITERATION, 0.1, 0.5, 2);
    }

    @Override
    public double valueAt(int iteration, int epoch) {
      if (broken) {
        throw new IllegalStateException("out of order");
      }
      return super.valueAt(iteration, epoch);
    }

    @Override
    public ISchedule clone() {
      return this;
    }
  }
}
