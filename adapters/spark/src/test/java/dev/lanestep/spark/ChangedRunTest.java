package dev.lanestep.spark;

import static dev.lanestep.spark.LocalSpark.spark;
import static dev.lanestep.spark.Squares.adam;
import static dev.lanestep.spark.Squares.origin;
import static dev.lanestep.spark.Squares.rows;
import static dev.lanestep.spark.Squares.train;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.within;

import dev.lanestep.Adam;
import dev.lanestep.Gradients;
import dev.lanestep.LoadReport;
import dev.lanestep.NonFinite;
import dev.lanestep.Optimizer;
import dev.lanestep.Parameter;
import dev.lanestep.minimize.FiniteSum;
import dev.lanestep.minimize.Minimizer;
import dev.lanestep.minimize.Sampling;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.sql.SparkSession;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A run goes on in other partitions or with other options, and says so. */
class ChangedRunTest {
  @TempDir Path directory;

  private Path file() {
    return directory.resolve("run.safetensors");
  }

  private SparkMinimizer saving(Minimizer minimizer) {
    return SparkMinimizer.of(minimizer).withCheckpoints(file(), 100);
  }

  private void assertRefused(Runnable run, String cause) {
    assertThatExceptionOfType(UncheckedIOException.class)
        .isThrownBy(run::run)
        .withMessageContaining(cause);
  }

  private static SparkSum penalized(JavaRDD<double[]> rows, double penalty) {
    return SparkSum.of(
        rows,
        (row, x, sum) -> {
          Squares.addGradient(row, x, sum);
          Gradients.addScaled(sum, x, penalty);
        });
  }

  private static JavaRDD<double[]> read(JavaSparkContext context, Path folder) {
    return SparkSession.builder()
        .sparkContext(context.sc())
        .getOrCreate()
        .read()
        .schema("a DOUBLE, b DOUBLE, c DOUBLE, d DOUBLE, e DOUBLE, y DOUBLE")
        .csv(folder.toString())
        .javaRDD()
        .map(
            row -> {
              double[] values = new double[row.size()];
              Arrays.setAll(values, row::getDouble);
              return values;
            });
  }

  @Test
  void csvFilesResumeOnOtherCores() throws IOException {
    Path folder = Files.createDirectory(directory.resolve("csv"));
    List<String> lines =
        rows(1600).stream()
            .map(row -> Arrays.stream(row).mapToObj(Double::toString).collect(joining(",")))
            .toList();
    for (int i = 0; i < 8; i++) {
      Files.write(folder.resolve(i + ".csv"), lines.subList(200 * i, 200 * i + 200));
    }
    LocalSpark.stop();
    try (JavaSparkContext two = new JavaSparkContext(LocalSpark.conf("local[2]"));
        SparkSum sum = penalized(read(two, folder), 0)) {
      train(saving(adam(2)), sum);
    }
    try (JavaSparkContext four = new JavaSparkContext(LocalSpark.conf("local[4]"));
        SparkSum sum = penalized(read(four, folder), 0);
        SparkSum changed = penalized(read(four, folder), 1e-4)) {
      assertRefused(() -> train(saving(adam(3)), changed), "the function differs");
      assertThat(Logged.during(() -> train(saving(adam(3)), sum)))
          .contains("resumes from step 2", "its batches differ");
      assertThat(Logged.during(() -> train(saving(adam(4)), sum)))
          .contains("resumes from step 3")
          .doesNotContain("batches differ");
    }
  }

  @Test
  void aMinimumWhoseGradientIsOnlyRoundingResumesInOtherPartitions() {
    ExampleGradient<double[]> mean = (row, x, sum) -> sum[0] += x[0] - row[0];
    ExampleGradient<double[]> shifted = (row, x, sum) -> sum[0] += x[0] - row[0] + 1e-11;
    Sampling all = Sampling.fullBatch();
    try (SparkSum one = SparkSum.of(spark().parallelize(rows(60), 1), mean);
        SparkSum three = SparkSum.of(spark().parallelize(rows(60), 3), mean);
        SparkSum changed = SparkSum.of(spark().parallelize(rows(60), 3), shifted)) {
      saving(Squares.sgd(1)).minimize(one, all, origin());
      SparkMinimizer resuming = saving(Squares.sgd(2));
      assertRefused(() -> resuming.minimize(changed, all, origin()), "the function differs");
      assertThat(Logged.during(() -> resuming.minimize(three, all, origin())))
          .contains("its batches differ");
    }
  }

  @Test
  void aFiniteSumResumesInOtherPartitionsUnlessItsTermsDiffer() {
    List<double[]> rows = rows(60);
    List<double[]> edited = rows(60);
    edited.get(31)[2] += 1e-9;
    FiniteSum penalized =
        new FiniteSum(
            60,
            (i, x, sum) -> {
              Squares.addGradient(rows.get(i), x, sum);
              Gradients.addScaled(sum, x, 1e-4);
            });
    Sampling all = Sampling.fullBatch();
    try (SparkSum two = SparkSum.of(spark(), Squares.finiteSum(rows), 2);
        SparkSum three = SparkSum.of(spark(), Squares.finiteSum(rows), 3);
        SparkSum otherData = SparkSum.of(spark(), Squares.finiteSum(edited), 3);
        SparkSum otherFunction = SparkSum.of(spark(), penalized, 3)) {
      saving(adam(2)).minimize(two, all, origin());
      SparkMinimizer resuming = saving(adam(3));
      assertRefused(() -> resuming.minimize(otherData, all, origin()), "the terms or the start");
      assertRefused(() -> resuming.minimize(otherFunction, all, origin()), "the function differs");
      assertThat(Logged.during(() -> resuming.minimize(three, all, origin())))
          .contains("resumes from step 2", "other partitions (3, and 2 before)");
      assertThat(saving(adam(4)).minimize(two, all, origin()).point())
          .containsExactly(
              SparkMinimizer.of(adam(4)).minimize(two, all, origin()).point(), within(1e-14));
    }
  }

  @Test
  void changedOptionsAreLoggedOnce() {
    Minimizer slower = Minimizer.of(Adam.defaults(), 0.025).withTolerance(0).withMaxSteps(2);
    SparkMinimizer changed = saving(slower).withClipNorm(2).withOnNonFinite(NonFinite.SKIP);
    try (SparkSum sum = Squares.sum(rows(60), 2)) {
      train(saving(adam(1)), sum);
      assertThat(Logged.during(() -> train(changed, sum)))
          .contains("clipNorm was Infinity, and is 2.0 here", "was FAIL, and is SKIP", "0.025")
          .doesNotContain("clipValue");
      assertThat(Logged.during(() -> train(changed, sum))).doesNotContain("with a change");
    }
  }

  @Test
  void anotherEpsilonIsLoggedAndAnotherRuleRefused() {
    Minimizer changed =
        Minimizer.of(Adam.defaults().withEpsilon(1e-3), 0.1).withTolerance(0).withMaxSteps(2);
    try (SparkSum sum = Squares.sum(rows(60), 2)) {
      train(saving(adam(1)), sum);
      assertRefused(() -> train(saving(Squares.sgd(2)), sum), "Adam");
      assertThat(Logged.during(() -> assertThat(train(saving(changed), sum).steps()).isEqualTo(2)))
          .contains("goes on with a change", "epsilon");
    }
  }

  @Test
  void theFileHasOneParameterAndNeedsItsMetadata() throws IOException {
    Optimizer plain =
        Optimizer.builder(Adam.defaults())
            .learningRate(0.1)
            .add(Parameter.of("x", origin(), origin()))
            .build();
    try (SparkSum sum = Squares.sum(rows(60), 2)) {
      train(saving(adam(1)), sum);
      LoadReport report = plain.load(file());
      assertThat(report.metadata()).containsEntry("spark.steps", "1");
      plain.save(file());
      assertRefused(() -> train(saving(adam(2)), sum), "no Spark run saved it");
    }
  }
}
