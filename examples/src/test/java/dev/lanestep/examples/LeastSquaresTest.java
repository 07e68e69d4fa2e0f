package dev.lanestep.examples;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

final class LeastSquaresTest {
  private static final double LEAST = 2859.696;

  private static List<String> lines;

  @BeforeAll
  static void run(@TempDir Path folder) throws IOException {
    lines = Printed.withPicture("least-squares", folder);
  }

  @Test
  void theClosedFormExistsOnlyWithoutTheDuplicate() {
    assertThat(lines)
        .containsSubsequence(
            "closed form: mean squared error " + LEAST,
            "With a column duplicated",
            "closed form: none, as the normal equations are singular (12 columns, rank 11)");
  }

  /** Sampling with replacement leaves noise, and weight decay a bias: each under 0.02%. */
  @ParameterizedTest
  @CsvSource({
    "L-BFGS, 0",
    "batch descent, 0",
    "momentum, 0",
    "mini-batch descent, 0.01",
    "Adam, 0.01",
    "online descent, 0.5",
    "AdamW, 0.5"
  })
  void everyMethodReachesTheSameLossOnBothProblems(String method, double excess) {
    assertThat(Printed.rows(lines, method))
        .hasSize(2)
        .allSatisfy(row -> assertThat(row[1]).isBetween(LEAST, LEAST + excess));
  }
}
