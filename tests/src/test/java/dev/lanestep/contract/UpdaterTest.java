package dev.lanestep.contract;

import static dev.lanestep.contract.Layer.LENGTH;
import static dev.lanestep.contract.Numbers.assertClose;
import static dev.lanestep.contract.Numbers.noise;
import static org.assertj.core.api.Assertions.assertThat;

import dev.lanestep.Adam;
import dev.lanestep.Operands;
import dev.lanestep.Optimizer;
import dev.lanestep.Sgd;
import dev.lanestep.Span;
import dev.lanestep.Updater;
import dev.lanestep.fuzz.Region;
import dev.lanestep.reference.Algorithm;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.DoubleUnaryOperator;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** An updater takes the steps that an optimizer would, on memory that the caller owns. */
class UpdaterTest {
  private static final double RATE = 0.1;

  /** A whole chunk and a short one. */
  private static final int TWO_CHUNKS = 4108 + LENGTH;

  @Test
  void weightsAndStateHaveTheBitsOfAnOptimizers() {
    forEachDense(
        setup -> {
          assertThat(Updater.of(setup.spec().rule()).stateNames()).isEqualTo(setup.stateNames());
          compareWithOptimizer(setup, 33, LENGTH, 0, LENGTH + 1);
          if (setup.spec().changed().isEmpty()) {
            compareWithOptimizer(setup, 2, TWO_CHUNKS, TWO_CHUNKS + 1);
          }
        });
  }

  private static void compareWithOptimizer(Setup setup, int steps, int... lengths) {
    List<Layer> layers = new ArrayList<>();
    List<Owned> tensors = new ArrayList<>();
    Optimizer.Builder builder =
        Optimizer.builder(setup.spec().rule()).learningRate(step -> RATE / (double) (step + 1));
    for (int length : lengths) {
      layers.add(new Layer("w" + length, setup.storage().whole(), noise(length, 1)));
      tensors.add(new Owned("w" + length, setup, noise(length, 1)));
    }
    Optimizer optimizer =
        builder.add(layers.stream().map(layer -> layer.parameter).toList()).build();
    Updater updater = Updater.of(setup.spec().rule());
    Operands[] operands = tensors.stream().map(Owned::operands).toArray(Operands[]::new);
    for (int step = 1; step <= steps; step++) {
      for (int t = 0; t < lengths.length; t++) {
        layers.get(t).setGradient(gradient(setup, lengths[t], step));
        tensors.get(t).gradient.write(gradient(setup, lengths[t], step));
      }
      optimizer.step();
      assertThat(updater.apply(step, RATE / step, operands)).isTrue();
    }
    for (int t = 0; t < lengths.length; t++) {
      assertThat(tensors.get(t).weights.read()).isEqualTo(layers.get(t).weights());
      assertThat(tensors.get(t).readState()).isEqualTo(setup.state(optimizer, layers.get(t)));
      assertThat(tensors.get(t).gradient.read()).isEqualTo(gradient(setup, lengths[t], steps));
    }
  }

  /** Its first element is so small that the 32nd step flushes that one's state. */
  private static double[] gradient(Setup setup, int length, int step) {
    double[] values = noise(length, 10 + step);
    Arrays.fill(values, 0, Math.min(1, length), 16 * setup.storage().type().minNormal);
    return values;
  }

  @Test
  void withoutWeightsTheGradientBecomesWhatAStepWouldSubtract() {
    forEachDense(
        decaying -> {
          Setup setup = decaying.withoutDecay();
          int length = decaying.spec().changed().isEmpty() ? TWO_CHUNKS : LENGTH;
          Owned stepped = new Owned("w", setup, noise(length, 1));
          Owned host = new Owned("w", setup, noise(length, 1));
          Updater updater = Updater.of(setup.spec().rule()).withZeroGradients(true);
          for (int step = 1; step <= 3; step++) {
            stepped.gradient.write(noise(length, 10 + step));
            host.gradient.write(noise(length, 10 + step));
            // A clip sends the gradient through a tile, from which the update has to come back.
            Updater clipping =
                step == 2 && setup.isElementwise() ? updater.withClipValue(0.1) : updater;
            clipping.apply(step, RATE, 0.3, List.of(stepped.operands()));
            assertThat(clipping.apply(step, RATE, 0.3, List.of(host.withoutWeights()))).isTrue();
            double[] weights = host.weights.read();
            double[] update = host.gradient.read();
            Arrays.setAll(weights, i -> weights[i] - update[i]);
            host.weights.write(weights);
            assertThat(host.snapshot()).isEqualTo(stepped.snapshot());
            assertThat(stepped.gradient.read()).isEqualTo(new double[length]);
          }
        });
  }

  @Test
  void anySpanMayBeStoredNegated() {
    forEachDense(
        setup -> {
          double[][] plain = negatedRun(setup, -1, true);
          for (int role = 0; role < 2 + setup.stateNames().size(); role++) {
            assertThat(negatedRun(setup, role, true)).as("span %d", role).isEqualTo(plain);
          }
          assertThat(negatedRun(setup.withoutDecay(), 1, false))
              .isEqualTo(negatedRun(setup.withoutDecay(), -1, false));
        });
  }

  /** What the weights, the gradient and the state come to, if the one at an index is negated. */
  private static double[][] negatedRun(Setup setup, int negated, boolean hasWeights) {
    Owned tensor = new Owned("w", setup, noise(LENGTH + 1, 1));
    List<Guarded> memory = new ArrayList<>(List.of(tensor.weights, tensor.gradient));
    memory.addAll(tensor.state);
    Span[] spans = new Span[memory.size()];
    Arrays.setAll(
        spans,
        i ->
            i == negated
                ? memory.get(i).span().negated()
                : memory.get(i).span().negated().negated());
    Span[] state = Arrays.copyOfRange(spans, 2, spans.length);
    Operands operands =
        hasWeights
            ? Operands.of("w", spans[0], spans[1], state)
            : Operands.withoutWeights("w", spans[1], state);
    Runnable flip =
        () -> {
          if (negated >= 0) {
            memory.get(negated).write(map(memory.get(negated).read(), x -> -x));
          }
        };
    for (int step = 1; step <= 2; step++) {
      tensor.gradient.write(noise(LENGTH + 1, 10 + step));
      flip.run();
      Updater.of(setup.spec().rule()).apply(step, RATE, operands);
      flip.run();
    }
    return memory.stream().map(Guarded::read).toArray(double[][]::new);
  }

  /** Powers of two scale exactly, so they leave nothing to a tolerance. */
  @Test
  void gradientsAreScaledThenClampedAndThenDecayIsAdded() {
    forEachDense(
        setup -> {
          for (double scale : new double[] {0, 0x1p-40, 0.125, 0x1p29}) {
            double clip = setup.isElementwise() && scale > 0 ? scale / 2 : Double.POSITIVE_INFINITY;
            Owned ours = new Owned("w", setup, noise(LENGTH, 1));
            Owned byHand = new Owned("w", setup, noise(LENGTH, 1));
            Updater updater = Updater.of(setup.spec().rule());
            for (int step = 1; step <= 2; step++) {
              double[] gradient = noise(LENGTH, 10 + step);
              ours.gradient.write(gradient);
              byHand.gradient.write(map(gradient, g -> Math.max(-clip, Math.min(clip, g * scale))));
              updater.withClipValue(clip).apply(step, RATE, scale, List.of(ours.operands()));
              updater.apply(step, RATE, byHand.operands());
              assertThat(ours.gradient.read()).isEqualTo(gradient);
            }
            // The natural gradient's damping is rounded in another way when it is too small to
            // fold.
            assertClose(
                ours.weights.read(), byHand.weights.read(), setup.isElementwise() ? 0 : 1e-7);
            assertThat(ours.readState()).isEqualTo(byHand.readState());
          }
        });
  }

  @ParameterizedTest
  @EnumSource(names = {"FLOAT", "DOUBLE"})
  void theFormsOnArraysAreThoseOnOperands(Storage storage) {
    Setup setup = new Setup(Algorithm.ADAM.defaults(), storage);
    Updater adam = Updater.of(Adam.defaults());
    Owned expected = new Owned("w", setup, noise(LENGTH, 1));
    Owned actual = new Owned("w", setup, noise(LENGTH, 1));
    expected.gradient.write(noise(LENGTH, 2));
    actual.gradient.write(noise(LENGTH, 2));
    adam.apply(1, RATE, expected.operands());
    adam.apply(2, RATE, expected.withoutWeights());
    Region p = actual.weights.region;
    Region g = actual.gradient.region;
    Region m = actual.state.get(0).region;
    Region v = actual.state.get(1).region;
    if (storage.isDouble()) {
      assertThat(adam.apply(1, RATE, p.doubles(), g.doubles(), m.doubles(), v.doubles())).isTrue();
      assertThat(adam.update(2, RATE, g.doubles(), m.doubles(), v.doubles())).isTrue();
    } else {
      assertThat(adam.apply(1, RATE, p.floats(), g.floats(), m.floats(), v.floats())).isTrue();
      assertThat(adam.update(2, RATE, g.floats(), m.floats(), v.floats())).isTrue();
    }
    assertThat(actual.snapshot()).isEqualTo(expected.snapshot());
    assertThat(g.read()).isEqualTo(expected.gradient.read());
  }

  @ParameterizedTest
  @EnumSource(names = {"FLOAT_SLICE", "DOUBLE_SWAPPED"})
  void threadsChangeNothing(Storage storage) {
    Setup setup = new Setup(Algorithm.ADAM.defaults(), storage);
    double[][] alone = largeRun(setup, 1);
    // Several updaters at once, each of which also calls for help.
    assertThat(
            IntStream.of(2, 3, 8)
                .parallel()
                .allMatch(threads -> Arrays.deepEquals(largeRun(setup, threads), alone)))
        .isTrue();
    assertThat(largeRun(setup, 2)).isEqualTo(alone);
  }

  private static double[][] largeRun(Setup setup, int threads) {
    int length = 100_003;
    Owned whole = new Owned("whole", setup, noise(length, 1));
    Owned bare = new Owned("bare", setup, new double[length]);
    Updater updater = Updater.of(setup.spec().rule()).withThreads(threads).withClipValue(0.2);
    for (int step = 1; step <= 2; step++) {
      whole.gradient.write(noise(length, 10 + step));
      bare.gradient.write(noise(length, 20 + step));
      updater.apply(step, RATE, 0.3, List.of(whole.operands(), bare.withoutWeights()));
    }
    return new double[][] {
      whole.weights.read(), whole.readState(), bare.gradient.read(), bare.readState()
    };
  }

  @Test
  void aListThatTheCallerChangesIsReadAgain() {
    float[] first = {0};
    float[] second = {0};
    List<Operands> operands = new ArrayList<>();
    operands.add(Operands.of("first", Span.of(first), Span.of(new float[] {1})));
    Updater sgd = Updater.of(Sgd.defaults());
    sgd.apply(1, 1, 1, operands);
    sgd.apply(1, 2, 1, operands);
    operands.set(0, Operands.of("second", Span.of(second), Span.of(new float[] {1})));
    sgd.apply(1, 2, 4, operands);
    assertThat(first).containsExactly(-3);
    assertThat(second).containsExactly(-8);
  }

  @Test
  void aCallWithNoOperandsDoesNothing() {
    assertThat(Updater.of(Adam.defaults()).apply(1, RATE)).isTrue();
  }

  /** Every setup that an updater can take: it has neither compact state nor rows. */
  static void forEachDense(Consumer<Setup> check) {
    Setup.forEach(
        setup ->
            !setup.spec().needsWholeTensors()
                && !setup.storage().isCompact()
                && !setup.storage().isRows(),
        check);
  }

  private static double[] map(double[] values, DoubleUnaryOperator function) {
    return Arrays.stream(values).map(function).toArray();
  }
}
