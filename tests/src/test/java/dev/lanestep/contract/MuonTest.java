package dev.lanestep.contract;

import static dev.lanestep.contract.Numbers.assertClose;
import static dev.lanestep.contract.Numbers.noise;
import static dev.lanestep.reference.PlainNewtonSchulz.norm;
import static dev.lanestep.reference.PlainNewtonSchulz.product;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.lanestep.Muon;
import dev.lanestep.Muon.RateAdjustment;
import dev.lanestep.Optimizer;
import dev.lanestep.Parameter;
import dev.lanestep.reference.PlainNewtonSchulz;
import java.io.IOException;
import java.io.InputStream;
import java.util.Arrays;
import java.util.List;
import java.util.function.IntToDoubleFunction;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/** What is Muon's own: shapes, the stability of its iteration, and PyTorch's trajectories. */
class MuonTest {
  private static final ObjectMapper JSON = new ObjectMapper();

  /**
   * From zero weights at a rate of 1, a step gives the iteration's result, times the adjustment.
   */
  private static final Muon BARE = Muon.defaults().withMomentum(0).withWeightDecay(0);

  /** What five iterations may multiply a rounding error by. */
  private static final double AMPLIFICATION = Math.pow(3.4445, 5);

  @ParameterizedTest
  @CsvSource({
    "1, 1",
    "1, 2000",
    "2000, 1",
    "3, 1000",
    "1000, 5",
    "16, 65",
    "65, 17",
    "32, 32",
    "33, 33",
    "31, 97",
    "97, 64",
    "130, 130",
    "40, 1100",
    "2100, 40"
  })
  void everyShapeFollowsThePlainIteration(int rows, int columns) {
    assertFollows(noise(rows * columns, rows), rows, 5);
  }

  @ParameterizedTest
  @CsvSource({"1", "2", "3", "4", "6", "7"})
  void soDoesEveryNumberOfIterations(int iterations) {
    assertFollows(noise(40 * 70, 1), 40, iterations);
    assertFollows(noise(40 * 70, 2), 70, iterations);
  }

  /** Here the Gram matrix has eigenvalues near zero, which its rounding makes negative. */
  @ParameterizedTest
  @CsvSource({"1, 1", "3, 1", "40, 1", "96, 0.9", "96, 0.7", "96, 0.1"})
  void lowRankAndIllConditionedGradientsAreStable(int rank, double decay) {
    double[] left = noise(96 * rank, 1);
    Arrays.setAll(left, i -> left[i] * Math.pow(decay, i % rank));
    for (int columns : new int[] {50, 96, 400}) {
      double[] gradient = product(left, 96, noise(rank * columns, 2));
      assertFollows(gradient, 96, 5);
      // No singular value leaves the polynomial's range, however long it goes on.
      assertThat(norm(stepFromZero(BARE.withIterations(40), Storage.FLOAT, gradient, 96)))
          .isLessThan(1.21 * Math.sqrt(96));
    }
  }

  @ParameterizedTest
  @CsvSource({"0", "1e-42", "1e-20", "1e-9", "1e-6", "1e29"})
  void gradientsOfAnySizeAreTaken(double size) {
    assertFollows(Arrays.stream(noise(35 * 50, 1)).map(x -> x * size).toArray(), 35, 5);
  }

  /** Subnormal numbers would slow the products down many times, on some processors. */
  @Test
  void rowsThatAreTinyBesideOthersBecomeExactZeros() {
    double[] gradient = noise(40 * 50, 1);
    Arrays.setAll(gradient, i -> i < 50 ? gradient[i] * 1e-20 : gradient[i]);
    assertThat(Arrays.copyOf(stepFromZero(BARE, Storage.FLOAT, gradient, 40), 50)).containsOnly(0);
  }

  @ParameterizedTest
  @EnumSource(names = {"FLOAT", "DOUBLE_SLICE"})
  void neitherThreadsNorOtherMatricesChangeABit(Storage storage) {
    int[][] shapes = {{300, 200}, {3, 500}, {33, 40}, {70, 900}, {50, 7}};
    List<Layer> together = layers(storage, shapes);
    Optimizer.Builder builder = Optimizer.builder(Muon.defaults()).learningRate(0.1).threads(2);
    together.forEach(layer -> builder.add(layer.parameter));
    builder.build().step();
    List<Layer> apart = layers(storage, shapes);
    for (int i = 0; i < shapes.length; i++) {
      apart.get(i).optimizer(Muon.defaults(), 0.1).threads(1).build().step();
      assertArrayEquals(apart.get(i).weights(), together.get(i).weights());
    }
  }

  @Test
  void dimensionsBehindTheFirstAreColumns() {
    double[] weights = new double[40 * 18];
    double[] gradient = noise(weights.length, 1);
    Parameter filters = Parameter.of("filters", weights, gradient).withShape(40, 2, 3, 3);
    Optimizer.builder(BARE).learningRate(1).add(filters).build().step();
    assertArrayEquals(stepFromZero(BARE, Storage.DOUBLE, gradient, 40), weights);
  }

  @Test
  void whatCannotWorkIsRefusedAtBuild() {
    Parameter bias = Parameter.of("bias", new float[4], new float[4]);
    assertThatIllegalArgumentException()
        .isThrownBy(() -> Optimizer.builder(BARE).learningRate(1).add(bias).build())
        .withMessageContainingAll("\"bias\"", "Muon needs a matrix", "group with AdamW");
    assertThatIllegalArgumentException()
        .isThrownBy(() -> new Layer(Storage.FLOAT_ROWS, 1).optimizer(BARE, 1).build())
        .withMessageContaining("Muon needs all of the gradient");
    for (int iterations : new int[] {0, 100}) {
      assertThatIllegalArgumentException()
          .isThrownBy(
              () ->
                  new Layer(Storage.FLOAT, 1).optimizer(BARE.withIterations(iterations), 1).build())
          .withMessageContaining("iterations must be from 1 to 99");
    }
  }

  /** Replays tests/pytorch/muon.py, whose steps move a weight by about 0.02 in all. */
  @ParameterizedTest
  @EnumSource(names = {"FLOAT", "DOUBLE"})
  void weightsFollowPyTorch(Storage storage) throws IOException {
    List<JsonNode> runs;
    try (InputStream in = MuonTest.class.getResourceAsStream("muon.jsonl")) {
      runs = JSON.readerFor(JsonNode.class).<JsonNode>readValues(in).readAll();
    }
    assertThat(runs).hasSize(5);
    for (JsonNode run : runs) {
      int columns = run.get("shape").get(1).asInt();
      int length = run.get("shape").get(0).asInt() * columns;
      Layer layer = new Layer("w", storage, recordedInput(length, 0), columns);
      Optimizer optimizer = layer.optimizer(translate(run.get("options")), 0.02).build();
      for (int step = 1; step <= 12; step++) {
        layer.setGradient(recordedInput(length, step));
        optimizer.step();
      }
      double[] all = layer.weights();
      double[] ours = values((length + 10) / 11, i -> all[11 * i]);
      double ulp = storage.either(Math.ulp(1f), Math.ulp(1.0));
      assertClose(ours, JSON.convertValue(run.get(storage.name()), double[].class), 12 * ulp);
      assertClose(ours, JSON.convertValue(run.get("default"), double[].class), 2e-3);
    }
  }

  @Test
  void compactStateLeavesItsMomentumAlone() {
    double[][] ends = new double[3][];
    Storage[] storages = {Storage.FLOAT, Storage.BFLOAT16, Storage.INT8};
    for (int i = 0; i < ends.length; i++) {
      Layer layer = new Layer("w", storages[i], new double[256], 16);
      layer.setGradient(noise(256, 1));
      Optimizer optimizer = layer.optimizer(Muon.defaults(), 0.1).build();
      for (int step = 0; step < 3; step++) {
        optimizer.step();
      }
      ends[i] = layer.weights();
    }
    assertThat(ends[0]).isEqualTo(ends[1]).isEqualTo(ends[2]);
  }

  private static Muon translate(JsonNode options) {
    boolean matchesAdamW = options.path("adjust_lr_fn").asText().equals("match_rms_adamw");
    return Muon.defaults()
        .withMomentum(options.path("momentum").asDouble(0.95))
        .withNesterov(options.path("nesterov").asBoolean(true))
        .withIterations(options.path("ns_steps").asInt(5))
        .withEpsilon(options.path("eps").asDouble(1e-7))
        .withWeightDecay(options.path("weight_decay").asDouble(0.1))
        .withRateAdjustment(
            matchesAdamW ? RateAdjustment.MATCH_RMS_ADAMW : RateAdjustment.ORIGINAL);
  }

  private static double[] recordedInput(int length, int step) {
    return LongStream.range(10_000L * step, 10_000L * step + length)
        .mapToDouble(i -> (i * i * i % 65521 % 256 - 128) / 128.0)
        .toArray();
  }

  /** Each singular value is allowed half a rounding, amplified. */
  private static void assertFollows(double[] gradient, int rows, int iterations) {
    double[] rounded = values(gradient.length, i -> (float) gradient[i]);
    double[] plain = PlainNewtonSchulz.of(rounded, rows, iterations, 1e-7);
    double adjustment = Math.sqrt(Math.max(1, (double) rows * rows / gradient.length));
    for (Storage storage : List.of(Storage.FLOAT, Storage.DOUBLE)) {
      double[] ours = stepFromZero(BARE.withIterations(iterations), storage, rounded, rows);
      double error = norm(values(ours.length, i -> ours[i] / adjustment + plain[i]));
      assertThat(error)
          .as("%d rows in %s", rows, storage)
          .isLessThan(
              Math.sqrt(Math.min(rows, ours.length / rows))
                  / 2
                  * AMPLIFICATION
                  * storage.type().roundoff);
    }
  }

  private static double[] stepFromZero(Muon rule, Storage storage, double[] gradient, int rows) {
    Layer layer = new Layer("w", storage, new double[gradient.length], gradient.length / rows);
    layer.setGradient(gradient);
    layer.optimizer(rule, 1).build().step();
    return layer.weights();
  }

  private static List<Layer> layers(Storage storage, int[][] shapes) {
    return Arrays.stream(shapes)
        .map(
            shape -> {
              int length = shape[0] * shape[1];
              Layer layer = new Layer("w" + length, storage, noise(length, 1), shape[1]);
              layer.setGradient(noise(length, 2));
              return layer;
            })
        .toList();
  }

  private static double[] values(int length, IntToDoubleFunction value) {
    return IntStream.range(0, length).mapToDouble(value).toArray();
  }
}
