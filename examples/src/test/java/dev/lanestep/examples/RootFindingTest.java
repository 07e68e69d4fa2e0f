package dev.lanestep.examples;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.withinPercentage;

import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * An error measured over 400 streams is itself uncertain by 3.5%; the margins are three times that.
 */
final class RootFindingTest {
  private static final double MARGIN_PERCENT = 10.5;

  private static List<String> bySteps;
  private static List<String> byC;

  @BeforeAll
  static void run(@TempDir Path folder) throws IOException {
    List<String> lines = Printed.withPicture("root-finding", folder);
    int secondTable = lines.indexOf("     c   error  theory");
    bySteps = lines.subList(0, secondTable);
    byC = lines.subList(secondTable, lines.size());
  }

  @ParameterizedTest
  @ValueSource(ints = {1024, 4096, 16_384})
  void theErrorFallsAsOneOverTheRootOfTheSteps(int steps) {
    // sqrt(p (1 - p)) / density, which is also the error of the sorted sample's quantile.
    double expected = Math.sqrt(3.0 / steps);
    assertThat(error(bySteps, steps)).isCloseTo(expected, withinPercentage(MARGIN_PERCENT));
  }

  @ParameterizedTest
  @ValueSource(ints = {1, 2, 8, 16, 32})
  void theErrorIsLeastNearTheInverseSlope(int c) {
    assertThat(error(byC, c)).isGreaterThan(1.1 * error(byC, 4));
  }

  @ParameterizedTest
  @ValueSource(ints = {3, 4, 6, 8, 16, 32})
  void theErrorDependsOnCAsTheTheorySays(int c) {
    double[] row = Printed.rows(byC, String.valueOf(c)).get(0);
    assertThat(row[0]).isCloseTo(row[1], withinPercentage(MARGIN_PERCENT));
  }

  private static double error(List<String> table, int label) {
    return Printed.rows(table, String.valueOf(label)).get(0)[0];
  }
}
