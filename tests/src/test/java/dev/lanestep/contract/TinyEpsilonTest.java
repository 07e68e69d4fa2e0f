package dev.lanestep.contract;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.withinPercentage;

import dev.lanestep.Optimizer;
import dev.lanestep.reference.Option;
import java.util.Arrays;
import java.util.Set;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Setting tiny squares to zero must not leave a smaller epsilon alone in the denominator. */
class TinyEpsilonTest {
  private static final Set<Storage> STORAGES =
      Set.of(Storage.FLOAT, Storage.FLOAT_ROWS, Storage.BFLOAT16, Storage.FLOAT_DIRECT);

  @ParameterizedTest
  @CsvSource({
    "1e-20, 1e-18, true",
    "4e-19, 1e-18, true",
    "2e-18, 2e-18, true",
    "5e-17, 1e-18, true",
    "1e-15, 1e-17, true",
    "1e-13, 1e-15, false"
  })
  void floatsMoveAsDoublesDoOrTheEpsilonIsRefused(
      double epsilon, double gradient, boolean mayBeRefused) {
    Setup.forEach(
        setup ->
            setup.spec().has(Option.EPSILON)
                && setup.spec().changed().isEmpty()
                && STORAGES.contains(setup.storage()),
        defaults -> {
          Setup setup =
              new Setup(defaults.spec().with(Option.EPSILON, epsilon), defaults.storage());
          double moved;
          try {
            moved = meanMove(setup, gradient);
          } catch (IllegalArgumentException refusal) {
            assertThat(mayBeRefused).as("%s", refusal).isTrue();
            assertThat(refusal).hasMessageContainingAll("epsilon", "\"w\"");
            return;
          }
          double exact = meanMove(new Setup(setup.spec(), Storage.DOUBLE), gradient);
          assertThat(moved).isCloseTo(exact, withinPercentage(1));
        });
  }

  private static double meanMove(Setup setup, double gradient) {
    Layer layer = new Layer("w", setup.storage(), new double[96], 48);
    // A step that is a tenth of the weights' own size would soon take them past any float.
    double rate = setup.spec().needsWholeTensors() ? 1e-3 : 0.1;
    Optimizer optimizer = setup.withoutDecay().optimizer(layer).learningRate(rate).build();
    layer.fillGradient(gradient);
    for (int step = 0; step < 1000; step++) {
      optimizer.step();
    }
    return Arrays.stream(layer.weights()).average().orElseThrow();
  }
}
