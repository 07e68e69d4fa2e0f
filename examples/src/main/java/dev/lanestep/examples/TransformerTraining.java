package dev.lanestep.examples;

import static dev.lanestep.Muon.RateAdjustment.MATCH_RMS_ADAMW;

import dev.lanestep.Adafactor;
import dev.lanestep.AdamW;
import dev.lanestep.AveragedWeights;
import dev.lanestep.Lion;
import dev.lanestep.Muon;
import dev.lanestep.Optimizer;
import dev.lanestep.Parameter;
import dev.lanestep.ParameterGroup;
import dev.lanestep.Rule;
import dev.lanestep.Schedule;
import dev.lanestep.ScheduleFreeAdamW;
import dev.lanestep.Sgd;
import dev.lanestep.StatePrecision;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.function.DoubleFunction;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** One run of a transformer on a text, which can be saved after any step and resumed exactly. */
final class TransformerTraining {
  static final Transformer.Size SIZE = new Transformer.Size(64, 64, 4, 2);

  private static final int MICRO_BATCHES = 2;
  private static final int WINDOWS_PER_MICRO_BATCH = 4;

  /** A rule for any weight decay, with the peak rate and the decay that suit it here. */
  @SuppressWarnings("ImmutableEnumChecker") // The functions hold no state.
  enum Method {
    ADAMW(decay -> AdamW.defaults().withBetas(0.9, 0.95).withWeightDecay(decay), 6e-3, 0.1),
    LION(decay -> Lion.defaults().withWeightDecay(decay), 1e-3, 0.5),
    MUON(
        decay -> Muon.defaults().withRateAdjustment(MATCH_RMS_ADAMW).withWeightDecay(decay),
        1.6e-2,
        0.1),
    ADAFACTOR(decay -> Adafactor.defaults().withWeightDecay(decay), 6e-2, 0.02),
    SCHEDULE_FREE(
        decay -> ScheduleFreeAdamW.defaults().withBetas(0.9, 0.95).withWeightDecay(decay),
        2e-2,
        0.1),
    SGD(decay -> Sgd.defaults().withMomentum(0.9).withWeightDecay(decay), 0.2, 1e-4);

    private final DoubleFunction<Rule> rule;
    private final double rate;
    private final double decay;

    Method(DoubleFunction<Rule> rule, double rate, double decay) {
      this.rule = rule;
      this.rate = rate;
      this.decay = decay;
    }

    /** Norms and biases do not decay, and Muon is only for the matrices of the blocks. */
    private Rule ruleOf(Parameter parameter) {
      boolean isMatrix = parameter.shape().length == 2;
      boolean isHidden = isMatrix && parameter.name().startsWith("blocks.");
      return (this == MUON && !isHidden ? ADAMW : this).rule.apply(isMatrix ? decay : 0);
    }

    private Schedule schedule(int steps) {
      int warmUp = steps / 20;
      double last = this == SCHEDULE_FREE ? rate : rate / 10;
      return Schedule.cosine(rate, last, Math.max(1, steps - warmUp)).withWarmUp(warmUp);
    }
  }

  /** All that decides the course of a run, beside its text and its first weights. */
  record Settings(Method method, StatePrecision state, int steps, long seed) {}

  final Transformer model;
  final Optimizer optimizer;

  /** The step and the held-out loss at each call of {@link #evaluate}. */
  final List<double[]> curve = new ArrayList<>();

  private final Text text;
  private final Settings settings;

  TransformerTraining(Text text, Settings settings) {
    this.text = text;
    this.settings = settings;
    model = new Transformer(text.alphabet.length, SIZE, settings.seed);

    Method method = settings.method;
    Optimizer.Builder builder =
        Optimizer.builder(method.rule.apply(method.decay))
            .learningRate(method.schedule(settings.steps))
            .clipNorm(1.0)
            .zeroGradients(true)
            .statePrecision(settings.state);
    model.parameters.stream()
        .collect(Collectors.groupingBy(method::ruleOf, LinkedHashMap::new, Collectors.toList()))
        .forEach((rule, members) -> builder.add(ParameterGroup.of(members).withRule(rule)));
    optimizer = builder.build();
  }

  /** Takes a step, and returns the loss on its batch. */
  double step() {
    // The batch follows from the step count, so a resumed run needs no position in the data.
    var random = new SplittableRandom((settings.seed << 32) + optimizer.stepCount());
    double loss = 0;
    for (int i = 0; i < MICRO_BATCHES; i++) {
      loss += model.backward(text.draw(WINDOWS_PER_MICRO_BATCH, random)) / MICRO_BATCHES;
      optimizer.accumulate(WINDOWS_PER_MICRO_BATCH);
    }
    optimizer.step();
    return loss;
  }

  double heldOutLoss() {
    AveragedWeights averaged = useResult();
    try (averaged) {
      return text.heldOut.stream().mapToDouble(model::loss).average().orElseThrow();
    }
  }

  /** Schedule-free training yields its averaged weights. Under other rules this is null. */
  @Nullable AveragedWeights useResult() {
    return settings.method == Method.SCHEDULE_FREE ? optimizer.useAveragedWeights() : null;
  }

  /** Adds the held-out loss to the curve, and returns it. */
  double evaluate() {
    double loss = heldOutLoss();
    curve.add(new double[] {(double) optimizer.stepCount(), loss});
    return loss;
  }

  void save(Path checkpoint) throws IOException {
    String points =
        curve.stream().map(point -> point[0] + " " + point[1]).collect(Collectors.joining(","));
    optimizer.save(checkpoint, Map.of("run", describe(), "curve", points));
  }

  void resume(Path checkpoint) throws IOException {
    Map<String, String> saved = optimizer.load(checkpoint).metadata();
    if (!describe().equals(saved.get("run"))) {
      throw new IOException("it is of " + saved.get("run") + ", not of " + describe());
    }
    for (String point : saved.getOrDefault("curve", "").split(",", -1)) {
      curve.add(Arrays.stream(point.split(" ", -1)).mapToDouble(Double::parseDouble).toArray());
    }
  }

  private String describe() {
    return "%s on text %08x".formatted(settings, text.fingerprint);
  }
}
