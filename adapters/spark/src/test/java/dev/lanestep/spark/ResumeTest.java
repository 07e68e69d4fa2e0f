package dev.lanestep.spark;

import static dev.lanestep.spark.LocalSpark.spark;
import static dev.lanestep.spark.Squares.BATCHES;
import static dev.lanestep.spark.Squares.adam;
import static dev.lanestep.spark.Squares.origin;
import static dev.lanestep.spark.Squares.rows;
import static dev.lanestep.spark.Squares.train;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.lanestep.Adam;
import dev.lanestep.Gradients;
import dev.lanestep.NonFinite;
import dev.lanestep.Sgd;
import dev.lanestep.minimize.FiniteSum;
import dev.lanestep.minimize.Minimizer;
import dev.lanestep.minimize.Result;
import dev.lanestep.minimize.Result.Reason;
import dev.lanestep.minimize.Sampling;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** A file resumes the run that wrote it and no other, however that run ended. */
class ResumeTest {
  private static final Sampling ALL = Sampling.fullBatch();
  private static final AtomicInteger CALLS = new AtomicInteger();

  @TempDir Path directory;

  private Path file() {
    return directory.resolve("run.safetensors");
  }

  private SparkMinimizer saving(Minimizer minimizer) {
    return SparkMinimizer.of(minimizer).withCheckpoints(file(), 1);
  }

  private static SparkSum sumOf(boolean rdd, ExampleGradient<double[]> gradient) {
    List<double[]> rows = rows(60);
    return rdd
        ? SparkSum.of(spark().parallelize(rows, 3), gradient)
        : SparkSum.of(
            spark(),
            new FiniteSum(60, (i, x, sum) -> gradient.addGradient(rows.get(i), x, sum)),
            3);
  }

  private static SparkSum oneTerm(FiniteSum.Terms term) {
    return SparkSum.of(spark(), new FiniteSum(1, term), 1);
  }

  private static ExampleGradient<double[]> penalized(double penalty) {
    return (row, x, sum) -> {
      Squares.addGradient(row, x, sum);
      Gradients.addScaled(sum, x, penalty);
    };
  }

  /** The first release saved each file after 5 steps, and reached these weights after 10. */
  @ParameterizedTest
  @CsvSource({
    "rdd-shuffled, 0.03274447874472224, 0.17565708016340112",
    "rdd-random, -0.16630314537618207, 0.18011973501452005",
    "finite-sum, -0.10583847911934384, 0.16468281391331793"
  })
  void aFileOfTheFirstReleaseResumesToTheSameBits(String name, double first, double last)
      throws IOException {
    try (InputStream saved = getClass().getResourceAsStream("released-" + name + ".safetensors")) {
      Files.copy(saved, file());
    }
    Sampling sampling = name.endsWith("random") ? Sampling.random(16, -7) : BATCHES;
    try (SparkSum sum = sumOf(name.startsWith("rdd"), Squares::addGradient)) {
      assertThat(Logged.during(() -> saving(adam(7)).minimize(sum, sampling, origin())))
          .contains("resumes from step 5");
      assertThat(saving(adam(10)).minimize(sum, sampling, origin()).point())
          .startsWith(first)
          .endsWith(last);
    }
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aPenaltyThatIsAddedIsRefusedThoughItVanishesAtTheStart(boolean rdd) throws IOException {
    try (SparkSum plain = sumOf(rdd, Squares::addGradient);
        SparkSum changed = sumOf(rdd, penalized(1e-4));
        SparkSum rounded = sumOf(rdd, penalized(1e-14))) {
      train(saving(adam(3)), plain);
      byte[] finished = Files.readAllBytes(file());
      for (int limit : new int[] {3, 4}) {
        assertThatExceptionOfType(UncheckedIOException.class)
            .isThrownBy(() -> train(saving(adam(limit)), changed))
            .withMessageContainingAll("the function differs", "name another file");
      }
      assertThat(file()).hasBinaryContent(finished);
      assertThat(train(saving(adam(4)), rounded).steps()).isEqualTo(4);
    }
  }

  @Test
  void aRerunThatTakesNoStepSaysSo() {
    try (SparkSum sum = Squares.sum(rows(60), 2)) {
      assertThat(Logged.during(() -> train(saving(adam(2)), sum))).doesNotContain("took no step");
      assertThat(Logged.during(() -> train(saving(adam(2)), sum)))
          .contains("took no step", "STEP_LIMIT after 2 steps", file().toString());
    }
  }

  @Test
  void aRandomFunctionStillResumes() {
    try (SparkSum noisy = sumOf(true, (row, x, sum) -> sum[0] += CALLS.incrementAndGet())) {
      train(saving(adam(1)), noisy);
      assertThat(
              Logged.during(() -> assertThat(train(saving(adam(2)), noisy).steps()).isEqualTo(2)))
          .contains("its gradient is random");
    }
  }

  @Test
  void aResumedRunKeepsTheDefaultToleranceOfItsStart() {
    Minimizer halving = Minimizer.of(Sgd.defaults(), 0.5);
    double[] start = {0x1p-30};
    try (SparkSum bowl = oneTerm((i, x, sum) -> sum[0] += x[0])) {
      saving(halving.withMaxSteps(5)).minimize(bowl, ALL, start);
      Result result = saving(halving).minimize(bowl, ALL, start);
      assertThat(result.reason()).isEqualTo(Reason.CONVERGED);
      assertThat(result.point()).containsExactly(0x1p-50);
    }
  }

  @Test
  void aRunawayPointThatIsStillFiniteIsNotSaved() {
    try (SparkSum bowl = oneTerm((i, x, sum) -> sum[0] += x[0])) {
      double[] start = {1e120};
      Result result =
          saving(Minimizer.of(Sgd.defaults(), 1e15)).withClipNorm(1e136).minimize(bowl, ALL, start);
      assertThat(result.reason()).isEqualTo(Reason.DIVERGED);
      Result saved = saving(Squares.sgd(1)).minimize(bowl, ALL, start);
      assertThat(saved.point()).containsExactly(1e120 - 1e15 * 1e120);
    }
  }

  @Test
  void aRunThatLeavesTheFunctionsDomainResumesAtALowerRate() {
    double[] start = {4};
    try (SparkSum root = oneTerm((i, x, sum) -> sum[0] += Math.sqrt(x[0]))) {
      assertThatExceptionOfType(ArithmeticException.class)
          .isThrownBy(() -> saving(Minimizer.of(Sgd.defaults(), 1.5)).minimize(root, ALL, start));
      Minimizer slower = Minimizer.of(Sgd.defaults(), 0.5).withMaxSteps(2);
      assertThat(saving(slower).minimize(root, ALL, start).point()).containsExactly(0.5);
    }
  }

  @Test
  void aSoundPointIsSavedThoughItsNextBatchHasABadExample() {
    SparkMinimizer skipping = saving(adam(5)).withOnNonFinite(NonFinite.SKIP);
    try (SparkSum sum = BadGradientTest.spoilt(3, Double.NaN)) {
      assertThat(Logged.during(() -> skipping.minimize(sum, Sampling.shuffled(4, 1), origin())))
          .contains("skipped step")
          .doesNotContain("keeps step");
    }
  }

  @Test
  void aScheduleThatThrowsIsNotBlamedOnAPartitionAndLosesNoStep() {
    ArithmeticException own = new ArithmeticException("/ by zero");
    Minimizer failing =
        Minimizer.of(
            Adam.defaults(),
            step -> {
              if (step == 2) {
                throw own;
              }
              return 0.1 / ((double) step + 1);
            });
    try (SparkSum sum = Squares.sum(rows(60), 2)) {
      assertThatThrownBy(() -> train(saving(failing), sum)).isSameAs(own);
      assertThat(train(saving(adam(2)), sum).point()).isEqualTo(Squares.trained(adam(2), sum));
    }
  }

  @Test
  void aRunThatStopsForAnInterruptIsSavedAndItsCacheFreed() {
    Minimizer interrupted =
        adam(9)
            .withProgress(
                (steps, x) -> {
                  Thread.currentThread().interrupt();
                  return false;
                });
    int cached = spark().getPersistentRDDs().size();
    boolean pending;
    try (SparkSum sum = Squares.sum(rows(60), 2)) {
      train(SparkMinimizer.of(interrupted).withCheckpoints(file(), 100), sum);
    } finally {
      pending = Thread.interrupted();
    }
    assertThat(pending).isTrue();
    assertThat(spark().getPersistentRDDs()).hasSize(cached);
    try (SparkSum sum = Squares.sum(rows(60), 2)) {
      assertThat(Logged.during(() -> train(saving(adam(2)), sum))).contains("resumes from step 1");
    }
  }

  @Test
  void aSecondRunIsKeptOffAFileThatIsInUse() {
    Path alias = directory.resolve(".").resolve(file().getFileName());
    SparkMinimizer second = SparkMinimizer.of(adam(3)).withCheckpoints(alias, 1);
    try (SparkSum sum = Squares.sum(rows(60), 2)) {
      Minimizer first =
          adam(2)
              .withProgress(
                  (steps, x) -> {
                    assertThatIllegalStateException()
                        .isThrownBy(() -> train(second, sum))
                        .withMessageContaining("another run is saving");
                    return true;
                  });
      train(saving(first), sum);
      assertThat(train(second, sum).point()).isEqualTo(Squares.trained(adam(3), sum));
    }
  }
}
