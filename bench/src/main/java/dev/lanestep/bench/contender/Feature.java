package dev.lanestep.bench.contender;

import dev.lanestep.AdaGrad;
import dev.lanestep.AdamFamily;
import dev.lanestep.EpsilonPlacement;
import dev.lanestep.Lion;
import dev.lanestep.NAdam;
import dev.lanestep.Optimizer;
import dev.lanestep.Parameter;
import dev.lanestep.ParameterGroup;
import dev.lanestep.RmsProp;
import dev.lanestep.Rule;
import dev.lanestep.Sgd;
import dev.lanestep.Updater;
import dev.lanestep.bench.scenario.Algorithm;
import dev.lanestep.bench.scenario.Data;
import dev.lanestep.bench.scenario.Scenario;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.FloatBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/** Lanestep's default step with one feature in use, to be timed beside the step without it. */
final class Feature implements Contender {
  /** Past every gradient, so that the clip costs its time and changes nothing. */
  private static final double WIDE_CLIP = 1;

  private static final double DECAY = 1e-4;

  private final List<Runnable> calls = new ArrayList<>();
  private FloatBuffer lastWeights = FloatBuffer.allocate(0);
  private long steps;

  Feature(Scenario scenario, Entrant feature) {
    Rule rule = scenario.algorithm().rule();
    if (feature == Entrant.UPDATER) {
      Updater updater = Updater.of(rule).withThreads(scenario.threads());
      Arrays.stream(scenario.lengths()).forEach(length -> addCall(updater, length));
      return;
    }
    Optimizer.Builder builder =
        Optimizer.builder(feature == Entrant.OPTIONS ? withEveryOption(rule) : rule)
            .learningRate(Algorithm.RATE)
            .threads(scenario.threads());
    if (feature == Entrant.CLIP_VALUE) {
      builder.clipValue(WIDE_CLIP);
    }
    List<Parameter> parameters = parameters(scenario, feature);
    if (feature == Entrant.GROUPS) {
      parameters.forEach(p -> builder.add(ParameterGroup.of(p).withLearningRate(Algorithm.RATE)));
    } else {
      builder.add(parameters);
    }
    calls.add(builder.build()::step);
  }

  /** One call for each tensor, as a hand-written trainer would make. */
  private void addCall(Updater updater, int length) {
    float[] weights = Data.weights(length);
    float[] gradient = Data.gradients(length);
    float[][] state = new float[updater.stateNames().size()][length];
    lastWeights = FloatBuffer.wrap(weights);
    calls.add(() -> updater.apply(steps, Algorithm.RATE, weights, gradient, state));
  }

  private List<Parameter> parameters(Scenario scenario, Entrant feature) {
    int flatLength = feature == Entrant.SLICES ? Math.toIntExact(scenario.elements() + 1) : 0;
    FloatBuffer flatWeights = FloatBuffer.allocate(flatLength);
    FloatBuffer flatGradient = FloatBuffer.allocate(flatLength);
    List<Parameter> parameters = new ArrayList<>();
    int at = 0;
    for (int length : scenario.lengths()) {
      lastWeights = place(Data.weights(length), feature, flatWeights, at + 1);
      FloatBuffer gradient = place(Data.gradients(length), feature, flatGradient, at);
      parameters.add(Parameter.of("p" + parameters.size(), lastWeights, gradient));
      at += length;
    }
    return parameters;
  }

  /** A buffer on an array is taken as that array, so one type serves every storage here. */
  private static FloatBuffer place(float[] values, Entrant feature, FloatBuffer flat, int at) {
    return switch (feature) {
      case BUFFERS -> direct(values, ByteOrder.LITTLE_ENDIAN);
      case BIG_ENDIAN -> direct(values, ByteOrder.BIG_ENDIAN);
      case SLICES -> flat.slice(at, values.length).put(0, values);
      default -> FloatBuffer.wrap(values);
    };
  }

  private static FloatBuffer direct(float[] values, ByteOrder order) {
    return ByteBuffer.allocateDirect(Math.multiplyExact(values.length, Float.BYTES))
        .order(order)
        .asFloatBuffer()
        .put(0, values);
  }

  private static Rule withEveryOption(Rule rule) {
    EpsilonPlacement inside = EpsilonPlacement.INSIDE_ROOT;
    if (rule instanceof AdamFamily<?> adam) {
      return adam.withAmsGrad(true).withEpsilonPlacement(inside).withWeightDecay(DECAY);
    }
    if (rule instanceof NAdam nadam) {
      return nadam.withEpsilonPlacement(inside).withWeightDecay(DECAY);
    }
    if (rule instanceof Lion lion) {
      return lion.withWeightDecay(DECAY);
    }
    if (rule instanceof RmsProp rmsProp) {
      return rmsProp
          .withCentered(true)
          .withMomentum(Algorithm.MU)
          .withEpsilonPlacement(inside)
          .withWeightDecay(DECAY);
    }
    if (rule instanceof AdaGrad adaGrad) {
      return adaGrad.withEpsilonPlacement(inside).withWeightDecay(DECAY);
    }
    if (rule instanceof Sgd sgd) {
      boolean hasMomentum = !sgd.equals(Sgd.defaults());
      return sgd.withNesterov(hasMomentum).withRateInMomentum(true).withWeightDecay(DECAY);
    }
    return rule;
  }

  @Override
  public void step() {
    steps++;
    calls.forEach(Runnable::run);
  }

  @Override
  public double weight(int index) {
    return lastWeights.get(index);
  }
}
