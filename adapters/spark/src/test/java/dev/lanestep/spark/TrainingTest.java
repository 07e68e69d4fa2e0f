package dev.lanestep.spark;

import static dev.lanestep.spark.LocalSpark.spark;
import static dev.lanestep.spark.Squares.adam;
import static dev.lanestep.spark.Squares.origin;
import static dev.lanestep.spark.Squares.rows;
import static dev.lanestep.spark.Squares.sgd;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.within;

import dev.lanestep.AdaGrad;
import dev.lanestep.AdamW;
import dev.lanestep.Backend;
import dev.lanestep.NaturalGradient;
import dev.lanestep.RmsProp;
import dev.lanestep.Rule;
import dev.lanestep.Schedule;
import dev.lanestep.Sgd;
import dev.lanestep.minimize.FiniteSum;
import dev.lanestep.minimize.Minimizer;
import dev.lanestep.minimize.Result;
import dev.lanestep.minimize.Sampling;
import java.io.Serializable;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.util.LongAccumulator;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;

class TrainingTest {
  private static final AtomicInteger CALLS = new AtomicInteger();

  static Stream<Rule> rules() {
    return Stream.of(
        Sgd.defaults().withMomentum(0.9).withNesterov(true),
        AdaGrad.defaults(),
        RmsProp.defaults(),
        AdamW.defaults(),
        NaturalGradient.defaults());
  }

  private static Result fullBatch(Minimizer minimizer, SparkSum sum) {
    return SparkMinimizer.of(minimizer).minimize(sum, Sampling.fullBatch(), origin());
  }

  @ParameterizedTest
  @MethodSource("rules")
  void fullBatchMatchesTheLocalMinimizerOnEmptyAndSkewedPartitions(Rule rule) {
    List<double[]> rows = rows(100);
    Minimizer minimizer = Minimizer.of(rule, Schedule.cosine(0.05, 0, 5)).withMaxSteps(4);
    Result local = minimizer.minimize(Squares.finiteSum(rows), Sampling.fullBatch(), origin());
    JavaRDD<double[]> skewed = Squares.cutAt(rows, 0, 1, 1, 97, 100, 100);
    try (SparkSum sum = SparkSum.of(skewed, Squares::addGradient)) {
      assertThat(sum.size()).isEqualTo(100);
      assertThat(fullBatch(minimizer, sum).point()).containsExactly(local.point(), within(1e-14));
    }
  }

  @Test
  void aFiniteSumRunsUnchangedAndConvergesAtTheSameStep() {
    FiniteSum terms = Squares.finiteSum(rows(50));
    Minimizer minimizer = sgd(100).withTolerance(1e-5);
    Result local = minimizer.minimize(terms, Sampling.fullBatch(), origin());
    try (SparkSum one = SparkSum.of(spark(), terms, 1);
        SparkSum three = SparkSum.of(spark(), terms, 3)) {
      assertThat(fullBatch(minimizer, one).point()).isEqualTo(local.point());
      Result result = fullBatch(minimizer, three);
      assertThat(result.reason()).isEqualTo(Result.Reason.CONVERGED);
      assertThat(result.steps()).isEqualTo(local.steps());
      assertThat(result.point()).containsExactly(local.point(), within(1e-14));
      assertThat(three.backends()).isEqualTo(Map.of("driver", Backend.describe()));
    }
  }

  @Test
  void onePartitionHasTheBatchesOfTheLocalMinimizer() {
    FiniteSum terms = Squares.finiteSum(rows(20));
    Minimizer minimizer = adam(4).withTolerance(1e-9);
    try (SparkSum one = SparkSum.of(spark(), terms, 1)) {
      for (Sampling sampling : List.of(Squares.BATCHES, Sampling.random(30, 1))) {
        assertThat(SparkMinimizer.of(minimizer).minimize(one, sampling, origin()).point())
            .isEqualTo(minimizer.minimize(terms, sampling, origin()).point());
      }
    }
  }

  @Test
  void aBatchIsTheMeanOfItsExamplesEvenWithMorePartitionsThanExamples() {
    try (SparkSum sum = SparkSum.of(spark(), new FiniteSum(5, (i, x, g) -> g[i]--), 8)) {
      // Batches of two, two and one.
      assertThat(SparkMinimizer.of(sgd(3)).minimize(sum, Sampling.shuffled(2, 1), origin()).point())
          .containsExactlyInAnyOrder(0.5, 0.5, 0.5, 0.5, 1);
    }
  }

  @Test
  void testingTheToleranceDoesNotChangeTheSteps() {
    try (SparkSum sum = Squares.sum(rows(40), 2)) {
      assertThat(Squares.trained(adam(5).withTolerance(1e-9), sum))
          .isEqualTo(Squares.trained(adam(5), sum));
    }
  }

  @Test
  void clipsTheMeanAndNotThePartitions() {
    List<double[]> gradients = List.of(new double[] {-6, 0}, new double[] {0, -8});
    ExampleGradient<double[]> itself = (g, x, sum) -> System.arraycopy(g, 0, sum, 0, 2);
    try (SparkSum sum = SparkSum.of(spark().parallelize(gradients, 2), itself)) {
      SparkMinimizer clipped = SparkMinimizer.of(sgd(1)).withClipNorm(1);
      assertThat(clipped.minimize(sum, Sampling.fullBatch(), new double[2]).point())
          .containsExactly(new double[] {0.6, 0.8}, within(1e-15));
      assertThat(
              clipped.withClipValue(0.7).minimize(sum, Sampling.fullBatch(), new double[2]).point())
          .containsExactly(new double[] {0.6, 0.7}, within(1e-15));
    }
  }

  @Test
  void aMiniBatchTouchesOnlyItsOwnExamples() {
    JavaRDD<Counted> examples =
        spark().parallelize(Stream.generate(Counted::new).limit(1000).toList(), 3);
    try (SparkSum sum = SparkSum.of(examples, (example, x, g) -> CALLS.incrementAndGet())) {
      CALLS.set(0);
      Squares.trained(adam(3), sum);
      assertThat(CALLS).hasValue(3 * Squares.BATCHES.batchSize());
    }
  }

  /** Counts its journeys too, as a parallelized collection travels in the tasks that use it. */
  private static final class Counted implements Serializable {
    private static final long serialVersionUID = 1;

    private Object readResolve() {
      CALLS.incrementAndGet();
      return this;
    }
  }

  @Test
  void refusesWhatCannotRun() {
    Object unserializable = new Object();
    FiniteSum local = new FiniteSum(1, (i, x, sum) -> sum[0] += unserializable.hashCode());
    assertThatIllegalArgumentException()
        .isThrownBy(() -> SparkSum.of(spark(), local, 2))
        .withMessageContainingAll("the terms", "serializable", "java.lang.Object");
    assertThatIllegalArgumentException()
        .isThrownBy(
            () ->
                SparkSum.of(
                    spark().emptyRDD(), (e, x, sum) -> local.terms().addGradient(0, x, sum)))
        .withMessageContainingAll("the gradient function", "serializable");
    assertThatIllegalArgumentException()
        .isThrownBy(() -> SparkSum.of(spark(), local, 0))
        .withMessageContaining("partitions");
    assertThatIllegalArgumentException()
        .isThrownBy(() -> Squares.sum(List.of(), 2))
        .withMessageContaining("no examples");
    assertThatIllegalArgumentException()
        .isThrownBy(() -> SparkMinimizer.of(adam(1)).withCheckpoints(Path.of("run"), 0))
        .withMessageContaining("everySteps");

    SparkSum sum = Squares.sum(rows(4), 2);
    assertThatIllegalArgumentException()
        .isThrownBy(() -> Squares.train(SparkMinimizer.of(adam(1)).withClipNorm(0), sum))
        .withMessageContaining("clipNorm");
    sum.close();
    sum.close();
    assertThatIllegalStateException()
        .isThrownBy(() -> Squares.trained(adam(1), sum))
        .withMessageContaining("closed");
  }

  @Test
  void refusesTermsWhoseAccumulatorWouldLoseCounts() {
    LongAccumulator calls = spark().sc().longAccumulator();
    assertThatIllegalArgumentException()
        .isThrownBy(() -> SparkSum.of(spark(), new FiniteSum(9, (i, x, sum) -> calls.add(1)), 2))
        .withMessageContainingAll("accumulator", "SparkSum.of(rdd, gradient)");
  }

  @ParameterizedTest
  @CsvSource({"3.5.6, 2.12.18", "3.5.6, 2.13.8", "4.0.1, 3.3.0", "5.0.0, 2.13.18"})
  void refusesOtherVersionsAndNamesTheSupportedOnes(String spark, String scala) {
    assertThatIllegalStateException()
        .isThrownBy(() -> Versions.check(spark, scala))
        .withMessageContainingAll("Spark 4.x with Scala 2.13", spark, scala);
  }

  @Test
  void refusesAnRddThatRefillsOneObject() {
    double[] buffer = new double[1];
    JavaRDD<double[]> refilled =
        spark()
            .parallelize(List.of(1, 2), 1)
            .map(
                i -> {
                  buffer[0] = i;
                  return buffer;
                });
    assertThatThrownBy(() -> SparkSum.of(refilled, Squares::addGradient))
        .hasMessageContaining("reuses one object");
  }
}
