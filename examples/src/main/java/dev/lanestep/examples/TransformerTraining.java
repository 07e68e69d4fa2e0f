package dev.lanestep.examples;

import dev.lanestep.AdamW;
import dev.lanestep.Lion;
import dev.lanestep.Optimizer;
import dev.lanestep.Parameter;
import dev.lanestep.ParameterGroup;
import dev.lanestep.Rule;
import dev.lanestep.Schedule;
import dev.lanestep.Sgd;
import dev.lanestep.StatePrecision;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.function.DoubleFunction;
import java.util.stream.Collectors;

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
    SGD(decay -> Sgd.defaults().withMomentum(0.9).withWeightDecay(decay), 0.2, 1e-4);

    private final DoubleFunction<Rule> rule;
    private final double rate;
    private final double decay;

    Method(DoubleFunction<Rule> rule, double rate, double decay) {
      this.rule = rule;
      this.rate = rate;
      this.decay = decay;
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
    int warmUp = settings.steps / 20;
    Map<Boolean, List<Parameter>> isMatrix =
        model.parameters.stream().collect(Collectors.partitioningBy(p -> p.shape().length == 2));
    optimizer =
        Optimizer.builder(method.rule.apply(method.decay))
            .learningRate(
                Schedule.cosine(method.rate, method.rate / 10, Math.max(1, settings.steps - warmUp))
                    .withWarmUp(warmUp))
            .add(isMatrix.getOrDefault(true, List.of()))
            .add( // Norms and biases do not decay.
                ParameterGroup.of(isMatrix.getOrDefault(false, List.of()))
                    .withRule(method.rule.apply(0)))
            .clipNorm(1.0)
            .zeroGradients(true)
            .statePrecision(settings.state)
            .build();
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
    return text.heldOut.stream().mapToDouble(model::loss).average().orElseThrow();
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
