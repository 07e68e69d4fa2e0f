package dev.lanestep.contract;

import static dev.lanestep.contract.Numbers.noise;
import static java.util.function.UnaryOperator.identity;
import static org.assertj.core.api.Assertions.assertThat;

import dev.lanestep.Adam;
import dev.lanestep.Optimizer;
import dev.lanestep.reference.Algorithm;
import dev.lanestep.reference.RuleSpec;
import java.util.Arrays;
import java.util.function.UnaryOperator;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Results do not depend on how the work is cut up, laid out or shared among threads. */
class SameBitsTest {
  /** Where the first two chunks of a tensor end. */
  private static final int[] BORDERS = {4108, 8204};

  @Test
  void aRecordedRunHasTheSameBitsOnThisJdkAndBackend() {
    assertThat(Fingerprint.of()).isEqualTo(Fingerprint.EXPECTED);
  }

  @Test
  void elementsAtChunkBordersStepAsTheyWouldAnywhere() {
    Setup.forEach(
        setup -> setup.isElementwise() && !setup.storage().isCompact() && setup.storage().isPart(),
        setup -> {
          for (int border : BORDERS) {
            double[] expected = lastWeights(setup, 16);
            for (int length = border - 1; length <= border + 2; length++) {
              assertThat(lastWeights(setup, length)).as("length %d", length).isEqualTo(expected);
            }
          }
        });
  }

  /** Steps a tensor whose last elements have the same inputs at any length. */
  private static double[] lastWeights(Setup setup, int length) {
    Layer layer = new Layer("w", setup.storage(), endingIn(noise(16, 1), length));
    Optimizer optimizer = setup.optimizer(layer).build();
    for (int step = 0; step < 2; step++) {
      layer.setGradient(endingIn(noise(16, 10 + step), length));
      optimizer.step();
    }
    return Arrays.copyOfRange(layer.weights(), length - 16, length);
  }

  private static double[] endingIn(double[] tail, int length) {
    double[] values = Layer.filled(length, 0.5);
    System.arraycopy(tail, 0, values, length - tail.length, tail.length);
    return values;
  }

  @Test
  void slicesAndBuffersStepAsWholeArraysDo() {
    Setup.forEach(
        setup -> setup.storage().isPart(),
        setup -> {
          Setup whole = new Setup(setup.spec(), setup.storage().whole());
          int length = BORDERS[0] + 21;
          assertThat(run(setup, length, identity())).isEqualTo(run(whole, length, identity()));
        });
  }

  /** From 2^19 elements on, what goes through tiles does so in pieces shorter than a chunk. */
  @ParameterizedTest
  @EnumSource(names = {"FLOAT_DIRECT", "DOUBLE_SWAPPED", "BFLOAT16_VIEW"})
  void aBufferLongEnoughToBeStreamedStepsAsAnArrayDoes(Storage storage) {
    RuleSpec rule = Algorithm.ADAM_W.defaults();
    int length = (1 << 19) + 21;
    assertThat(run(new Setup(rule, storage), length, identity()))
        .isEqualTo(run(new Setup(rule, storage.whole()), length, identity()));
  }

  /** Zeroing makes a pass go a chunk at a time; without it, it streams through many at once. */
  @ParameterizedTest
  @EnumSource
  void zeroingGradientsChangesNoResult(Storage storage) {
    Setup setup = new Setup(Algorithm.ADAM_W.defaults(), storage);
    for (double clipNorm : new double[] {1, 1e-12}) {
      int length = BORDERS[1] + 5;
      assertThat(run(setup, length, builder -> builder.clipNorm(clipNorm).zeroGradients(true)))
          .isEqualTo(run(setup, length, builder -> builder.clipNorm(clipNorm)));
    }
  }

  @Tag("slow")
  @Test
  void theThreadCountChangesNothingForAnyRule() {
    Setup.forEach(
        setup -> setup.storage() == Storage.FLOAT_SLICE && setup.spec().changed().size() <= 1,
        SameBitsTest::compareThreads);
  }

  @ParameterizedTest
  @EnumSource(names = {"DOUBLE", "BFLOAT16", "FLOAT_DIRECT"})
  void theThreadCountChangesNothingForAnyPrecision(Storage storage) {
    compareThreads(new Setup(Algorithm.ADAM.defaults(), storage));
  }

  private static void compareThreads(Setup setup) {
    // Just enough work to wake a second thread.
    int length = 500_003 / (1 + 2 * setup.stateNames().size());
    double[] expected = run(setup, length, builder -> builder.threads(1));
    assertThat(run(setup, length, builder -> builder.threads(4))).isEqualTo(expected);
    assertThat(run(setup, length, builder -> builder.zeroGradients(true))).isEqualTo(expected);
  }

  @Test
  void bfloat16RoundingFollowsAParametersNameAndNotItsPosition() {
    double[][] states = new double[3][];
    String[][] names = {{"a", "b"}, {"a"}, {"b"}};
    for (int i = 0; i < names.length; i++) {
      Layer last = new Layer(names[i][0], Storage.BFLOAT16, new double[100]);
      Optimizer.Builder builder =
          Optimizer.builder(Adam.defaults())
              .learningRate(1)
              .statePrecision(Storage.BFLOAT16.precision());
      if (names[i].length > 1) {
        builder.add(new Layer(names[i][1], Storage.BFLOAT16, new double[7]).parameter);
      }
      Optimizer optimizer = builder.add(last.parameter).build();
      last.fillGradient(1);
      optimizer.step();
      states[i] = optimizer.state(last.parameter, "exp_avg");
    }
    assertThat(states[0]).isEqualTo(states[1]).isNotEqualTo(states[2]);
  }

  /** Clipped steps, direct and accumulated, on a tensor of the given length and a small one. */
  private static double[] run(Setup setup, int length, UnaryOperator<Optimizer.Builder> settings) {
    Layer large = new Layer("large", setup.storage(), noise(length, 1));
    Storage beside = setup.spec().needsWholeTensors() ? Storage.FLOAT : Storage.FLOAT_ROWS;
    Layer small = new Layer("small", beside, noise(6, 2));
    Optimizer optimizer =
        settings.apply(setup.optimizer(large).add(small.parameter).clipNorm(1)).build();
    for (int batch = 0; batch < 5; batch++) {
      large.setGradient(noise(length, 10 + batch));
      small.setGradient(noise(6, 20 + batch));
      if (batch > 0) {
        optimizer.accumulate(batch);
      }
      if (batch % 2 == 0) {
        optimizer.step();
      }
    }
    return setup.snapshot(optimizer, large, small);
  }
}
