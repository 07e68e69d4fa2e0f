package dev.lanestep.reference;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import dev.lanestep.Optimizer;
import dev.lanestep.Parameter;
import dev.lanestep.Rule;
import dev.lanestep.Sgd;
import dev.lanestep.StatePrecision;
import java.util.Arrays;
import java.util.List;
import java.util.SplittableRandom;
import java.util.stream.IntStream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The references allow either neighbour at each step; these tests ask that the choice be fair. */
class Bfloat16StatisticsTest {
  private static final double SPACING_AT_ONE = 0x1p-7;
  private static final int SAMPLES = 4096;

  /** Four standard deviations of the mean of that many coin flips, in units of the spacing. */
  private static final double SAMPLING_ERROR = 4 * 0.5 / Math.sqrt(SAMPLES);

  /** Its buffer becomes the gradient, as this momentum is too small to leave a trace. */
  private static final Rule STORES_THE_GRADIENT = Sgd.defaults().withMomentum(1e-12);

  private static final class Run {
    final float[] weights;
    final float[] gradient;
    final Parameter parameter;
    final Optimizer optimizer;

    Run(Rule rule, StatePrecision precision, int length) {
      weights = new float[length];
      gradient = new float[length];
      parameter = Parameter.of("p", weights, gradient).withShape(1, weights.length);
      optimizer =
          Optimizer.builder(rule)
              .learningRate(1e-3)
              .statePrecision(precision)
              .add(parameter)
              .build();
    }

    double[] store(double value) {
      Arrays.fill(gradient, (float) value);
      optimizer.step();
      return optimizer.state(parameter, "momentum_buffer");
    }
  }

  @ParameterizedTest
  @ValueSource(doubles = {1.0005, 1.002, 1.0039, 1.0075, -1.002, -1.999})
  void roundingIsUnbiasedAcrossElements(double value) {
    double[] stored = new Run(STORES_THE_GRADIENT, StatePrecision.BFLOAT16, SAMPLES).store(value);

    assertThat(Arrays.stream(stored).distinct()).hasSize(2);
    assertThat(mean(stored)).isCloseTo(value, within(SAMPLING_ERROR * SPACING_AT_ONE));
  }

  @ParameterizedTest
  @ValueSource(doubles = {1.0005, 1.0039, -1.0075})
  void roundingOfOneElementIsUnbiasedOverTime(double value) {
    Run run = new Run(STORES_THE_GRADIENT, StatePrecision.BFLOAT16, 3);
    List<double[]> history = IntStream.range(0, SAMPLES).mapToObj(t -> run.store(value)).toList();

    for (int element = 0; element < 3; element++) {
      int i = element;
      assertThat(mean(history.stream().mapToDouble(stored -> stored[i]).toArray()))
          .isCloseTo(value, within(SAMPLING_ERROR * SPACING_AT_ONE));
    }
  }

  static List<RuleSpec> rows() {
    return RuleTable.rows().stream().filter(RuleSpec::allowsBfloat16).toList();
  }

  /** Rounding to nearest would freeze a slow average here, long before it reached its level. */
  @ParameterizedTest
  @MethodSource("rows")
  void aMeanFarLargerThanTheSpreadMovesTheWeightsAsFullStateDoes(RuleSpec row) {
    int steps = 1_000;
    double[] full = trainOnSteadyGradients(row, StatePrecision.FULL, steps);
    double[] compact = trainOnSteadyGradients(row, StatePrecision.BFLOAT16, steps);
    double[] errors =
        IntStream.range(0, full.length).mapToDouble(i -> compact[i] / full[i] - 1).toArray();

    // Unbiased roundings of at most half a spacing in deviation add up as a random walk.
    double deviation = SPACING_AT_ONE / 2 * Math.sqrt(steps);
    assertThat(Arrays.stream(errors).map(Math::abs).max().orElseThrow()).isLessThan(deviation);
    assertThat(mean(errors)).isCloseTo(0, within(deviation / Math.sqrt(full.length)));
  }

  private static double[] trainOnSteadyGradients(
      RuleSpec row, StatePrecision precision, int steps) {
    Run run = new Run(row.rule(), precision, 64);
    SplittableRandom random = new SplittableRandom(1);
    for (int step = 0; step < steps; step++) {
      for (int i = 0; i < run.gradient.length; i++) {
        run.gradient[i] = (float) (1 + i / 64.0 + 1e-3 * random.nextDouble(-1, 1));
      }
      run.optimizer.step();
    }
    return IntStream.range(0, run.weights.length).mapToDouble(i -> run.weights[i]).toArray();
  }

  private static double mean(double[] values) {
    return Arrays.stream(values).average().orElseThrow();
  }
}
