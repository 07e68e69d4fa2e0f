package dev.lanestep.dl4j;

import static dev.lanestep.dl4j.Networks.accuracy;
import static dev.lanestep.dl4j.Networks.assertClose;
import static dev.lanestep.dl4j.Networks.assertOnLanestep;
import static dev.lanestep.dl4j.Networks.blocks;
import static dev.lanestep.dl4j.Networks.dense;
import static dev.lanestep.dl4j.Networks.graph;
import static dev.lanestep.dl4j.Networks.settings;
import static dev.lanestep.dl4j.Networks.stack;
import static dev.lanestep.dl4j.Networks.state;
import static dev.lanestep.dl4j.Networks.trainSideBySide;
import static dev.lanestep.dl4j.Networks.values;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.nd4j.linalg.api.buffer.DataType.DOUBLE;
import static org.nd4j.linalg.api.buffer.DataType.FLOAT;

import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import org.deeplearning4j.nn.api.Model;
import org.deeplearning4j.nn.conf.GradientNormalization;
import org.deeplearning4j.nn.conf.WorkspaceMode;
import org.deeplearning4j.nn.conf.layers.BatchNormalization;
import org.deeplearning4j.nn.conf.layers.misc.FrozenLayerWithBackprop;
import org.deeplearning4j.nn.multilayer.MultiLayerNetwork;
import org.deeplearning4j.nn.updater.UpdaterBlock;
import org.deeplearning4j.nn.workspace.LayerWorkspaceMgr;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.nd4j.autodiff.samediff.SDVariable;
import org.nd4j.autodiff.samediff.SameDiff;
import org.nd4j.autodiff.samediff.TrainingConfig;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.dataset.DataSet;
import org.nd4j.linalg.factory.Nd4j;
import org.nd4j.linalg.learning.config.AdaGrad;
import org.nd4j.linalg.learning.config.Adam;
import org.nd4j.linalg.learning.config.IUpdater;
import org.nd4j.linalg.learning.config.Nesterovs;
import org.nd4j.linalg.learning.config.Sgd;
import org.nd4j.linalg.schedule.ExponentialSchedule;
import org.nd4j.linalg.schedule.ISchedule;
import org.nd4j.linalg.schedule.MapSchedule;
import org.nd4j.linalg.schedule.ScheduleType;

/** Real networks learn the same with Lanestep as with DL4J's own updaters. */
class TrainingTest {
  @ParameterizedTest
  @EnumSource
  void floatStackLearnsTheSame(Kind kind) {
    assertLearnsTheSame(kind.unusual(), updater -> stack(updater, FLOAT));
  }

  @ParameterizedTest
  @EnumSource
  void doubleGraphLearnsTheSame(Kind kind) {
    assertLearnsTheSame(kind.unusual(), updater -> graph(updater, DOUBLE));
  }

  private static void assertLearnsTheSame(IUpdater updater, Function<IUpdater, Model> build) {
    Model dl4j = build.apply(updater);
    Model lanestep = build.apply(LanestepUpdater.of(updater));
    assertOnLanestep(lanestep);
    trainSideBySide(dl4j, lanestep, 40);
    assertThat(accuracy(lanestep)).isEqualTo(accuracy(dl4j)).isGreaterThan(0.85);
  }

  @ParameterizedTest
  @EnumSource
  void defaultsAreDl4js(Kind kind) {
    compare(use -> stack(use.apply(kind.defaults()), DOUBLE));
  }

  @ParameterizedTest
  @EnumSource(names = "ADADELTA", mode = EnumSource.Mode.EXCLUDE) // It has no rate.
  void followsARateSchedule(Kind kind) {
    IUpdater updater = kind.unusual();
    updater.setLrAndSchedule(Double.NaN, new ExponentialSchedule(ScheduleType.ITERATION, 0.1, 0.8));
    // On a layer, because DL4J's AdaGrad loses a schedule that is set for the whole network.
    compare(
        use -> stack(settings(new Sgd(0.1), DOUBLE), dense(5).updater(use.apply(updater)).build()));
  }

  @Test
  void adaGradKeepsAScheduleThatIsSetForTheWholeNetwork() {
    ISchedule halving = new ExponentialSchedule(ScheduleType.ITERATION, 0.2, 0.5);
    MultiLayerNetwork dl4j = stack(new AdaGrad(), DOUBLE);
    dl4j.setLearningRate(halving);
    trainSideBySide(dl4j, stack(LanestepUpdater.of(new AdaGrad(halving)), DOUBLE), 4);
  }

  @Test
  void followsAMomentumScheduleThroughZero() {
    ISchedule momentum =
        new MapSchedule(ScheduleType.ITERATION, Map.of(0, 0.0, 1, 0.9, 3, 0.0, 4, 0.5));
    compare(use -> stack(use.apply(new Nesterovs(0.1, momentum)), FLOAT));
    compare(use -> stack(use.apply(new Nesterovs(0.1, momentum)), DOUBLE));
  }

  @Test
  void followsSchedulesByEpoch() {
    IUpdater updater =
        new Nesterovs(
            new ExponentialSchedule(ScheduleType.EPOCH, 0.1, 0.5),
            new ExponentialSchedule(ScheduleType.EPOCH, 0.9, 0.7));
    MultiLayerNetwork dl4j = stack(updater, DOUBLE);
    MultiLayerNetwork lanestep = stack(LanestepUpdater.of(updater), DOUBLE);
    for (int epoch = 0; epoch < 3; epoch++) {
      trainSideBySide(dl4j, lanestep, 2);
      dl4j.incrementEpochCount();
      lanestep.incrementEpochCount();
    }
  }

  @ParameterizedTest
  @EnumSource(names = {"NONE", "ENABLED"})
  void keepsDl4jsRegularizationAndClipping(WorkspaceMode workspaces) {
    compare(
        use ->
            stack(
                settings(use.apply(new Adam(0.01)), DOUBLE)
                    .trainingWorkspaceMode(workspaces)
                    .gradientNormalization(GradientNormalization.ClipL2PerLayer)
                    .gradientNormalizationThreshold(0.1),
                dense(9).l1(0.01).l2(0.1).build(),
                dense(5).weightDecay(0.5).build()));
  }

  @Test
  void equalSettingsMergeIntoOneBlock() {
    assertThat(blocks(stack(LanestepUpdater.of(new Adam()), FLOAT))).hasSize(1);
  }

  @Test
  void layersAndBiasesHaveTheirOwnUpdaters() {
    compare(
        use ->
            stack(
                settings(use.apply(Kind.ADAM.unusual()), DOUBLE),
                dense(9).biasUpdater(use.apply(Kind.NESTEROVS.unusual())).build(),
                new BatchNormalization.Builder().build(),
                dense(1).biasUpdater(use.apply(Kind.ADAGRAD.unusual())).build(),
                dense(4).updater(new Sgd(0.1)).build(),
                dense(5).updater(use.apply(Kind.AMSGRAD.unusual())).build()));
  }

  @Test
  void mergesWithAnEqualUpdaterOfDl4js() {
    compare(
        use ->
            stack(
                settings(use.apply(new Adam(0.01)), DOUBLE),
                dense(9).build(),
                dense(5).updater(new Adam(0.01)).build()));
  }

  @Test
  void aFrozenLayerBetweenOthersStaysAsItIs() {
    Function<IUpdater, MultiLayerNetwork> build =
        updater ->
            stack(
                settings(updater, DOUBLE),
                dense(9).build(),
                new FrozenLayerWithBackprop(dense(5).build()));
    MultiLayerNetwork lanestep = build.apply(LanestepUpdater.of(new Adam(0.01)));
    double[] frozen = values(lanestep.getLayer(1).params());
    trainSideBySide(build.apply(new Adam(0.01)), lanestep, 4);
    assertOnLanestep(lanestep);
    assertThat(values(lanestep.getLayer(1).params())).isEqualTo(frozen);
  }

  @Test
  void stepsOnGradientsFromOtherNetworks() {
    MultiLayerNetwork dl4j = stack(new Adam(0.01), DOUBLE);
    MultiLayerNetwork lanestep = stack(LanestepUpdater.of(new Adam(0.01)), DOUBLE);
    for (int step = 0; step < 3; step++) {
      assertClose("update", externalUpdate(lanestep, step), externalUpdate(dl4j, step), 1e-12);
    }
  }

  private static INDArray externalUpdate(MultiLayerNetwork network, int step) {
    MultiLayerNetwork worker = network.clone();
    DataSet batch = Sectors.batch(step, 32, DOUBLE);
    worker.setInput(batch.getFeatures());
    worker.setLabels(batch.getLabels());
    worker.computeGradientAndScore();
    network
        .getUpdater()
        .update(network, worker.gradient(), step, 0, 32, LayerWorkspaceMgr.noWorkspaces());
    return worker.getGradientsViewArray();
  }

  @Test
  void aBadBatchChangesNothingAndTrainingGoesOn() {
    MultiLayerNetwork dl4j = stack(new Adam(0.01), DOUBLE);
    MultiLayerNetwork lanestep = stack(LanestepUpdater.of(new Adam(0.01)), DOUBLE);
    trainSideBySide(dl4j, lanestep, 2);
    double[] weights = values(lanestep.params());
    double[] state = values(state(lanestep));
    DataSet bad = Sectors.batch(0, 32, DOUBLE);
    bad.getFeatures().putScalar(3, 2, Double.NaN);

    assertThatThrownBy(() -> lanestep.fit(bad)).isInstanceOf(ArithmeticException.class);

    assertThat(values(lanestep.params())).isEqualTo(weights);
    assertThat(values(state(lanestep))).isEqualTo(state);
    trainSideBySide(dl4j, lanestep, 2);
  }

  @ParameterizedTest
  @EnumSource(names = {"ADAM", "NESTEROVS", "ADAMAX", "NADAM", "ADADELTA"})
  void sameDiffLearnsTheSame(Kind kind) {
    assertClose(
        "weights",
        trainSameDiff(LanestepUpdater.of(kind.unusual())),
        trainSameDiff(kind.unusual()),
        1e-11);
  }

  private static INDArray trainSameDiff(IUpdater updater) {
    SameDiff model = SameDiff.create();
    SDVariable features = model.placeHolder("features", DOUBLE, -1, Sectors.FEATURES);
    SDVariable labels = model.placeHolder("labels", DOUBLE, -1, Sectors.CLASSES);
    SDVariable weights = model.var("weights", Nd4j.ones(DOUBLE, Sectors.FEATURES, Sectors.CLASSES));
    model.math().square(features.mmul(weights).sub(labels)).mean().markAsLoss();
    model.setTrainingConfig(
        TrainingConfig.builder()
            .updater(updater)
            .dataSetFeatureMapping("features")
            .dataSetLabelMapping("labels")
            .build());
    for (int step = 0; step < 3; step++) {
      model.fit(Sectors.batch(step, 32, DOUBLE));
    }
    assertThat(values(weights.getArr())).doesNotContain(1);
    return weights.getArr();
  }

  /** Builds a network twice: with its updaters as they are, and passed through Lanestep. */
  private static void compare(Function<UnaryOperator<IUpdater>, Model> build) {
    Model dl4j = build.apply(updater -> updater);
    Model lanestep = build.apply(LanestepUpdater::of);
    assertOnLanestep(lanestep);
    assertThat(blockEnds(lanestep)).isEqualTo(blockEnds(dl4j));
    trainSideBySide(dl4j, lanestep, 6);
  }

  private static List<Integer> blockEnds(Model model) {
    return blocks(model).stream().map(UpdaterBlock::getParamOffsetEnd).toList();
  }
}
