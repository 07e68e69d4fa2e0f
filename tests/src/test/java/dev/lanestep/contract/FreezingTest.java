package dev.lanestep.contract;

import static dev.lanestep.contract.Layer.LENGTH;
import static dev.lanestep.contract.Numbers.assertAll;
import static dev.lanestep.contract.Numbers.noise;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import dev.lanestep.Adam;
import dev.lanestep.NonFinite;
import dev.lanestep.Optimizer;
import dev.lanestep.Sgd;
import dev.lanestep.StepResult;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class FreezingTest {
  private final Layer busy = new Layer("busy", Storage.FLOAT, new double[1]);

  @ParameterizedTest
  @EnumSource
  void aParameterThatStartsLateGetsItsOwnBiasCorrection(Storage storage) {
    Layer late = new Layer(storage, 0);
    Optimizer optimizer = late.optimizer(Adam.defaults(), 0.1).add(busy.parameter).build();
    optimizer.freeze(late.parameter);
    late.fillGradient(1);
    for (int step = 0; step < 9; step++) {
      optimizer.step();
    }
    assertThat(optimizer.isFrozen(late.parameter)).isTrue();
    assertThat(optimizer.isFrozen(busy.parameter)).isFalse();
    optimizer.unfreeze(late.parameter);
    optimizer.step();
    assertAll(late.weights(), -0.1);
    assertThat(optimizer.stepCount(late.parameter)).isOne();
    assertThat(optimizer.stepCount(busy.parameter)).isEqualTo(10);
  }

  @Test
  void aPauseChangesNothingAboutARun() {
    Setup.forEach(
        setup -> {
          for (boolean accumulates : new boolean[] {false, true}) {
            assertThat(run(setup, accumulates, true)).isEqualTo(run(setup, accumulates, false));
          }
        });
  }

  private double[] run(Setup setup, boolean accumulates, boolean pauses) {
    Layer layer = new Layer("w", setup.storage(), noise(LENGTH, 1));
    Optimizer optimizer = setup.optimizer(layer).add(busy.parameter).clipNorm(1).build();
    for (int step = 0; step < 3; step++) {
      if (pauses) {
        optimizer.freeze(layer.parameter);
        layer.fillGradient(Double.NaN);
        assertThat(step(optimizer, accumulates)).isEqualTo(new StepResult(true, 0, 0.1));
        optimizer.unfreeze(layer.parameter);
      }
      layer.setGradient(noise(LENGTH, 10 + step));
      step(optimizer, accumulates);
    }
    return setup.snapshot(optimizer, layer);
  }

  private static StepResult step(Optimizer optimizer, boolean accumulates) {
    if (accumulates) {
      optimizer.accumulate(1);
    }
    return optimizer.step();
  }

  @ParameterizedTest
  @EnumSource
  void aFrozenGradientDoesNotPileUp(Storage storage) {
    for (boolean zeroes : new boolean[] {false, true}) {
      Layer layer = new Layer(storage, 0);
      Optimizer optimizer =
          layer
              .optimizer(Sgd.defaults(), 1)
              .add(busy.parameter)
              .onNonFinite(NonFinite.SKIP)
              .zeroGradients(zeroes)
              .build();
      optimizer.freeze(layer.parameter);
      Runnable skipped =
          () -> {
            busy.fillGradient(Double.NaN);
            optimizer.step();
          };
      busy.fillGradient(0);
      Runnable[] calls = {
        optimizer::step, skipped, () -> optimizer.accumulate(0), () -> optimizer.accumulate(1)
      };
      for (Runnable call : calls) {
        layer.fillGradient(1);
        call.run();
        assertThat(layer.isGradientClear()).isEqualTo(zeroes);
      }
      assertThat(layer.weights()).containsOnly(0);
    }
  }

  @Test
  void everythingMayBeFrozen() {
    Optimizer optimizer = busy.optimizer(Adam.defaults(), 0.1).clipNorm(1).build();
    optimizer.freeze(busy.parameter, busy.parameter);
    busy.fillGradient(1);
    assertThat(optimizer.step()).isEqualTo(new StepResult(true, 0, Double.NaN));
    assertThat(busy.weights()).containsOnly(0);
    assertThat(optimizer.stepCount(busy.parameter)).isZero();
  }

  @Test
  void aRefusedChangeFreezesNothingAndKeepsTheAccumulation() {
    Optimizer optimizer = busy.optimizer(Sgd.defaults(), 1).build();
    assertThatIllegalArgumentException()
        .isThrownBy(() -> optimizer.freeze(busy.parameter, new Layer(Storage.FLOAT, 0).parameter))
        .withMessage("parameter \"w\" was not added to this optimizer");
    busy.fillGradient(2);
    optimizer.accumulate(1);
    assertThatIllegalStateException()
        .isThrownBy(() -> optimizer.freeze(busy.parameter))
        .withMessageContainingAll("\"busy\"", "between accumulate and step");
    optimizer.unfreeze(busy.parameter); // No change, so no refusal.
    optimizer.step();
    assertThat(busy.weights()).containsOnly(-2);
  }
}
