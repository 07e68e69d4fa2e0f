package dev.lanestep.contract;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import com.fasterxml.jackson.annotation.JsonIgnoreProperties;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.lanestep.EpsilonPlacement;
import dev.lanestep.Optimizer;
import dev.lanestep.reference.Algorithm;
import dev.lanestep.reference.Option;
import dev.lanestep.reference.RuleSpec;
import java.io.IOException;
import java.io.InputStream;
import java.util.Arrays;
import java.util.Iterator;
import java.util.List;
import java.util.Map;

/** The runs of another library's optimizers: a line of inputs, and then a line for each run. */
@SuppressWarnings("ArrayRecordComponent") // The records only carry JSON, and are never compared.
final class Recording {
  /**
   * The allowance for a value, in ulps of its scale. Both libraries round each weight once or twice
   * a step, and their updates, a tenth of a weight or less, differ by a few roundings: under two
   * ulps a step in all. State is a decaying sum of terms that differ as little.
   */
  private static final int ULPS_PER_STEP = 2;

  /** {@code clip_grad_norm_} adds this to the norm, and so clips that much harder. */
  private static final double CLIP_GRAD_NORM_BIAS = 1e-6;

  private static final ObjectMapper JSON = new ObjectMapper();

  @JsonIgnoreProperties({"torch", "optax"})
  private record Inputs(
      double[] weights, double[] tickSizes, double[] rates, List<Batch> batches) {}

  private record Batch(int[] rows, double[] ticks) {}

  final List<JsonNode> runs;
  private final Inputs inputs;

  Recording(String resource) throws IOException {
    try (InputStream in = Recording.class.getResourceAsStream(resource)) {
      List<JsonNode> lines = JSON.readerFor(JsonNode.class).<JsonNode>readValues(in).readAll();
      inputs = JSON.treeToValue(lines.get(0), Inputs.class);
      runs = lines.subList(1, lines.size());
    }
  }

  void replay(JsonNode run, Storage storage) {
    int width = inputs.tickSizes.length;
    Layer layer =
        run.has("shape")
            ? new Layer(
                "w",
                storage,
                inputs.weights,
                width,
                JSON.convertValue(run.get("shape"), int[].class))
            : new Layer("w", storage, inputs.weights, width);
    Optimizer.Builder builder =
        layer
            .optimizer(translate(run).rule(), 0)
            .learningRate(step -> inputs.rates[(int) step])
            .clipNorm(run.path("clipNorm").asDouble(Double.POSITIVE_INFINITY))
            .zeroGradients(true);
    if (run.has("averageWeights")) {
      builder.averageWeights(run.get("averageWeights").asDouble());
    }
    Optimizer optimizer = builder.build();
    double ulp = storage.either(Math.ulp(1f), Math.ulp(1.0));
    double bias = run.has("clipGradNorm") ? CLIP_GRAD_NORM_BIAS : 0;
    Iterator<Batch> batches = inputs.batches.iterator();
    for (int step = 1; step <= inputs.rates.length; step++) {
      if (!run.has("microBatchSizes")) {
        backward(layer, batches.next(), inputs.tickSizes, storage);
      }
      for (JsonNode size : run.path("microBatchSizes")) {
        backward(layer, batches.next(), inputs.tickSizes, storage);
        optimizer.accumulate(size.asInt());
      }
      optimizer.step();
      JsonNode weights = run.get("weights").get(Integer.toString(step));
      if (weights != null) {
        compare("step " + step, layer.weights(), weights, 1, ULPS_PER_STEP * step * ulp + bias);
      }
    }
    double tolerance = ULPS_PER_STEP * inputs.rates.length * ulp + 2 * bias;
    if (run.has("averaged")) {
      compare(
          "average", AveragingTest.averaged(optimizer, layer), run.get("averaged"), 1, tolerance);
    }
    for (Map.Entry<String, JsonNode> state : run.get("state").properties()) {
      double[] ours = stateAsInPyTorch(optimizer, layer, state.getKey(), run);
      compare(state.getKey(), ours, state.getValue(), width, tolerance);
    }
  }

  private static void backward(Layer layer, Batch batch, double[] tickSizes, Storage storage) {
    double[] values = new double[batch.ticks.length];
    Arrays.setAll(values, i -> batch.ticks[i] * tickSizes[i % tickSizes.length]);
    if (storage.isRows()) {
      layer.addRows(batch.rows, values);
    } else {
      layer.addToGradient(values);
    }
  }

  /** Centered RMSProp keeps the variance, where PyTorch keeps the mean square. */
  private static double[] stateAsInPyTorch(
      Optimizer optimizer, Layer layer, String name, JsonNode run) {
    if (!name.equals("square_avg") || !run.get("options").has("centered")) {
      return optimizer.state(layer.parameter, name);
    }
    double[] squares = optimizer.state(layer.parameter, "grad_var");
    double[] means = optimizer.state(layer.parameter, "grad_avg");
    Arrays.setAll(squares, i -> squares[i] + means[i] * means[i]);
    return squares;
  }

  /** A value's scale is the largest in its column, as it may itself be small by cancellation. */
  private static void compare(
      String what, double[] ours, JsonNode recorded, int columns, double tolerance) {
    double[] theirs = JSON.convertValue(recorded, double[].class);
    double[] scales = new double[columns];
    for (int i = 0; i < theirs.length; i++) {
      scales[i % columns] = Math.max(scales[i % columns], Math.abs(theirs[i]));
    }
    for (int i = 0; i < theirs.length; i++) {
      assertThat(ours[i])
          .as("%s, element %d", what, i)
          .isCloseTo(theirs[i], within(tolerance * scales[i % columns]));
    }
  }

  private static RuleSpec translate(JsonNode run) {
    String name = run.get("optimizer").asText();
    RuleSpec spec =
        name.equals("SparseAdam")
            ? Algorithm.ADAM.defaults().with(Option.PLACEMENT, EpsilonPlacement.BEFORE_CORRECTION)
            : named(name, Algorithm.values()).defaults();
    for (Map.Entry<String, JsonNode> option : run.get("options").properties()) {
      spec = with(spec, option.getKey(), option.getValue());
    }
    return spec;
  }

  private static RuleSpec with(RuleSpec spec, String option, JsonNode value) {
    return switch (option) {
      case "dampening" -> spec.with(Option.AVERAGED_MOMENTUM, true);
      case "eps" ->
          value.isArray()
              ? spec.with(Option.EPSILON1, value.get(0).asDouble())
                  .with(Option.EPSILON2, value.get(1).asDouble())
              : spec.with(Option.EPSILON, value.asDouble());
      case "d" -> spec.with(Option.CLIP_THRESHOLD, value.asDouble());
      case "initial_accumulator_value" -> spec.with(Option.INITIAL_ACCUMULATOR, value.asDouble());
      case "b1" -> spec.with(Option.BETA1, value.asDouble());
      case "weight_lr_power" -> spec.with(Option.RATE_POWER, value.asDouble());
      case "b2" -> spec.with(Option.BETA2, value.asDouble());
      case "alpha", "rho" -> spec.with(Option.DECAY, value.asDouble());
      case "betas" ->
          spec.with(Option.BETA1, value.get(0).asDouble())
              .with(Option.BETA2, value.get(1).asDouble());
      default ->
          spec.with(
              named(option, Option.values()),
              value.isBoolean() ? (Object) value.asBoolean() : (Object) value.asDouble());
    };
  }

  /** The constant that is spelled as the recorded name is, but for case and underscores. */
  private static <E extends Enum<E>> E named(String name, E[] constants) {
    return Arrays.stream(constants)
        .filter(each -> each.name().replace("_", "").equalsIgnoreCase(name.replace("_", "")))
        .findAny()
        .orElseThrow(() -> new AssertionError("the table has nothing like " + name));
  }
}
