package dev.lanestep.contract;

import static dev.lanestep.contract.Layer.LENGTH;
import static dev.lanestep.contract.Numbers.noise;
import static java.lang.Double.NaN;
import static java.lang.Double.POSITIVE_INFINITY;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatNullPointerException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.lanestep.Adam;
import dev.lanestep.NaturalGradient;
import dev.lanestep.NonFinite;
import dev.lanestep.Operands;
import dev.lanestep.Sgd;
import dev.lanestep.Span;
import dev.lanestep.Updater;
import dev.lanestep.reference.Algorithm;
import dev.lanestep.reference.Option;
import java.nio.DoubleBuffer;
import java.nio.FloatBuffer;
import java.util.ArrayList;
import java.util.List;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** A call on an updater is all or nothing, and a refusal names its cause. */
class UpdaterRefusalTest {
  private static final Setup ADAM = new Setup(Algorithm.ADAM.defaults(), Storage.FLOAT_SLICE);

  private final Updater adam = Updater.of(Adam.defaults());
  private final Owned good = withGradient("good", ADAM);

  @ParameterizedTest
  @CsvSource({"FAIL, false", "FAIL, true", "SKIP, false", "SKIP, true"})
  void oneBadGradientStopsEveryOperand(NonFinite policy, boolean zeroes) {
    UpdaterTest.forEachDense(
        decaying -> {
          Setup setup = decaying.withoutDecay();
          Updater updater =
              Updater.of(setup.spec().rule()).withOnNonFinite(policy).withZeroGradients(zeroes);
          List<Owned> all =
              List.of(
                  withGradient("first", setup),
                  withGradient("bare", setup),
                  withGradient("last", setup));
          Operands[] operands = {
            all.get(0).operands(), all.get(1).withoutWeights(), all.get(2).operands()
          };
          updater.apply(1, 0.1, operands);
          Object[] before = all.stream().map(Owned::snapshot).toArray();
          for (double bad : new double[] {NaN, POSITIVE_INFINITY}) {
            all.forEach(tensor -> tensor.gradient.write(noise(LENGTH, 2)));
            all.get(2).gradient.region.set(17, bad);
            if (policy == NonFinite.SKIP) {
              assertThat(updater.apply(2, 0.1, operands)).isFalse();
            } else {
              assertThatThrownBy(() -> updater.apply(2, 0.1, operands))
                  .isInstanceOf(ArithmeticException.class)
                  .hasMessageContainingAll("\"last\"", "index 17 is " + bad);
            }
            assertThat(all.stream().map(Owned::snapshot).toArray()).isEqualTo(before);
            for (Owned tensor : all.subList(0, 2)) {
              assertThat(tensor.gradient.read())
                  .isEqualTo(zeroes ? new double[LENGTH] : noise(LENGTH, 2));
            }
          }
        });
  }

  @Test
  void theLimitAppliesAfterTheScaleAndTheClip() {
    good.gradient.region.set(5, 1e12);
    List<Operands> operands = List.of(good.operands());
    assertThatThrownBy(() -> adam.apply(1, 0.1, 1e7, operands))
        .isInstanceOf(ArithmeticException.class)
        .hasMessageContainingAll("\"good\"", "index 5", "1.00000e+19", "past the limit");
    assertThat(good.readState()).containsOnly(0);
    assertThat(adam.withClipValue(1).apply(1, 0.1, 1e7, operands)).isTrue();
    good.gradient.region.set(5, 1e30);
    assertThat(adam.apply(2, 0.1, 1e-13, operands)).isTrue();
  }

  @Test
  void aScaleOfZeroDoesNotHideABadGradientButUncheckedDoes() {
    good.gradient.region.set(5, NaN);
    assertThat(adam.withOnNonFinite(NonFinite.SKIP).apply(1, 0.1, 0, List.of(good.operands())))
        .isFalse();
    assertThat(adam.withOnNonFinite(NonFinite.UNCHECKED).apply(1, 0.1, good.operands())).isTrue();
    assertThat(good.weights.read()[5]).isNaN();
  }

  @Test
  void numbersOutOfRangeAreRefused() {
    Operands operands = good.operands();
    for (long step : new long[] {0, -1, Long.MIN_VALUE}) {
      refused(() -> adam.apply(step, 0.1, operands), "count from 1", "is " + step);
    }
    for (double bad : new double[] {-1e-9, NaN, POSITIVE_INFINITY}) {
      refused(() -> adam.apply(1, bad, operands), "rate", String.valueOf(bad));
      refused(() -> adam.apply(1, 0.1, bad, List.of(operands)), "scale", "is " + bad);
    }
    refused(() -> adam.apply(1, 0.1, 1.1e9, List.of(operands)), "from 0 to 1e9");
    assertThat(adam.apply(Long.MAX_VALUE, 0, 1e9, List.of(operands))).isTrue();
  }

  @Test
  void settingsOutOfRangeAreRefused() {
    for (double bad : new double[] {0, -1, NaN}) {
      refused(() -> adam.withClipValue(bad), "clipValue must be above 0");
    }
    refused(() -> adam.withThreads(0), "threads");
    refused(() -> Updater.of(Sgd.defaults().withMomentum(1)), "Sgd: momentum must be");
    refused(() -> Updater.of(NaturalGradient.defaults()).withClipValue(1), "not clipValue");
    refused(
        () -> Updater.of(Adam.defaults().withEpsilon(1e-46)).apply(1, 0.1, good.operands()),
        "\"good\"",
        "round to zero in float");
    assertThatNullPointerException().isThrownBy(() -> adam.withOnNonFinite(null));
    assertThatNullPointerException().isThrownBy(() -> Updater.of(null));
  }

  @Test
  void operandsMustFitTheRule() {
    Operands few = Operands.of("few", floats(3), floats(3), floats(3));
    refused(() -> adam.apply(1, 0.1, good.operands(), few), "\"few\"", "[exp_avg, exp_avg_sq]");
    refused(() -> Updater.of(Sgd.defaults()).apply(1, 0.1, few), "\"few\"", "Sgd needs []");
  }

  @Test
  void everyRuleWithWeightDecayNeedsTheWeights() {
    UpdaterTest.forEachDense(
        setup -> {
          if (setup.spec().has(Option.WEIGHT_DECAY)
              && setup.spec().number(Option.WEIGHT_DECAY) > 0) {
            Owned bare = withGradient("bare", setup);
            refused(
                () -> Updater.of(setup.spec().rule()).apply(1, 0.1, bare.withoutWeights()),
                "\"bare\"",
                "weightDecay");
            assertThat(bare.gradient.read()).isEqualTo(noise(LENGTH, 2));
          }
        });
  }

  @Test
  void spansMustLieInWritableMemory() {
    for (int[] run : new int[][] {{-1, 2}, {0, -1}, {3, 2}, {5, 0}, {1, Integer.MAX_VALUE}}) {
      refused(() -> Span.of(new float[4], run[0], run[1]), "span");
      refused(() -> Span.of(new double[4], run[0], run[1]), "span");
    }
    refused(() -> Span.of(FloatBuffer.allocate(1).asReadOnlyBuffer()), "read-only");
    refused(() -> Span.of(DoubleBuffer.allocate(1).asReadOnlyBuffer()), "read-only");
    assertThatNullPointerException().isThrownBy(() -> Span.of((float[]) null));
    assertThatNullPointerException().isThrownBy(() -> Span.of((DoubleBuffer) null));
    assertThat(Span.of(new float[4], 4, 0).length()).isZero();
    assertThat(Span.of(DoubleBuffer.allocate(9).position(2).limit(7)).negated().length())
        .isEqualTo(5);
  }

  @Test
  void spansOfOneTensorMustMatch() {
    Span doubles = Span.of(new double[3]);
    refused(() -> Operands.of("w", floats(4), floats(3)), "\"w\"", "weights of 4 floats");
    refused(() -> Operands.of("w", doubles, floats(3)), "weights of 3 doubles");
    refused(
        () -> Operands.of("w", floats(3), floats(3), floats(3), floats(2)), "state of 2 floats");
    refused(() -> Operands.withoutWeights("w", floats(3), doubles), "state of 3 doubles");
    refused(
        () -> adam.apply(1, 0.1, new float[3], new float[3], new float[3], new float[4]),
        "state of 4 floats");
  }

  @Test
  void spansOfOneTensorMustNotOverlap() {
    float[] flat = new float[8];
    Span low = Span.of(flat, 0, 4);
    Span middle = Span.of(FloatBuffer.wrap(flat, 3, 4));
    refused(() -> Operands.of("w", low, middle), "weights", "gradient", "share memory");
    refused(() -> Operands.of("w", low, floats(4), low.negated()), "weights", "state");
    refused(() -> Operands.of("w", floats(4), floats(4), middle, low), "state", "share memory");
    refused(() -> Operands.withoutWeights("w", low, middle), "gradient", "state");
    assertThat(Updater.of(Sgd.defaults()).apply(1, 0.1, Operands.of("w", low, Span.of(flat, 4, 4))))
        .isTrue();
  }

  /** Few tensors are compared in pairs, and many are sorted. */
  @ParameterizedTest
  @ValueSource(ints = {0, 20})
  void tensorsOfOneCallMustNotShareMemory(int others) {
    List<Operands> operands = new ArrayList<>(List.of(good.operands()));
    for (int i = 0; i < others; i++) {
      operands.add(withGradient("other" + i, ADAM).operands());
    }
    Operands tied =
        Operands.withoutWeights("tied", floats(LENGTH), floats(LENGTH), good.weights.span());
    for (Operands last : List.of(operands.get(0), tied)) {
      List<Operands> call = new ArrayList<>(operands);
      call.add(last);
      refused(
          () -> adam.withZeroGradients(true).apply(1, 0.1, 1, call), "\"good\"", "share memory");
    }
    assertThat(adam.apply(1, 0.1, 1, operands)).isTrue();
  }

  /** Also checks that the sound tensor, which some of the calls include, is as it was. */
  private void refused(ThrowingCallable call, String... phrases) {
    assertThatIllegalArgumentException().isThrownBy(call).withMessageContainingAll(phrases);
    assertThat(good.snapshot())
        .isEqualTo(new double[][] {noise(LENGTH, 1), new double[2 * LENGTH]});
    assertThat(good.gradient.read()).isEqualTo(noise(LENGTH, 2));
  }

  private static Owned withGradient(String name, Setup setup) {
    Owned tensor = new Owned(name, setup, noise(LENGTH, 1));
    tensor.gradient.write(noise(LENGTH, 2));
    return tensor;
  }

  private static Span floats(int length) {
    return Span.of(new float[length]);
  }
}
