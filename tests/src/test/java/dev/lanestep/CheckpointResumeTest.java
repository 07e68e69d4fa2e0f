package dev.lanestep;

import static dev.lanestep.StatePrecision.BFLOAT16;
import static dev.lanestep.StatePrecision.FULL;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.withinPercentage;

import com.fasterxml.jackson.databind.JsonNode;
import dev.lanestep.reference.RuleSpec;
import dev.lanestep.reference.RuleTable;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** A resumed run is the uninterrupted one. */
class CheckpointResumeTest {
  private static final int TICKS = 9;

  private Path file;

  @BeforeEach
  void nameFile(@TempDir Path directory) {
    file = directory.resolve("run.safetensors");
  }

  static Stream<Arguments> rulesAndPrecisions() {
    List<Arguments> cases = new ArrayList<>();
    for (RuleSpec spec : RuleTable.rows()) {
      cases.add(Arguments.of(spec.rule(), FULL));
      if (spec.allowsBfloat16()) {
        cases.add(Arguments.of(spec.rule(), BFLOAT16));
      }
    }
    return cases.stream();
  }

  @ParameterizedTest
  @MethodSource("rulesAndPrecisions")
  void resumesAtEveryKindOfMoment(Rule rule, StatePrecision precision) throws IOException {
    List<String> expected = new CheckpointRun(rule, precision, 21).run(0, TICKS).snapshot();
    // Fresh, frozen, after plain steps, within an accumulation, and between two.
    for (int tick : new int[] {0, 1, 3, 5, 6}) {
      new CheckpointRun(rule, precision, 21).run(0, tick).save(file);
      CheckpointRun resumed = new CheckpointRun(rule, precision, 21).load(file).run(tick, TICKS);
      assertThat(resumed.snapshot()).as("resumed at tick %d", tick).isEqualTo(expected);
    }
  }

  @ParameterizedTest
  @EnumSource
  void rewindsAnOptimizerThatWentFurther(StatePrecision precision) throws IOException {
    List<String> expected = run(precision, 21).run(0, TICKS).snapshot();
    for (int saved = 0; saved < TICKS; saved++) {
      for (int reached = saved; reached <= TICKS; reached += 2) {
        CheckpointRun run = run(precision, 21).run(0, saved).save(file).run(saved, reached);
        assertThat(run.load(file).run(saved, TICKS).snapshot())
            .as("from tick %d back to %d", reached, saved)
            .isEqualTo(expected);
      }
    }
  }

  @ParameterizedTest
  @EnumSource
  void resumesAcrossChunksAndBuffersWithOtherThreadsAndOrder(StatePrecision precision)
      throws IOException {
    int length = 70_001;
    CheckpointRun original = run(precision, length).run(0, 4).save(file);
    CheckpointRun resumed =
        new CheckpointRun(AdamW.defaults(), precision, length, true, builder -> builder.threads(1));
    Path again = file.resolveSibling("again");
    resumed.load(file).save(again);
    CheckpointEditor first = new CheckpointEditor(file);
    CheckpointEditor second = new CheckpointEditor(again);
    assertThat(resumed.snapshot()).isEqualTo(original.snapshot());
    assertThat(second.packed("F32", "dense").limit(4 * length))
        .isEqualTo(first.packed("F32", "dense").limit(4 * length));
    for (String key : List.of("exp_avg/dense", "exp_avg_sq/dense")) {
      assertThat(second.tensor(key)).as(key).isEqualTo(first.tensor(key));
    }
  }

  @ParameterizedTest
  @EnumSource
  void storesStateInElementOrder(StatePrecision precision) throws IOException {
    float[] gradient = new float[9001];
    for (int i = 0; i < gradient.length; i++) {
      gradient[i] = (float) i;
    }
    Parameter parameter = Parameter.of("w", new float[gradient.length], gradient);
    Optimizer optimizer =
        Optimizer.builder(Adam.defaults())
            .learningRate(1)
            .statePrecision(precision)
            .add(parameter)
            .build();
    optimizer.step();
    optimizer.save(file);

    ByteBuffer stored = new CheckpointEditor(file).tensor("exp_avg/w");
    double[] values = new double[gradient.length];
    Arrays.setAll(
        values,
        i -> precision == FULL ? stored.getFloat() : Float.intBitsToFloat(stored.getShort() << 16));
    assertThat(values).isEqualTo(optimizer.state(parameter, "exp_avg"));
    assertThat(stored.hasRemaining()).isFalse();
  }

  @Test
  void leavesTheNeighboursOfASliceAlone() throws IOException {
    run(FULL, 1).run(0, 3).save(file);
    CheckpointRun resumed = run(FULL, 1);
    Arrays.fill(resumed.flat, 7);
    resumed.load(file);
    assertThat(new float[] {resumed.flat[1], resumed.flat[11]}).containsOnly(7);
    assertThat(Arrays.copyOfRange(resumed.flat, 2, 11)).doesNotContain(7);
  }

  @Test
  void keepsEveryBitOfAwkwardWeights() throws IOException {
    int[] bits = {0x7FC12345, 0xFF800000, 0x80000000, 1};
    float[] weights = new float[bits.length];
    for (int i = 0; i < bits.length; i++) {
      weights[i] = Float.intBitsToFloat(bits[i]);
    }
    Optimizer optimizer = adam(step -> 1, Parameter.of("w", weights, new float[bits.length]));
    optimizer.save(file);
    Arrays.fill(weights, 1);
    optimizer.load(file);
    for (int i = 0; i < bits.length; i++) {
      assertThat(Float.floatToRawIntBits(weights[i])).isEqualTo(bits[i]);
    }
  }

  @Test
  void anyNameSurvives() throws IOException {
    String[] names = {
      "",
      "__metadata__",
      "checksum",
      "step",
      "w",
      "w.exp_avg",
      "exp_avg/w",
      "weights/w",
      "/",
      "\"",
      "\\",
      "\0",
      "\r\n",
      "\u00e9",
      "e\u0301",
      "\ud83d\ude00",
      "\ud83d",
      "\ude00",
      "\ude00\ud83d",
      "%D83D",
      "%",
      "%0025",
      "?",
      "\ufffd",
      "long".repeat(50_000),
      "\ud83d\ude00".repeat(20_000)
    };
    float[] weights = new float[names.length];
    Parameter[] parameters = new Parameter[names.length];
    for (int i = 0; i < names.length; i++) {
      weights[i] = (float) i;
      parameters[i] = Parameter.of(names[i], weights, i, new float[1], 0, 1);
    }
    float[] expected = weights.clone();
    adam(step -> 1, parameters).save(file);
    Arrays.fill(weights, -1);
    adam(step -> 1, parameters).load(file);
    assertThat(weights).isEqualTo(expected);
  }

  @ParameterizedTest
  @ValueSource(longs = {1L << 24, (1L << 31) - 1, 1L << 31, 1L << 53})
  void countsOnFromALargeStep(long step) throws IOException {
    float[] weight = {0};
    float[] gradient = {0};
    Parameter parameter = Parameter.of("w", weight, gradient);
    Optimizer optimizer = adam(any -> 0.1, parameter);
    optimizer.step(); // So that the file has state, of zeros.
    gradient[0] = 1;
    optimizer.save(file);
    new CheckpointEditor(file)
        .set("step", step)
        .set("parameter/w", "0 " + step + " 0 trains")
        .write();
    optimizer.load(file);
    optimizer.step();

    assertThat(optimizer.stepCount()).isEqualTo(step + 1);
    assertThat(optimizer.stepCount(parameter)).isEqualTo(step + 1);
    // No bias correction is left: -0.1 * 0.1 / sqrt(0.001).
    assertThat(weight[0]).isCloseTo(-0.31622776f, withinPercentage(1e-3));
    optimizer.save(file);
    assertThat(new CheckpointEditor(file).line("w")[1]).isEqualTo(String.valueOf(step + 1));
  }

  @Test
  void theScheduleGoesOn() throws IOException {
    Schedule halving = Schedule.stepDecay(0.1, 0.5, 10);
    Optimizer first = adam(halving, Parameter.of("w", new float[1], new float[] {1}));
    for (int i = 0; i < 25; i++) {
      first.step();
    }
    first.save(file);
    Optimizer second = adam(halving, Parameter.of("w", new float[1], new float[] {1}));
    second.load(file);
    assertThat(second.step().learningRate()).isEqualTo(0.025);
  }

  @Test
  void aFlushAfterResumingUsesNoStaleGradient() throws IOException {
    run(FULL, 3).run(0, 6).save(file);
    assertThat(run(FULL, 3).run(0, 1).load(file).optimizer.step().applied()).isFalse();
  }

  @Test
  void aTrainerThatNoLongerAccumulatesIsToldSo() throws IOException {
    Optimizer first = adam(step -> 1, Parameter.of("w", new float[1], new float[] {1}));
    first.accumulate(1);
    first.step();
    first.save(file);
    float[] gradient = {0};
    Optimizer resumed = adam(step -> 1, Parameter.of("w", new float[1], gradient));
    resumed.load(file);

    gradient[0] = 1; // A full batch gives the same again for as long as the weights stand still.
    assertThatIllegalStateException()
        .isThrownBy(resumed::step)
        .withMessageContaining("accumulate(1)");
    resumed.accumulate(1);
    assertThat(resumed.step().applied()).isTrue();
    assertThat(resumed.step().applied()).isFalse();
  }

  @Test
  void theNormOfADroppedAccumulationIsForgotten() throws IOException {
    float[] gradient = {3};
    Optimizer optimizer = adam(step -> 1, Parameter.of("w", new float[1], gradient));
    optimizer.accumulate(1);
    optimizer.save(file);
    optimizer.step();
    gradient[0] = 4;
    optimizer.accumulate(1); // As many as last time, so this one is measured at once.
    optimizer.load(file);
    assertThat(optimizer.step().gradientNorm()).isEqualTo(3);
  }

  /** These files were saved at tick 5 by earlier releases, and must never be rewritten. */
  @ParameterizedTest
  @CsvSource({"1, FULL", "1, BFLOAT16", "2, FULL", "2, BFLOAT16"})
  void resumesFromEveryVersion(int version, StatePrecision precision) throws IOException {
    String name = "version" + version + "-" + precision.name().toLowerCase(Locale.ROOT);
    try (InputStream in = getClass().getResourceAsStream(name + ".safetensors")) {
      Files.copy(in, file);
    }
    CheckpointRun resumed = run(precision, 21);
    LoadReport report = resumed.optimizer.load(file);
    Path again = file.resolveSibling("again");
    resumed.save(again);

    CheckpointEditor old = new CheckpointEditor(file);
    CheckpointEditor fresh = new CheckpointEditor(again);
    assertThat(old.metadata.get("version").asInt()).isEqualTo(version);
    old.header.remove(List.of("__metadata__", "checksum"));
    for (Map.Entry<String, JsonNode> entry : old.header.properties()) {
      String key = entry.getKey();
      ByteBuffer expected = old.tensor(key);
      ByteBuffer found =
          version == 1 && key.startsWith("accumulat")
              ? fresh
                  .packed(entry.getValue().get("dtype").asText(), key.split("/", -1)[1])
                  .limit(expected.limit())
              : fresh.tensor(key);
      assertThat(found).as(key).isEqualTo(expected);
    }
    assertThat(report.changes()).isEmpty();
    assertThat(report.metadata())
        .isEqualTo(version == 1 ? Map.of() : Map.of("position", "5", "caf\u00e9", "\"50%\""));
    assertThat(resumed.dense[20]).isEqualTo(old.tensor("weights/dense").getFloat(80));
    assertThat(resumed.optimizer.stepCount()).isEqualTo(3);
    // Version 2's were saved after a restart at step 3, with a rate scale of a half.
    StepResult next = resumed.optimizer.step();
    assertThat(next.applied()).isTrue();
    assertThat(next.learningRate()).isEqualTo(version == 1 ? 0.025 : 0.05);
  }

  @Test
  void anyShapeOfEqualSizeFitsVersion1() throws IOException {
    try (InputStream in = getClass().getResourceAsStream("version1-full.safetensors")) {
      Files.copy(in, file);
    }
    float[][] weights = new float[3][7];
    Optimizer optimizer =
        Optimizer.builder(AdamW.defaults())
            .learningRate(1)
            .add(Parameter.of("dense", weights, new float[3][7]))
            .build();
    assertThat(optimizer.loadMatching(file).missing()).isEmpty();
    assertThat(weights[2][6]).isEqualTo(run(FULL, 21).load(file).dense[20]);
  }

  private static CheckpointRun run(StatePrecision precision, int denseLength) {
    return new CheckpointRun(AdamW.defaults(), precision, denseLength);
  }

  private static Optimizer adam(Schedule schedule, Parameter... parameters) {
    return Optimizer.builder(Adam.defaults()).learningRate(schedule).add(parameters).build();
  }
}
