package dev.lanestep.spark;

import static dev.lanestep.spark.LocalSpark.spark;
import static dev.lanestep.spark.Squares.adam;
import static dev.lanestep.spark.Squares.origin;
import static dev.lanestep.spark.Squares.sgd;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

import dev.lanestep.NonFinite;
import dev.lanestep.minimize.FiniteSum;
import dev.lanestep.minimize.Result;
import dev.lanestep.minimize.Sampling;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class BadGradientTest {
  /** Five examples, each a coordinate and a partition, of which one is bad. */
  static SparkSum spoilt(int example, double value) {
    return SparkSum.of(
        spark(), new FiniteSum(5, (i, x, sum) -> sum[i] += i == example ? value : -1), 5);
  }

  @ParameterizedTest
  @CsvSource({
    "0, NaN, 5, the gradient of partition 0 is not finite",
    "4, -Infinity, 5, the gradient of partition 4 is not finite",
    "2, 1e200, 5, 'the gradient of partition 2 is the largest, of norm 1.0E200'",
    "3, NaN, 2097152, the gradient of partition 3 is not finite" // Through a merge.
  })
  void failsByDefaultAndNamesThePartition(int example, double value, int dimensions, String cause) {
    SparkMinimizer minimizer = SparkMinimizer.of(adam(1).withTolerance(1e-6));
    try (SparkSum sum = spoilt(example, value)) {
      assertThatExceptionOfType(ArithmeticException.class)
          .isThrownBy(() -> minimizer.minimize(sum, Sampling.fullBatch(), new double[dimensions]))
          .withMessageContainingAll("step 1: " + cause, "index " + example);
    }
  }

  @Test
  void skipsTheBadBatchAloneAndLogsItsPartition() {
    SparkMinimizer skipping = SparkMinimizer.of(sgd(10)).withOnNonFinite(NonFinite.SKIP);
    String log =
        Logged.during(
            () -> {
              try (SparkSum sum = spoilt(3, Double.NaN)) {
                Result result = skipping.minimize(sum, Sampling.shuffled(1, 4), origin());
                assertThat(result.point()).containsExactly(2, 2, 2, 0, 2);
                assertThat(result.steps()).isEqualTo(10);
              }
            });
    assertThat(log.lines())
        .filteredOn(line -> line.contains("skipped step"))
        .hasSize(2)
        .allMatch(line -> line.endsWith("the gradient of partition 3 is not finite"));
  }

  @Test
  void anUncheckedGradientThatWouldOverflowTheStateIsDivergenceUnlessItIsClipped() {
    SparkMinimizer unchecked = SparkMinimizer.of(adam(2)).withOnNonFinite(NonFinite.UNCHECKED);
    try (SparkSum sum = spoilt(2, 1e200)) {
      assertThat(Squares.train(unchecked, sum).reason()).isEqualTo(Result.Reason.DIVERGED);
      assertThat(Squares.train(unchecked.withClipNorm(1), sum).point()[2]).isNegative();
    }
  }

  @ParameterizedTest
  @CsvSource({"SKIP", "UNCHECKED"})
  void aBadFullBatchIsDivergenceAndNeverConvergence(NonFinite policy) {
    try (SparkSum sum = SparkSum.of(spark(), new FiniteSum(1, (i, x, g) -> g[0] = Double.NaN), 1)) {
      Result result =
          SparkMinimizer.of(sgd(1000).withTolerance(1e-6))
              .withOnNonFinite(policy)
              .minimize(sum, Sampling.fullBatch(), new double[] {3});
      assertThat(result.reason()).isEqualTo(Result.Reason.DIVERGED);
      assertThat(result.point()).containsExactly(3);
    }
  }
}
