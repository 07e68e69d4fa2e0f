package dev.lanestep.contract;

import static dev.lanestep.EpsilonPlacement.BEFORE_CORRECTION;
import static dev.lanestep.EpsilonPlacement.INSIDE_ROOT;
import static dev.lanestep.contract.Layer.LENGTH;
import static dev.lanestep.contract.Layer.filled;
import static dev.lanestep.contract.Numbers.assertAll;
import static dev.lanestep.contract.Numbers.assertClose;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.withinPercentage;

import dev.lanestep.AdaGrad;
import dev.lanestep.Adam;
import dev.lanestep.AdamW;
import dev.lanestep.Optimizer;
import dev.lanestep.RmsProp;
import dev.lanestep.Rule;
import dev.lanestep.Sgd;
import dev.lanestep.reference.Algorithm;
import dev.lanestep.reference.Option;
import java.util.Arrays;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Faults of arithmetic that optimizers are known for, each reduced to a small input. */
class ArithmeticCasesTest {
  @Test
  void neitherBodyNorTailOfALoopIsLeftOut() {
    Setup.forEach(
        setup ->
            setup.spec().algorithm() != Algorithm.MUON, // Whose rows each round in their own way.
        setup -> {
          for (int length : new int[] {7, 8, 9, 65}) {
            Layer layer = new Layer("w", setup.storage(), filled(length, 1));
            layer.fillGradient(1);
            layer.optimizer(setup.spec().rule(), 0.5).build().step();
            double first = layer.weights()[0];
            assertThat(first).isLessThan(1);
            // In bfloat16, AdaGrad's initial sum is already rounded at random.
            assertAll(layer.weights(), first, setup.storage().isCompact() ? 1e-3 : 0);
            if (setup.spec().rule().equals(Sgd.defaults())) {
              assertThat(first).isEqualTo(0.5);
            }
          }
        });
  }

  @ParameterizedTest
  @EnumSource
  void adaptiveRulesDivideByTheRoot(Storage storage) {
    assertAll(oneStep(storage, Adam.defaults(), 0, 2, 1e-3), -1e-3);
    assertAll(oneStep(storage, AdamW.defaults(), 0, 2, 1e-3), -1e-3);
    assertAll(oneStep(storage, AdaGrad.defaults(), 0, 2, 1e-3), -1e-3);
    assertAll(oneStep(storage, RmsProp.defaults(), 0, 2, 1e-3), -1e-2);
  }

  @ParameterizedTest
  @EnumSource
  void epsilonStandsWhereItIsSaidTo(Storage storage) {
    for (var adam : Arrays.asList(Adam.defaults(), AdamW.defaults())) {
      assertAll(oneStep(storage, adam, 0, 1e-8, 1), -0.5);
      assertAll(
          oneStep(storage, adam.withEpsilonPlacement(BEFORE_CORRECTION), 0, 1e-8, 1), -0.0306534);
      assertAll(oneStep(storage, adam.withEpsilonPlacement(INSIDE_ROOT), 0, 1e-4, 1), -0.707107);
    }
    AdaGrad adaGrad = AdaGrad.defaults();
    assertAll(oneStep(storage, adaGrad, 0, 1e-10, 1), -0.5);
    assertAll(oneStep(storage, adaGrad.withEpsilonPlacement(INSIDE_ROOT), 0, 1e-5, 1), -0.707107);
    RmsProp rmsProp = RmsProp.defaults();
    assertAll(oneStep(storage, rmsProp, 0, 1e-7, 1), -5);
    assertAll(oneStep(storage, rmsProp.withEpsilonPlacement(INSIDE_ROOT), 0, 1e-3, 1), -7.07107);
  }

  @Test
  void zeroOverZeroMovesNothing() {
    Setup.forEach(
        setup -> {
          Layer layer = new Layer(setup.storage(), 1);
          steps(setup.withoutDecay().optimizer(layer).build(), layer, 0, 3);
          assertThat(layer.weights()).containsOnly(1);
        });
  }

  @ParameterizedTest
  @EnumSource(mode = EnumSource.Mode.MATCH_NONE, names = "BFLOAT16.*|INT8")
  void decaysAreNotRoundedBeforeTheyAreTakenFromOne(Storage storage) {
    assertAll(firstState(storage, Adam.defaults(), "exp_avg_sq"), 0.001, 1e-6);
    assertAll(firstState(storage, AdamW.defaults().withBetas(0.999, 0.9), "exp_avg"), 0.001, 1e-6);
    RmsProp rmsProp = RmsProp.defaults().withDecay(0.999);
    assertAll(firstState(storage, rmsProp, "square_avg"), 0.001, 1e-6);
    assertAll(firstState(storage, rmsProp.withCentered(true), "grad_avg"), 0.001, 1e-6);
    assertAll(firstState(storage, rmsProp.withCentered(true), "grad_var"), 0.000999, 1e-6);
    Sgd averaged = Sgd.defaults().withMomentum(0.999).withAveragedMomentum(true);
    assertAll(firstState(storage, averaged, "momentum_buffer"), 0.001, 1e-6);
  }

  @ParameterizedTest
  @EnumSource
  void momentumDecaysToExactlyZero(Storage storage) {
    Layer layer = new Layer(storage, 0);
    Optimizer optimizer = layer.optimizer(Adam.defaults(), 1e-3).build();
    steps(optimizer, layer, 1, 1);
    steps(optimizer, layer, 0, storage.isDouble() ? 7000 : 2000);
    assertThat(optimizer.state(layer.parameter, "exp_avg")).containsOnly(0);
  }

  @Test
  void noStateLingersInTheSubnormalRange() {
    Setup.forEach(
        setup -> !setup.stateNames().isEmpty(),
        setup -> {
          double minNormal = setup.storage().either(Float.MIN_NORMAL, Double.MIN_NORMAL);
          double[] tiny = new double[LENGTH];
          // The first makes means subnormal, and the second makes squares so.
          Arrays.setAll(tiny, i -> i % 2 == 0 ? -minNormal / 2 : Math.sqrt(minNormal) * 0.9);
          Layer layer = new Layer(setup.storage(), 1);
          Optimizer optimizer = setup.withoutDecay().optimizer(layer).build();
          layer.setGradient(tiny);
          optimizer.step();
          // State is flushed every 32 steps.
          steps(optimizer, layer, 0, 31);
          assertThat(Arrays.stream(setup.state(optimizer, layer)).map(Math::abs))
              .allMatch(value -> value == 0 || value >= minNormal);
        });
  }

  @Test
  void varianceNeverRoundsBelowZero() {
    Setup.forEach(
        setup -> setup.spec().flag(Option.CENTERED),
        setup -> {
          Layer layer = new Layer(setup.storage(), 0);
          Optimizer optimizer = setup.withoutDecay().optimizer(layer).build();
          steps(optimizer, layer, 1.1, 2000);
          assertThat(Arrays.stream(layer.weights())).allMatch(Double::isFinite);
          assertThat(Arrays.stream(optimizer.state(layer.parameter, "grad_var")))
              .allMatch(variance -> variance >= 0);
        });
  }

  @Test
  void aNormWhoseSquareOverflowsStillClips() {
    Setup.forEach(
        setup -> {
          double[] expected = clippedStep(setup, 0.2);
          if (setup.spec().rule().equals(Sgd.defaults())) {
            assertClose(expected, new double[] {-0.6, -0.8}, 1e-7);
          }
          assertClose(clippedStep(setup, 1e19), expected, 1e-5);
          assertClose(clippedStep(setup, setup.storage().either(8e37, 3e307)), expected, 1e-5);
        });
  }

  @ParameterizedTest
  @EnumSource
  void onlyAdamWDecouplesItsDecay(Storage storage) {
    assertAll(oneStep(storage, AdamW.defaults(), 1, 0, 0.1), 0.999);
    assertAll(oneStep(storage, Adam.defaults().withWeightDecay(0.01), 1, 0, 0.1), 0.9);
    assertAll(oneStep(storage, AdaGrad.defaults().withWeightDecay(0.01), 1, 0, 0.1), 0.9);
    assertAll(oneStep(storage, RmsProp.defaults().withWeightDecay(0.01), 1, 0, 0.01), 0.9);
    assertAll(oneStep(storage, Sgd.defaults().withWeightDecay(0.01), 1, 0, 0.1), 0.999);
  }

  @Test
  void nesterovIsTheTextbookLookAheadMethod() {
    double rate = 0.05;
    double momentum = 0.9;
    Layer layer = new Layer(Storage.DOUBLE, 2);
    Rule rule = Sgd.defaults().withMomentum(momentum).withNesterov(true);
    Optimizer optimizer = layer.optimizer(rule, rate).build();
    double x = 2;
    double m = 0;
    for (int step = 0; step < 100; step++) {
      m = momentum * m + Math.sinh(x - rate * momentum * m);
      x -= rate * m;
      steps(optimizer, layer, Math.sinh(layer.weights()[0]), 1);
      assertClose(layer.weights(), filled(LENGTH, x - rate * momentum * m), 1e-13);
    }
  }

  private static double[] clippedStep(Setup setup, double scale) {
    Layer layer = new Layer("w", setup.storage(), new double[2]);
    layer.setGradient(new double[] {3 * scale, 4 * scale});
    Optimizer optimizer = layer.optimizer(setup.spec().rule(), 1).clipNorm(1).build();
    assertThat(optimizer.step().gradientNorm()).isCloseTo(5 * scale, withinPercentage(1e-4));
    return layer.weights();
  }

  private static double[] oneStep(Storage storage, Rule rule, double p, double g, double rate) {
    Layer layer = new Layer(storage, p);
    steps(layer.optimizer(rule, rate).build(), layer, g, 1);
    return layer.weights();
  }

  private static double[] firstState(Storage storage, Rule rule, String name) {
    Layer layer = new Layer(storage, 0);
    Optimizer optimizer = layer.optimizer(rule, 1).build();
    steps(optimizer, layer, 1, 1);
    return optimizer.state(layer.parameter, name);
  }

  private static void steps(Optimizer optimizer, Layer layer, double gradient, int count) {
    layer.fillGradient(gradient);
    for (int step = 0; step < count; step++) {
      assertThat(optimizer.step().applied()).isTrue();
    }
  }
}
