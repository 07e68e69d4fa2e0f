package dev.lanestep;

import static dev.lanestep.StatePrecision.BFLOAT16;
import static dev.lanestep.StatePrecision.FULL;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;
import static org.assertj.core.api.Assertions.within;

import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.logging.Level;
import java.util.logging.LogRecord;
import java.util.logging.Logger;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/** A run is resumed with something changed. */
class CheckpointChangesTest {
  private final Logger logger = Logger.getLogger("dev.lanestep.load");
  private final List<LogRecord> logged = new ArrayList<>();
  private final float[] weights = new float[35];
  private final Parameter body = Parameter.of("body", weights, ones(35));
  private Path file;

  @BeforeEach
  void nameFileAndListen(@TempDir Path directory) {
    file = directory.resolve("run.safetensors");
    logger.setFilter(entry -> !logged.add(entry));
  }

  @AfterEach
  void stopListening() {
    logger.setFilter(null);
  }

  @Test
  void anUnchangedRunHasNothingToReport() throws IOException {
    save(AdamW.defaults(), 3, vector("body", 35));
    LoadReport report = optimizer(AdamW.defaults(), body).load(file);
    assertThat(List.of(report.missing(), report.unused(), report.changes()))
        .allMatch(List::isEmpty);
    assertThat(logged).isEmpty();
  }

  @Test
  void anotherDecayGoesOn() throws IOException {
    float[] weight = {1};
    Parameter p = Parameter.of("p", weight, new float[1]);
    save(AdamW.defaults().withWeightDecay(0.01), 1, p);
    Optimizer resumed = optimizer(AdamW.defaults().withWeightDecay(0.1), p);
    String change = "parameter \"p\": AdamW's weightDecay is 0.01 in the file, but 0.1 here";

    assertThat(resumed.load(file).changes()).containsExactly(change);
    assertThat(logged)
        .extracting(LogRecord::getMessage)
        .singleElement()
        .asString()
        .endsWith(change);
    resumed.step();
    assertThat(weight[0]).isCloseTo(0.999f * 0.99f, within(1e-7f));
  }

  @Test
  void aChangeToManyParametersIsSaidOnce() throws IOException {
    Parameter[] many = new Parameter[10];
    Arrays.setAll(many, i -> vector("p" + i, 1));
    save(Adam.defaults(), 1, many);
    assertThat(optimizer(Adam.defaults().withBetas(0.8, 0.9), many).load(file).changes())
        .hasSize(2)
        .allMatch(change -> change.contains("\"p7\" and 2 more: Adam's beta"));
  }

  static Stream<Arguments> otherMeanings() {
    Sgd momentum = Sgd.defaults().withMomentum(0.9);
    return Stream.of(
        Arguments.of(Adam.defaults(), Adam.defaults().withAmsGrad(true), "amsGrad"),
        Arguments.of(Adam.defaults(), AdamW.defaults(), "its rule is"),
        Arguments.of(Sgd.defaults(), momentum, "other arrays of state"),
        Arguments.of(momentum, momentum.withRateInMomentum(true), "rateInMomentum"),
        Arguments.of(momentum, momentum.withAveragedMomentum(true), "averagedMomentum"),
        Arguments.of(RmsProp.defaults(), RmsProp.defaults().withCentered(true), "centered"));
  }

  @ParameterizedTest
  @MethodSource("otherMeanings")
  void stateThatWouldBeMisreadIsRefused(Rule one, Rule other, String cause) throws IOException {
    for (List<Rule> rules : List.of(List.of(one, other), List.of(other, one))) {
      save(rules.get(0), 1, vector("body", 35));
      assertThatIOException()
          .isThrownBy(() -> optimizer(rules.get(1), body).load(file))
          .withMessageContainingAll(cause, "loadMatching", "Weights.load");
      assertThat(weights).containsOnly(0);
    }
  }

  @Test
  void stateIsWidenedExactlyAndNarrowedWithoutBias() throws IOException {
    Parameter p = vector("p", 20_000);
    double exact = save(Adam.defaults(), 1, p).state(p, "exp_avg")[0];
    Optimizer compact = builder(Adam.defaults(), p).statePrecision(BFLOAT16).build();
    assertThat(compact.load(file).changes()).singleElement().asString().contains("F32", "BF16");
    double[] narrowed = compact.state(p, "exp_avg");
    // Its neighbours lie 0.0004 below and 0.0001 above.
    assertThat(Arrays.stream(narrowed).distinct()).hasSize(2);
    assertThat(Arrays.stream(narrowed).average().orElseThrow()).isCloseTo(exact, within(1e-5));

    compact.save(file);
    Optimizer full = builder(Adam.defaults(), p).statePrecision(FULL).build();
    assertThat(full.load(file).changes()).hasSize(1);
    assertThat(full.state(p, "exp_avg")).isEqualTo(narrowed);
  }

  @Test
  void anotherHead() throws IOException {
    float[] trained = new float[35];
    Parameter savedBody = Parameter.of("body", trained, ones(35));
    Optimizer saved = save(Adam.defaults(), 3, vector("o%ld", 4), savedBody);
    float[] fresh = {7, 8};
    Parameter head = Parameter.of("new", fresh, ones(2));
    Optimizer optimizer = optimizer(Adam.defaults(), head, body);

    LoadReport report = optimizer.loadMatching(file);
    assertThat(report.missing()).containsExactly("new");
    assertThat(report.unused()).containsExactly("o%ld");
    assertThat(logged).hasSize(2);
    assertThat(weights).isEqualTo(trained);
    assertThat(optimizer.state(body, "exp_avg")).isEqualTo(saved.state(savedBody, "exp_avg"));
    assertThat(fresh).containsExactly(7, 8);
    assertThat(List.of(optimizer.stepCount(), optimizer.stepCount(body), optimizer.stepCount(head)))
        .containsExactly(3L, 3L, 0L);
    optimizer.step();
    assertThat(fresh[0]).as("a first step, with its correction").isCloseTo(6.9f, within(1e-6f));
  }

  @Test
  void aHeadOfTheSameNameAndAnotherShapeStaysAsItIs() throws IOException {
    save(Adam.defaults(), 1, vector("body", 35), vector("head", 10));
    float[] fresh = {7, 8};
    LoadReport report =
        optimizer(Adam.defaults(), body, Parameter.of("head", fresh, ones(2))).loadMatching(file);

    assertThat(report.missing()).containsExactly("head").isEqualTo(report.unused());
    assertThat(report.changes()).singleElement().asString().contains("length 10", "length 2");
    assertThat(fresh).containsExactly(7, 8);
    assertThat(weights).doesNotContain(0);
  }

  @Test
  void aFileOfWhichNothingMatchesIsRefused() throws IOException {
    save(Adam.defaults(), 1, vector("module.body", 35));
    Optimizer optimizer = optimizer(Adam.defaults(), body);
    assertThatIOException()
        .isThrownBy(() -> optimizer.loadMatching(file))
        .withMessageContainingAll("\"module.body\"", "Weights.load");
    assertThat(optimizer.stepCount()).isZero();
  }

  @Test
  void microBatchesThatLackAParameterAreDroppedAloud() throws IOException {
    Optimizer saved = optimizer(Sgd.defaults(), vector("body", 35), vector("old", 2));
    saved.accumulate(1);
    saved.save(file);

    Optimizer larger = optimizer(Sgd.defaults(), body, vector("new", 2));
    assertThat(larger.loadMatching(file).changes()).singleElement().asString().contains("dropped");
    assertThat(larger.step().applied()).isFalse();
    Optimizer smaller = optimizer(Sgd.defaults(), body);
    assertThat(smaller.loadMatching(file).changes()).isEmpty();
    smaller.step();
    assertThat(weights).containsOnly(-0.1f);
  }

  @Test
  void sparseMicroBatchesDoNotFitADenseParameter() throws IOException {
    Parameter table = Parameter.ofRows("body", new float[35], RowGradient.ofFloats(5, 7));
    Optimizer saved = save(Adam.defaults(), 1, table);
    assertThat(optimizer(Adam.defaults(), body).load(file).missing()).isEmpty();
    saved.accumulate(1);
    saved.save(file);
    assertThatIOException()
        .isThrownBy(() -> optimizer(Adam.defaults(), body).load(file))
        .withMessageContaining("sparse in the file");
  }

  @Test
  void aTransposedMatrixIsRefusedButAVectorFitsAnyShape() throws IOException {
    save(Adam.defaults(), 1, vector("body", 35).withShape(5, 7));
    assertThat(new CheckpointEditor(file).header.get("exp_avg/body").get("shape"))
        .hasToString("[5,7]");
    assertThatIOException()
        .isThrownBy(() -> optimizer(Adam.defaults(), body.withShape(7, 5)).load(file))
        .withMessageContainingAll("\"body\"", "[5, 7]", "[7, 5]");

    Optimizer flat = optimizer(Adam.defaults(), body);
    flat.load(file);
    flat.save(file);
    assertThat(optimizer(Adam.defaults(), body.withShape(7, 5)).load(file).changes()).isEmpty();
  }

  @Test
  void aLoadThawsAndFreezesAndSaysSo() throws IOException {
    save(Adam.defaults(), 1, body);
    Optimizer optimizer = optimizer(Adam.defaults(), body);
    optimizer.freeze(body);
    assertThat(optimizer.load(file).changes()).singleElement().asString().contains("now unfrozen");
    assertThat(optimizer.isFrozen(body)).isFalse();

    optimizer.freeze(body);
    optimizer.save(file);
    optimizer.unfreeze(body);
    assertThat(optimizer.load(file).changes()).singleElement().asString().contains("now frozen");
    assertThat(optimizer.isFrozen(body)).isTrue();
  }

  @Test
  void aSecondScheduleStartsAtItsStartAndSurvivesAResume() throws IOException {
    Schedule second = Schedule.cosine(0.02, 0, 10);
    save(Adam.defaults(), 10, body);
    Optimizer optimizer = builder(Adam.defaults(), body).learningRate(second).build();
    optimizer.load(file);
    optimizer.restartSchedule();
    float before = weights[0];

    assertThat(optimizer.step().learningRate()).isEqualTo(0.02);
    assertThat(weights[0] - before).as("corrected for step 11").isCloseTo(-0.02f, within(1e-6f));
    assertThat(optimizer.stepCount()).isEqualTo(11);
    optimizer.save(file);
    Optimizer resumed = builder(Adam.defaults(), body).learningRate(second).build();
    resumed.load(file);
    assertThat(resumed.step().learningRate()).isEqualTo(second.rate(1));
    assertThat(logged).isEmpty();
  }

  @Test
  void aScheduleThatIsOverGetsOneWarning() throws IOException {
    save(Adam.defaults(), 10, body);
    Optimizer optimizer =
        builder(Adam.defaults(), body).learningRate(Schedule.cosine(0.02, 0, 10)).build();
    optimizer.load(file);
    optimizer.step();
    optimizer.step();

    assertThat(logged).extracting(LogRecord::getLevel).containsExactly(Level.WARNING);
    assertThat(logged.get(0).getMessage())
        .contains("every rate from here on is 0", "restartSchedule");
  }

  @Test
  void aPlateauSurvives() throws IOException {
    Optimizer first = optimizer(Adam.defaults(), body);
    first.setRateScale(0.25);
    first.save(file);
    Optimizer second = optimizer(Adam.defaults(), body);

    assertThat(second.load(file).changes()).isEmpty();
    assertThat(second.rateScale()).isEqualTo(0.25);
    assertThat(second.step().learningRate()).isEqualTo(0.025);
  }

  @Test
  void callsThatALoadUndoesAreReported() throws IOException {
    save(Adam.defaults(), 10, body);
    Optimizer optimizer = optimizer(Adam.defaults(), body);
    optimizer.setRateScale(0.5);
    optimizer.restartSchedule();

    assertThat(optimizer.load(file).changes())
        .satisfiesExactly(
            change -> assertThat(change).contains("setRateScale after"),
            change -> assertThat(change).contains("restartSchedule after"));
    assertThat(optimizer.load(file).changes()).isEmpty();
  }

  private Optimizer save(Rule rule, int steps, Parameter... parameters) throws IOException {
    Optimizer optimizer = optimizer(rule, parameters);
    for (int i = 0; i < steps; i++) {
      optimizer.step();
    }
    optimizer.save(file);
    return optimizer;
  }

  private static Optimizer optimizer(Rule rule, Parameter... parameters) {
    return builder(rule, parameters).build();
  }

  private static Optimizer.Builder builder(Rule rule, Parameter... parameters) {
    return Optimizer.builder(rule).learningRate(0.1).add(parameters);
  }

  private static Parameter vector(String name, int length) {
    return Parameter.of(name, new float[length], ones(length));
  }

  private static float[] ones(int length) {
    float[] ones = new float[length];
    Arrays.fill(ones, 1);
    return ones;
  }
}
