package dev.lanestep.contract;

import static dev.lanestep.contract.Layer.LENGTH;
import static dev.lanestep.contract.Layer.filled;
import static dev.lanestep.contract.Numbers.assertAll;
import static dev.lanestep.contract.Numbers.noise;
import static java.lang.Double.NEGATIVE_INFINITY;
import static java.lang.Double.NaN;
import static java.lang.Double.POSITIVE_INFINITY;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.lanestep.Adam;
import dev.lanestep.EpsilonPlacement;
import dev.lanestep.NonFinite;
import dev.lanestep.Optimizer;
import dev.lanestep.RmsProp;
import dev.lanestep.Sgd;
import dev.lanestep.StepResult;
import java.util.Arrays;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** A step on a gradient that is not finite, or is too large, is all or nothing. */
class BadGradientTest {
  private static final double[] NON_FINITE = {NaN, POSITIVE_INFINITY, NEGATIVE_INFINITY};

  @ParameterizedTest
  @EnumSource(names = {"FAIL", "SKIP"})
  void aRunWithBadStepsEqualsOneWithout(NonFinite policy) {
    Setup.forEach(
        setup -> {
          for (boolean accumulates : new boolean[] {false, true}) {
            assertThat(run(setup, policy, accumulates, true))
                .isEqualTo(run(setup, policy, accumulates, false));
          }
        });
  }

  private static double[] run(Setup setup, NonFinite policy, boolean accumulates, boolean spoils) {
    Layer first = new Layer("first", setup.storage(), noise(LENGTH, 1));
    Layer last = new Layer("last", setup.storage(), noise(LENGTH, 2));
    Optimizer optimizer =
        setup
            .optimizer(first)
            .add(last.parameter)
            .learningRate(step -> 0.1 / (double) (step + 1))
            .clipNorm(2)
            .onNonFinite(policy)
            .build();
    for (int step = 0; step < NON_FINITE.length; step++) {
      first.setGradient(noise(LENGTH, 10 + step));
      if (spoils) {
        last.setGradient(spike(LENGTH, 9 * step, NON_FINITE[step]));
        if (accumulates) {
          optimizer.accumulate(1);
          last.fillGradient(1);
          optimizer.accumulate(5);
        }
        assertRefused(optimizer, policy, "\"last\": the gradient at index " + 9 * step + " is");
      }
      last.setGradient(noise(LENGTH, 20 + step));
      if (accumulates) {
        optimizer.accumulate(2);
      }
      assertThat(optimizer.step().applied()).isTrue();
      assertThat(optimizer.stepCount()).isEqualTo(step + 1);
    }
    return setup.snapshot(optimizer, first, last);
  }

  @ParameterizedTest
  @EnumSource
  void aSkippedStepLeavesNoTrace(Storage storage) {
    Layer layer = new Layer(storage, 1);
    Optimizer optimizer = layer.optimizer(Adam.defaults(), 0.1).onNonFinite(NonFinite.SKIP).build();
    layer.fillGradient(POSITIVE_INFINITY);
    assertThat(optimizer.step()).isEqualTo(new StepResult(false, POSITIVE_INFINITY, 0.1));
    assertThat(layer.isGradientClear()).isFalse();
    layer.fillGradient(1);
    optimizer.step();
    assertAll(layer.weights(), 0.9);
    assertThat(optimizer.stepCount()).isOne();
  }

  @ParameterizedTest
  @EnumSource(names = {"FAIL", "SKIP"})
  void oneNanDoesNotSpoilLaterSteps(NonFinite policy) {
    Setup.forEach(
        setup -> {
          Layer layer = new Layer(setup.storage(), 1);
          Optimizer optimizer =
              setup.optimizer(layer).onNonFinite(policy).zeroGradients(true).build();
          layer.addToGradient(filled(LENGTH, NaN));
          assertRefused(optimizer, policy, "is NaN");
          layer.addToGradient(filled(LENGTH, 1));
          assertThat(optimizer.step().applied()).isTrue();
          assertThat(Arrays.stream(layer.weights())).allMatch(weight -> weight < 1);
        });
  }

  @ParameterizedTest
  @EnumSource
  void theMessageNamesTheElementInAnyChunk(Storage storage) {
    int length = 9000;
    Layer layer = new Layer("deep", storage, new double[length]);
    Optimizer optimizer = layer.optimizer(Adam.defaults(), 0.1).build();
    for (int index : new int[] {0, 4107, 4108, 8204, length - 1}) {
      double[] gradient = spike(length, length - 1, NaN);
      gradient[0] = 1e30; // Past the limit too, but its size means nothing until it is clipped.
      gradient[index] = NEGATIVE_INFINITY;
      layer.setGradient(gradient);
      assertThatThrownBy(optimizer::step)
          .isInstanceOf(ArithmeticException.class)
          .hasMessage(
              "parameter \"deep\": the gradient at index %d is -Infinity; the step was not applied",
              index);
    }
    assertThat(layer.weights()).containsOnly(0);
  }

  @Test
  void stateStaysFiniteAtTheLimitAndPastItTheStepIsRefused() {
    Setup.forEach(
        setup -> !setup.stateNames().isEmpty(),
        setup -> {
          double limit = setup.spec().gradientLimit(setup.storage().type());
          Layer layer = new Layer(setup.storage(), 0);
          Optimizer optimizer = setup.withoutDecay().optimizer(layer).learningRate(1e-3).build();
          // A steady gradient fills the sums; turning it round then gives the largest deviation.
          for (int step = 0; step < 300; step++) {
            layer.fillGradient(step < 290 ? 0.999 * limit : -0.999 * limit);
            optimizer.step();
          }
          double[] atLimit = setup.snapshot(optimizer, layer);
          assertThat(Arrays.stream(atLimit).allMatch(Double::isFinite)).isTrue();
          layer.setGradient(spike(LENGTH, 17, -1.001 * limit));
          assertRefused(optimizer, NonFinite.FAIL, "index 17", "past the limit of");
          assertThat(setup.snapshot(optimizer, layer)).isEqualTo(atLimit);
        });
  }

  @ParameterizedTest
  @EnumSource
  void theLimitAppliesAfterAveragingAndClipping(Storage storage) {
    double limit = storage.either(1e18, 1e153);
    Layer layer = new Layer(storage, 0);
    layer.setGradient(spike(LENGTH, 4, 8 * limit));
    Optimizer.Builder builder = layer.optimizer(Adam.defaults(), 0.1);
    assertThat(builder.clipNorm(0.9 * limit).build().step().applied()).isTrue();
    assertRefused(builder.clipNorm(2 * limit).build(), NonFinite.FAIL, "is 2.00000e+", "for Adam");

    Optimizer optimizer = builder.clipNorm(POSITIVE_INFINITY).build();
    optimizer.accumulate(1);
    layer.fillGradient(0);
    for (int i = 0; i < 8; i++) {
      optimizer.accumulate(1);
    }
    assertThat(optimizer.step().applied()).isTrue();
  }

  @Test
  void aTinyEpsilonLowersTheLimitOfCenteredRmsProp() {
    RmsProp rule = RmsProp.defaults().withCentered(true).withEpsilon(1e-16);
    Layer layer = new Layer(Storage.FLOAT, 0);
    layer.fillGradient(2e14);
    assertRefused(layer.optimizer(rule, 0.1).build(), NonFinite.FAIL, "past the limit of 1.0");
    layer.fillGradient(0.9e18);
    rule = rule.withEpsilonPlacement(EpsilonPlacement.INSIDE_ROOT);
    assertThat(layer.optimizer(rule, 0.1).build().step().applied()).isTrue();
  }

  @Test
  void aNormPastTheRangeOfADoubleIsRefused() {
    Layer layer = new Layer(Storage.DOUBLE, 0);
    layer.fillGradient(Double.MAX_VALUE);
    Optimizer optimizer = layer.optimizer(Sgd.defaults(), 1).clipNorm(1).build();
    assertRefused(optimizer, NonFinite.FAIL, "the norm of the gradients is past the range");
    assertThat(layer.weights()).containsOnly(0);
  }

  @ParameterizedTest
  @EnumSource
  void uncheckedStepsMeasureNothingAndLetABadValueThrough(Storage storage) {
    Layer layer = new Layer(storage, 1);
    layer.setGradient(spike(LENGTH, 5, NaN));
    Optimizer optimizer =
        layer.optimizer(Adam.defaults(), 0.1).onNonFinite(NonFinite.UNCHECKED).build();
    assertThat(optimizer.step()).isEqualTo(new StepResult(true, NaN, 0.1));
    double[] expected = filled(LENGTH, 1);
    expected[5] = NaN;
    assertThat(layer.weights()).isEqualTo(expected);
  }

  private static double[] spike(int length, int index, double value) {
    double[] values = new double[length];
    values[index] = value;
    return values;
  }

  private static void assertRefused(Optimizer optimizer, NonFinite policy, String... phrases) {
    if (policy == NonFinite.SKIP) {
      assertThat(optimizer.step().applied()).isFalse();
    } else {
      assertThatThrownBy(optimizer::step)
          .isInstanceOf(ArithmeticException.class)
          .hasMessageContainingAll(phrases);
    }
  }
}
