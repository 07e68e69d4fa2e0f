package dev.lanestep.spark;

import static dev.lanestep.spark.LocalSpark.spark;
import static dev.lanestep.spark.Squares.BATCHES;
import static dev.lanestep.spark.Squares.adam;
import static dev.lanestep.spark.Squares.origin;
import static dev.lanestep.spark.Squares.rows;
import static dev.lanestep.spark.Squares.train;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import dev.lanestep.NonFinite;
import dev.lanestep.minimize.Minimizer;
import dev.lanestep.minimize.Result;
import dev.lanestep.minimize.Sampling;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class CheckpointTest {
  @TempDir Path directory;

  private Path file() {
    return directory.resolve("run.safetensors");
  }

  private SparkMinimizer saving(Minimizer minimizer) {
    return SparkMinimizer.of(minimizer).withCheckpoints(file(), 3);
  }

  private static Minimizer crashingAt(long step, Minimizer minimizer) {
    return minimizer.withProgress(
        (steps, x) -> {
          if (steps == step) {
            throw new IllegalStateException("the driver dies");
          }
          return true;
        });
  }

  private void assertRefused(SparkSum sum, Sampling sampling, String cause) throws IOException {
    byte[] before = Files.readAllBytes(file());
    assertThatExceptionOfType(UncheckedIOException.class)
        .isThrownBy(() -> saving(adam(9)).minimize(sum, sampling, origin()))
        .withMessageContainingAll(file().toString(), cause);
    assertThat(file()).hasBinaryContent(before);
  }

  @Test
  void aNewDriverResumesToTheSameBits() {
    double[] uninterrupted;
    try (SparkSum sum = Squares.sum(rows(60), 3)) {
      uninterrupted = Squares.trained(adam(10), sum);
      assertThatIllegalStateException()
          .isThrownBy(() -> train(saving(crashingAt(8, adam(10))), sum));
    }
    LocalSpark.stop();
    List<Long> taken = new ArrayList<>();
    try (SparkSum sum = Squares.sum(rows(60), 3)) {
      SparkMinimizer resuming = saving(adam(10).withProgress((steps, x) -> taken.add(steps)));
      assertThat(train(resuming, sum).point()).isEqualTo(uninterrupted);
      assertThat(train(resuming, sum).point()).as("a finished run").isEqualTo(uninterrupted);
    }
    assertThat(taken).containsExactly(7L, 8L, 9L, 10L);
  }

  @Test
  void skippedStepsKeepTheirPlaceInTheSamplingAndNotInTheSchedule() {
    Sampling sampling = Sampling.shuffled(1, -4);
    try (SparkSum sum = BadGradientTest.spoilt(3, Double.NaN)) {
      Result whole =
          SparkMinimizer.of(adam(10))
              .withOnNonFinite(NonFinite.SKIP)
              .minimize(sum, sampling, origin());
      saving(adam(5)).withOnNonFinite(NonFinite.SKIP).minimize(sum, sampling, origin());
      Result resumed =
          saving(adam(10)).withOnNonFinite(NonFinite.SKIP).minimize(sum, sampling, origin());
      assertThat(resumed.point()).isEqualTo(whole.point());
    }
  }

  @Test
  void aResumedRunTestsTheToleranceAtTheSameSteps() {
    Minimizer minimizer = adam(100).withTolerance(0.03);
    try (SparkSum sum = Squares.sum(rows(60), 2)) {
      Result whole = train(SparkMinimizer.of(minimizer), sum);
      assertThat(whole.reason()).isEqualTo(Result.Reason.CONVERGED);
      train(saving(minimizer.withMaxSteps(whole.steps() - 1)), sum);
      assertThat(train(saving(minimizer), sum)).hasToString(whole.toString());
    }
  }

  @Test
  void refusesOtherSamplingOrData() throws IOException {
    List<double[]> changed = rows(60);
    changed.get(31)[2] = Math.nextUp(changed.get(31)[2]);
    try (SparkSum sum = Squares.sum(rows(60), 3);
        SparkSum longer = Squares.sum(rows(61), 3);
        SparkSum recut = Squares.sum(changed, 2);
        SparkSum edited = Squares.sum(changed, 3)) {
      train(saving(adam(2)), sum);
      assertRefused(sum, Sampling.shuffled(17, 7), "the batch size was 16, and is 17 here");
      assertRefused(sum, Sampling.shuffled(16, -1), "the seed was 7, and is -1 here");
      assertRefused(sum, Sampling.random(16, 7), "the kind of sampling differs");
      assertRefused(longer, BATCHES, "there were 60 examples, and are 61 here");
      assertRefused(recut, BATCHES, "the examples differ");
      assertRefused(edited, BATCHES, "the examples differ");
      assertThatIllegalArgumentException()
          .isThrownBy(() -> train(saving(adam(1)), sum))
          .withMessageContaining("2 steps already taken");
    }
  }

  @Test
  void refusesAFiniteSumOverOtherData() throws IOException {
    List<double[]> changed = rows(60);
    changed.get(31)[2] += 1e-6;
    try (SparkSum sum = SparkSum.of(spark(), Squares.finiteSum(rows(60)), 2);
        SparkSum edited = SparkSum.of(spark(), Squares.finiteSum(changed), 2)) {
      train(saving(adam(1)), sum);
      assertRefused(edited, BATCHES, "the terms or the start");
    }
  }

  @Test
  void leavesAStrangeFileAloneAndFindsABadPathBeforeTheFirstStep() throws IOException {
    try (SparkSum sum = Squares.sum(rows(60), 2)) {
      Files.writeString(file(), "someone's notes");
      assertRefused(sum, BATCHES, "cannot load");
      SparkMinimizer nowhere =
          SparkMinimizer.of(crashingAt(1, adam(9))).withCheckpoints(directory.resolve("no/run"), 5);
      assertThatExceptionOfType(UncheckedIOException.class)
          .isThrownBy(() -> train(nowhere, sum))
          .withMessageContaining("there is no directory");
    }
  }

  @Test
  void aSpoiltPointNeverReplacesTheCheckpoint() {
    try (SparkSum sum = BadGradientTest.spoilt(3, Double.NaN)) {
      train(saving(adam(4)).withOnNonFinite(NonFinite.UNCHECKED), sum);
      assertThat(train(saving(adam(0)), sum).point()).isEqualTo(origin());
    }
  }
}
