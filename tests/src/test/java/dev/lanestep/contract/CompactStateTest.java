package dev.lanestep.contract;

import static dev.lanestep.contract.Numbers.noise;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.withinPercentage;

import dev.lanestep.Adam;
import dev.lanestep.Optimizer;
import dev.lanestep.Parameter;
import dev.lanestep.StatePrecision;
import dev.lanestep.reference.Algorithm;
import dev.lanestep.reference.Option;
import dev.lanestep.reference.RuleSpec;
import dev.lanestep.reference.RuleTable;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/** Compact state beside full state. {@code -Dlanestep.test.steps} prints a longer comparison. */
class CompactStateTest {
  private static final String STEPS_PROPERTY = "lanestep.test.steps";
  private static final int STEPS = Integer.getInteger(STEPS_PROPERTY, 4000);
  private static final int WINDOW = 100;

  /** With fewer, the noise of the measurement would hide a bias as small as the bound. */
  private static final int LENGTH = Integer.getInteger("lanestep.test.weights", 4096);

  @ParameterizedTest
  @EnumSource(names = {"BFLOAT16", "BFLOAT16_ROWS"})
  void smallChangesDoNotVanish(Storage storage) {
    Layer layer = new Layer("w", storage, new double[4096], 64);
    Optimizer optimizer = layer.optimizer(Adam.defaults(), 1e-3).build();
    layer.fillGradient(1);
    optimizer.step();
    layer.fillGradient(0);
    for (int step = 0; step < 1000; step++) {
      optimizer.step();
    }
    assertThat(mean(optimizer.state(layer.parameter, "exp_avg_sq")))
        .isCloseTo(0.001 * Math.pow(0.999, 1000), withinPercentage(2));
  }

  @Test
  void stateIsBfloat16AndItsMomentsRoundIndependently() {
    Layer layer = new Layer("w", Storage.BFLOAT16, new double[9001]);
    // These betas and this gradient give both moments the same value before rounding.
    Optimizer optimizer = layer.optimizer(Adam.defaults().withBetas(0.9, 0.9), 1).build();
    layer.fillGradient(1);
    optimizer.step();
    double[] m = optimizer.state(layer.parameter, "exp_avg");
    double[] v = optimizer.state(layer.parameter, "exp_avg_sq");
    assertThat(Arrays.stream(m).distinct()).containsOnly(0x1.98p-4, 0x1.9ap-4);
    assertThat(Arrays.stream(v).distinct()).containsOnly(0x1.98p-4, 0x1.9ap-4);
    assertThat(mean(m)).isCloseTo(0.1, withinPercentage(0.01));
    assertThat(mean(v)).isCloseTo(0.1, withinPercentage(0.01));
    assertThat(m).isNotEqualTo(v);
  }

  /**
   * Compares the updates of the last steps of a long run, when rounding has had time to pile up.
   * The bias is the error along the full-state updates, as a wrong learning rate would give.
   */
  @Tag("slow")
  @ParameterizedTest
  @CsvSource({
    "BFLOAT16, 0, 1",
    "BFLOAT16, 1, 1",
    "BFLOAT16, 1, 0.01",
    "BFLOAT16, 1, 0",
    "INT8, 0, 1",
    "INT8, 1, 0"
  })
  void updatesStayCloseToThoseOfFullState(StatePrecision precision, double mean, double spread) {
    List<RuleSpec> specs = new ArrayList<>(RuleTable.rows());
    specs.add(Algorithm.ADAM.defaults().with(Option.BETA1, 0.99).with(Option.BETA2, 0.9999));
    specs.removeIf(spec -> !spec.allows(precision) || spec.stateNames().isEmpty());
    float[] gradient = new float[LENGTH];
    List<Pair> pairs = specs.stream().map(spec -> new Pair(spec, precision, gradient)).toList();
    for (int step = 0; step < STEPS; step++) {
      double[] noise = noise(LENGTH, step);
      for (int i = 0; i < LENGTH; i++) {
        // Scales across a factor of two put the state at every place between two powers of two.
        gradient[i] = (float) ((mean + spread * noise[i]) * (1 + (double) i / LENGTH));
      }
      pairs.forEach(Pair::step);
    }
    for (Pair pair : pairs) {
      double[] full = pair.full.updates();
      double[] error = pair.compact.updates();
      Arrays.setAll(error, i -> error[i] - full[i]);
      double bias = dot(error, full) / dot(full, full);
      double deviation = Math.sqrt(dot(error, error) / dot(full, full));
      String report =
          String.format(
              Locale.ROOT,
              "%s, mean %s, spread %s: bias %+.2f%%, deviation %.2f%%, %s",
              precision,
              mean,
              spread,
              100 * bias,
              100 * deviation,
              pair.spec);
      if (System.getProperty(STEPS_PROPERTY) != null) {
        System.out.println(report);
      }
      boolean coarse = precision == StatePrecision.INT8;
      assertThat(Math.abs(bias)).as(report).isLessThan(coarse ? 0.015 : 0.002);
      assertThat(deviation).as(report).isLessThan(coarse ? 0.2 : 0.06);
    }
  }

  private record Pair(RuleSpec spec, Run full, Run compact) {
    Pair(RuleSpec spec, StatePrecision precision, float[] gradient) {
      this(spec, new Run(spec, StatePrecision.FULL, gradient), new Run(spec, precision, gradient));
    }

    void step() {
      full.optimizer.step();
      compact.optimizer.step();
    }
  }

  /** The weights stay at 0 until the window, where they then hold its updates in full precision. */
  private static final class Run {
    final float[] weights = new float[LENGTH];
    final Optimizer optimizer;

    Run(RuleSpec spec, StatePrecision precision, float[] gradient) {
      optimizer =
          Optimizer.builder(new Setup(spec, Storage.FLOAT).withoutDecay().spec().rule())
              .learningRate(step -> step < STEPS - WINDOW ? 0 : 1e-3)
              .statePrecision(precision)
              .add(Parameter.of("w", weights, gradient).withShape(1, LENGTH))
              .build();
    }

    double[] updates() {
      return IntStream.range(0, LENGTH).mapToDouble(i -> weights[i]).toArray();
    }
  }

  private static double dot(double[] a, double[] b) {
    double sum = 0;
    for (int i = 0; i < a.length; i++) {
      sum += a[i] * b[i];
    }
    return sum;
  }

  private static double mean(double[] values) {
    return Arrays.stream(values).average().orElseThrow();
  }
}
