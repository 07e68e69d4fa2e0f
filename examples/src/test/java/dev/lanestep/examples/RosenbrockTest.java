package dev.lanestep.examples;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;
import static org.assertj.core.api.Assertions.withinPercentage;

import java.io.IOException;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

final class RosenbrockTest {
  private static List<String> lines;

  @BeforeAll
  static void run(@TempDir Path folder) throws IOException {
    lines = Printed.withPicture("rosenbrock", folder);
  }

  @ParameterizedTest
  @CsvSource({"'gradient descent, rate 0.001', 13200", "AdaGrad, 25305", "Adam, 1004"})
  void convergesInTheKnownNumberOfSteps(String rule, double steps) {
    double[] row = row(rule, "CONVERGED");
    assertThat(row[0]).isCloseTo(steps, withinPercentage(0.1));
    assertThat(Arrays.copyOfRange(row, 1, 3)).containsExactly(0.9988, 0.9975);
  }

  @Test
  void lbfgsConvergesInAFewSteps() {
    double[] row = row("L-BFGS", "CONVERGED");
    assertThat(row[0]).isLessThan(25);
    assertThat(Arrays.copyOfRange(row, 1, 3)).containsExactly(new double[] {1, 1}, within(2e-4));
  }

  @Test
  void gradientDescentDivergesToAFinitePoint() {
    assertThat(row("gradient descent", "DIVERGED")[1]).isFinite().isGreaterThan(1e10);
  }

  /** Its step count depends on rounding, and so does the last digit of its point. */
  @Test
  void naturalGradientConverges() {
    assertThat(Arrays.copyOfRange(row("natural gradient", "CONVERGED"), 1, 3))
        .containsExactly(new double[] {0.9991, 0.9983}, within(1.5e-4));
  }

  @Test
  void rmsPropCyclesBetweenTwoPoints() {
    assertThat(row("RMSProp", "STEP_LIMIT")).containsExactly(1_000_000, 0.9801, 0.9755);

    List<double[]> path = Rosenbrock.descend("RMSProp", Rosenbrock.RMS_PROP, 0.01).path();
    for (int step = path.size() - 10; step < path.size(); step++) {
      double[] expected =
          step % 2 == 0 ? new double[] {0.9801, 0.9755} : new double[] {0.9901, 0.9655};
      assertThat(path.get(step)).containsExactly(expected, within(1e-4));
    }
  }

  /** The steps and the point of a rule that must have had this outcome. */
  private static double[] row(String rule, String outcome) {
    assertThat(lines).anyMatch(line -> line.matches(rule + " +" + outcome + " .*"));
    return Printed.rows(lines, rule).get(0);
  }
}
