package dev.lanestep;

import static java.lang.Float.NEGATIVE_INFINITY;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** A diverged run does not replace a sound file, and a mask is not divergence. */
class CheckpointDivergenceTest {
  /** An index past the first tile. */
  private static final int AT = 20_000;

  private final float[] weights = new float[AT + 2];
  private final float[] gradient = new float[weights.length];
  private final Parameter parameter = Parameter.of("w", weights, gradient);
  private Path file;

  @BeforeEach
  void nameFile(@TempDir Path directory) {
    file = directory.resolve("run.safetensors");
  }

  /** Each step multiplies the weight by -4, so the 64th overflows, with the sign of the start. */
  @ParameterizedTest
  @CsvSource({"1, FAIL", "-1, FAIL", "-1, SKIP", "-1, UNCHECKED"})
  void anOverflowOfEitherSignIsRefused(float start, NonFinite policy) throws IOException {
    weights[0] = NEGATIVE_INFINITY;
    weights[AT] = start;
    Optimizer optimizer = builder(Sgd.defaults(), 5).onNonFinite(policy).build();
    for (int step = 1; step < 64; step++) {
      gradient[AT] = weights[AT];
      optimizer.step();
      optimizer.save(file);
    }
    gradient[AT] = weights[AT];
    optimizer.step();
    assertRefused(optimizer, "weights at index 20000 is " + start * Float.POSITIVE_INFINITY);

    optimizer.load(file);
    assertThat(weights[AT]).isEqualTo(start * -0x1p126f);
  }

  @Test
  void anOverflowThroughDecayOrAGroupsRateIsNoMask() throws IOException {
    Optimizer decaying = builder(AdamW.defaults().withWeightDecay(1), 5).build();
    weights[AT] = Float.MAX_VALUE / 2;
    decaying.save(file);
    decaying.step();
    assertRefused(decaying, "-Infinity");

    weights[AT] = 0;
    gradient[AT] = 10;
    ParameterGroup hasty = ParameterGroup.of(parameter).withLearningRate(1e38);
    Optimizer grouped = Optimizer.builder(Sgd.defaults()).learningRate(1).add(hasty).build();
    grouped.step();
    assertRefused(grouped, "-Infinity");
  }

  @ParameterizedTest
  @ValueSource(doubles = {Double.NaN, Double.POSITIVE_INFINITY})
  void whatTheCallerSpoiltIsRefusedToo(double bad) throws IOException {
    double[] precise = new double[3];
    Optimizer optimizer =
        builder(Sgd.defaults(), 1).add(Parameter.of("d", precise, new double[3])).build();
    optimizer.save(file);
    precise[2] = bad;
    assertRefused(optimizer, "\"d\": weights at index 2 is " + bad);
  }

  /** The second moment overflows, and the weight stays where it is. */
  @ParameterizedTest
  @EnumSource
  void stateCountsAsWell(StatePrecision precision) throws IOException {
    Optimizer optimizer =
        builder(Adam.defaults(), 1)
            .statePrecision(precision)
            .onNonFinite(NonFinite.UNCHECKED)
            .build();
    optimizer.save(file);
    gradient[AT] = 1e30f;
    optimizer.step();
    assertThat(weights[AT]).isFinite();
    assertRefused(optimizer, "exp_avg_sq at index 20000");
  }

  @ParameterizedTest
  @EnumSource
  void aBadMicroBatchIsSavedOnlyIfTheRunWouldSurviveIt(NonFinite policy) throws IOException {
    Optimizer optimizer = builder(Sgd.defaults(), 1).onNonFinite(policy).build();
    optimizer.save(file);
    gradient[AT] = NEGATIVE_INFINITY;
    optimizer.accumulate(1);
    if (policy == NonFinite.SKIP) {
      optimizer.save(file);
      optimizer.load(file);
      assertThat(optimizer.step().gradientNorm()).isInfinite();
      assertThat(weights[AT]).isZero();
    } else {
      assertRefused(optimizer, "accumulator at index 20000");
    }
  }

  @ParameterizedTest
  @EnumSource
  void aMaskFromTheStartSaves(NonFinite policy) throws IOException {
    Optimizer optimizer = builder(AdamW.defaults(), 0.1).onNonFinite(policy).build();
    weights[AT] = NEGATIVE_INFINITY;
    Files.createFile(file);
    stepAndSave(optimizer);
    stepAndSave(optimizer);

    weights[AT] = 0;
    Optimizer resumed = builder(AdamW.defaults(), 0.1).onNonFinite(policy).build();
    resumed.load(file);
    stepAndSave(resumed);
    assertThat(weights[AT]).isEqualTo(NEGATIVE_INFINITY);
  }

  @Test
  void masksMayBeAddedAsTheRunGoesOnAndAfterGoingBack() throws IOException {
    Optimizer optimizer = builder(Sgd.defaults(), 5).build();
    stepAndSave(optimizer);
    weights[1] = NEGATIVE_INFINITY;
    stepAndSave(optimizer);
    gradient[AT] = Float.MAX_VALUE;
    optimizer.step();
    assertRefused(optimizer, "index 20000");

    optimizer.load(file);
    gradient[AT] = 1;
    weights[2] = NEGATIVE_INFINITY;
    stepAndSave(optimizer);
  }

  @Test
  void aDivergedRunMayBeKeptElsewhereButStillReplacesNothingSound() throws IOException {
    Optimizer optimizer = builder(Sgd.defaults(), 1).build();
    optimizer.save(file);
    weights[AT] = Float.NaN;
    Path elsewhere = file.resolveSibling("diverged");
    optimizer.save(elsewhere);
    optimizer.save(elsewhere);
    Files.delete(elsewhere);
    assertRefused(optimizer, "NaN");
    Files.writeString(file, "no checkpoint, but someone's work");
    assertRefused(optimizer, "NaN");
  }

  @Test
  void anOverflowIsStillNoMaskAfterASaveAndALoad() throws IOException {
    Optimizer optimizer = builder(Sgd.defaults(), 5).build();
    optimizer.save(file);
    gradient[AT] = Float.MAX_VALUE;
    optimizer.step();
    Path elsewhere = file.resolveSibling("diverged");
    optimizer.save(elsewhere);
    Optimizer resumed = builder(Sgd.defaults(), 5).build();
    resumed.load(elsewhere);
    Files.delete(elsewhere);
    assertRefused(resumed, "weights at index 20000 is -Infinity");
  }

  private void stepAndSave(Optimizer optimizer) throws IOException {
    gradient[0] = 1;
    optimizer.step();
    optimizer.save(file);
    assertThat(new CheckpointEditor(file).metadata.get("step").asLong())
        .isEqualTo(optimizer.stepCount());
  }

  private void assertRefused(Optimizer optimizer, String cause) throws IOException {
    byte[] before = Files.readAllBytes(file);
    assertThatIOException()
        .isThrownBy(() -> optimizer.save(file))
        .withMessageContainingAll("diverged", cause);
    assertThat(Files.readAllBytes(file)).isEqualTo(before);
    try (Stream<Path> files = Files.list(file.getParent())) {
      assertThat(files).containsExactly(file);
    }
  }

  private Optimizer.Builder builder(Rule rule, double rate) {
    return Optimizer.builder(rule).learningRate(rate).add(parameter);
  }
}
