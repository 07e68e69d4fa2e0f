package dev.lanestep.spark;

import static dev.lanestep.spark.LocalSpark.spark;
import static dev.lanestep.spark.Squares.adam;
import static dev.lanestep.spark.Squares.origin;
import static dev.lanestep.spark.Squares.rows;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.within;

import dev.lanestep.minimize.FiniteSum;
import dev.lanestep.minimize.Lbfgs;
import dev.lanestep.minimize.Result;
import dev.lanestep.minimize.Result.Reason;
import dev.lanestep.minimize.Sampling;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.apache.spark.util.LongAccumulator;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class SparkLbfgsTest {
  private static final Lbfgs LBFGS = Lbfgs.defaults();

  @TempDir Path directory;

  private Path file() {
    return directory.resolve("run.safetensors");
  }

  private SparkLbfgs saving(Lbfgs lbfgs) {
    return SparkLbfgs.of(lbfgs).withCheckpoints(file(), 2);
  }

  private static SparkSum sumOf(boolean rdd, List<double[]> rows, int partitions) {
    return rdd
        ? SparkSum.withValues(spark().parallelize(rows, partitions), Squares::evaluate)
        : SparkSum.of(spark(), Squares.finiteSum(rows), partitions);
  }

  private static void assertRefused(Runnable run, String cause) {
    assertThatExceptionOfType(UncheckedIOException.class)
        .isThrownBy(run::run)
        .withMessageContaining(cause);
  }

  private static double ridge(double[] x, double[] gradient) {
    gradient[1] += 2 * x[1];
    return x[1] * x[1];
  }

  @Test
  void skewedPartitionsFindTheLocalMinimumWithBoundsAndBothPenalties() {
    List<double[]> rows = rows(60);
    Lbfgs lbfgs =
        LBFGS
            .withL1(0.04)
            .withBounds(new double[] {-1, -1, -1, -1, -1}, new double[] {1, 1, 1, 1, 0.01});
    Result local =
        lbfgs.minimize(
            FiniteSum.withValues(
                60, (i, x, sum) -> Squares.evaluate(rows.get(i), x, sum) + ridge(x, sum)),
            origin());
    try (SparkSum sum = SparkSum.withValues(Squares.cutAt(rows, 1, 1, 50, 60), Squares::evaluate)) {
      Result result =
          SparkLbfgs.of(lbfgs).withPenalty(SparkLbfgsTest::ridge).minimize(sum, origin());
      assertThat(result.reason()).isEqualTo(Reason.CONVERGED);
      assertThat(result.value()).isCloseTo(local.value(), within(1e-14));
      assertThat(result.point()).containsExactly(local.point(), within(1e-12)).contains(0, 0.01);
    }
  }

  @Test
  void valuesAreAddedThroughTheTree() {
    FiniteSum terms = FiniteSum.withValues(5, (i, x, sum) -> i * i);
    try (SparkSum sum = SparkSum.of(spark(), terms, 5)) {
      assertThat(sum.evaluate(new double[1 << 21], new double[1 << 21], true)).isEqualTo(6);
    }
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aCrashedRunResumesToTheSameBits(boolean rdd) {
    Lbfgs dying =
        LBFGS.withProgress(
            (steps, x) -> {
              if (steps == 3) {
                throw new IllegalStateException("the driver dies");
              }
              return true;
            });
    List<Long> taken = new ArrayList<>();
    try (SparkSum sum = sumOf(rdd, rows(60), 3)) {
      Result whole = SparkLbfgs.of(LBFGS).minimize(sum, origin());
      assertThatIllegalStateException().isThrownBy(() -> saving(dying).minimize(sum, origin()));
      SparkLbfgs resuming =
          SparkLbfgs.of(LBFGS.withProgress((steps, x) -> taken.add(steps)))
              .withCheckpoints(file().toUri().toString(), 100);
      assertThat(resuming.minimize(sum, origin())).usingRecursiveComparison().isEqualTo(whole);
      assertThat(taken).startsWith(3L, 4L).endsWith(whole.steps());
      assertThat(Logged.during(() -> resuming.minimize(sum, origin())))
          .contains("took no step", "CONVERGED");
    }
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void otherPartitionsAndOptionsAreLoggedAndOtherProblemsRefused(boolean rdd) {
    List<double[]> edited = rows(60);
    edited.get(31)[5] += 0.01;
    SparkLbfgs resuming = saving(LBFGS.withMaxSteps(2).withHistory(3));
    try (SparkSum two = sumOf(rdd, rows(60), 2);
        SparkSum three = sumOf(rdd, rows(60), 3);
        SparkSum other = sumOf(rdd, edited, 2)) {
      saving(LBFGS.withMaxSteps(1)).minimize(two, origin());
      assertRefused(() -> resuming.minimize(other, origin()), "differ");
      assertRefused(
          () -> resuming.withPenalty(SparkLbfgsTest::ridge).minimize(two, origin()),
          "the function differs");
      SparkMinimizer descent = SparkMinimizer.of(adam(2)).withCheckpoints(file(), 1);
      assertRefused(() -> descent.minimize(two, Sampling.fullBatch(), origin()), "cannot load");
      assertThat(Logged.during(() -> resuming.minimize(three, origin())))
          .contains("resumes from step 1", "other partitions (3, and 2 before)", "history");
    }
  }

  @Test
  void theFunctionStaysInBoundsAndAccumulatorsCountEachEvaluationOnce() {
    LongAccumulator calls = spark().sc().longAccumulator();
    ExampleLoss<Integer> loss =
        (example, x, sum) -> {
          calls.add(x[0] >= 1 ? 1 : 1000);
          sum[0] += Math.sinh(x[0] - example);
          return Math.cosh(x[0] - example);
        };
    Lbfgs bounded = LBFGS.withBounds(new double[] {1}, new double[] {9});
    try (SparkSum sum = SparkSum.withValues(spark().parallelize(List.of(4), 1), loss)) {
      saving(bounded.withMaxSteps(1)).minimize(sum, new double[1]);
      Result result = saving(bounded).minimize(sum, new double[1]);
      assertThat(result.point()).containsExactly(new double[] {4}, within(1e-6));
      assertThat(calls.value()).isEqualTo(result.evaluations());
    }
  }

  @Test
  void aMinimumWhoseGradientIsOnlyRoundingResumesInOtherPartitions() {
    try (SparkSum two = sumOf(true, rows(60), 2);
        SparkSum three = sumOf(true, rows(60), 3)) {
      Result ended = saving(LBFGS.withTolerance(0)).minimize(two, origin());
      assertThat(saving(LBFGS).minimize(three, origin()).point()).isEqualTo(ended.point());
    }
  }

  @Test
  void aDivergedPointIsNotSaved() {
    ExampleLoss<Integer> falling =
        (example, x, sum) -> {
          sum[0] -= 1;
          return -x[0];
        };
    SparkLbfgs everyStep = SparkLbfgs.of(LBFGS).withCheckpoints(file(), 1);
    double[] start = {1e139};
    try (SparkSum sum = SparkSum.withValues(spark().parallelize(List.of(0), 1), falling)) {
      assertThat(everyStep.minimize(sum, start).reason()).isEqualTo(Reason.DIVERGED);
      assertThat(saving(LBFGS.withMaxSteps(0)).minimize(sum, start).point()).isEqualTo(start);
    }
  }

  @Test
  void aSumWithoutValuesIsRefused() {
    try (SparkSum rdd = Squares.sum(rows(6), 1);
        SparkSum finite = SparkSum.of(spark(), new FiniteSum(1, (i, x, sum) -> {}), 1)) {
      for (SparkSum sum : List.of(rdd, finite)) {
        assertThatIllegalArgumentException()
            .isThrownBy(() -> saving(LBFGS).minimize(sum, origin()))
            .withMessageContaining("withValues");
      }
    }
    assertThat(file()).doesNotExist();
  }
}
