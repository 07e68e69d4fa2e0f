package dev.lanestep.spark;

import static dev.lanestep.spark.LocalSpark.spark;
import static dev.lanestep.spark.Squares.adam;
import static dev.lanestep.spark.Squares.rows;
import static dev.lanestep.spark.Squares.trained;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.within;

import dev.lanestep.minimize.FiniteSum;
import dev.lanestep.minimize.Minimizer;
import dev.lanestep.minimize.Sampling;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.IntStream;
import org.apache.spark.TaskContext;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.catalyst.expressions.GenericRowWithSchema;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.storage.RDDBlockId;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class SameBitsTest {
  private static final AtomicInteger COMPUTED = new AtomicInteger();

  private static double[] undisturbed() {
    try (SparkSum sum = Squares.sum(rows(60), 4)) {
      return trained(adam(6), sum);
    }
  }

  private static void pause(int millis) {
    LockSupport.parkNanos(Duration.ofMillis(millis).toNanos());
  }

  /** Drops partition 2 from the cache after the third step, as losing its executor would. */
  private static Minimizer losingAPartition() {
    return adam(6)
        .withProgress(
            (steps, x) -> {
              if (steps == 3) {
                int cache = Collections.max(spark().getPersistentRDDs().keySet());
                spark().env().blockManager().removeBlock(new RDDBlockId(cache, 2), true);
              }
              return true;
            });
  }

  @Test
  void whenTasksFailHalfwayAndAreRetried() {
    ExampleGradient<double[]> flaky =
        (row, x, sum) -> {
          Squares.addGradient(row, x, sum);
          if (TaskContext.get().attemptNumber() == 0 && row[0] > 0.5) {
            x[0] = Double.NaN; // Neither the driver nor the next attempt may see this.
            COMPUTED.incrementAndGet();
            throw new IllegalStateException("a passing fault");
          }
        };
    COMPUTED.set(0);
    try (SparkSum sum = SparkSum.of(spark().parallelize(rows(60), 4), flaky)) {
      assertThat(trained(adam(6), sum)).isEqualTo(undisturbed());
    }
    assertThat(COMPUTED).hasPositiveValue();
  }

  /** With 2^21 dimensions, 18 sums are merged into 5, and those into 2 for the driver. */
  @ParameterizedTest
  @ValueSource(ints = {1, 1 << 21})
  void sumsAreMergedInPartitionOrderThoughTheSecondIsLate(int dimensions) {
    double[] terms = new double[18];
    Arrays.setAll(terms, i -> i == 0 ? 0x1p60 : i == 3 ? -0x1p60 : 1);
    FiniteSum slowFirst =
        new FiniteSum(
            terms.length,
            (i, x, sum) -> {
              pause(i == 1 ? 300 : 0);
              sum[dimensions - 1] -= 18 * terms[i];
            });
    try (SparkSum sum = SparkSum.of(spark(), slowFirst, terms.length)) {
      double[] point =
          SparkMinimizer.of(Squares.sgd(1))
              .minimize(sum, Sampling.fullBatch(), new double[dimensions])
              .point();
      // The two ones between the large terms are lost to rounding; a late one would be kept.
      assertThat(point[dimensions - 1]).isCloseTo(14, within(1e-12));
    }
  }

  @Test
  void whenALostPartitionComesBackInAnotherOrder() {
    JavaRDD<double[]> unordered =
        spark()
            .parallelize(rows(60), 4)
            .glom()
            .flatMap(
                partition -> {
                  List<double[]> rows = new ArrayList<>(partition);
                  Collections.rotate(rows, COMPUTED.incrementAndGet());
                  return rows.iterator();
                });
    COMPUTED.set(0);
    try (SparkSum sum = SparkSum.of(unordered, Squares::addGradient)) {
      assertThat(trained(losingAPartition(), sum)).isEqualTo(undisturbed());
    }
    assertThat(COMPUTED).as("each partition once, and the lost one again").hasValue(5);
  }

  @Test
  void aLostPartitionThatComesBackWithOtherExamplesIsRefused() {
    JavaRDD<double[]> changing =
        spark()
            .parallelize(rows(60), 4)
            .map(row -> new double[] {COMPUTED.incrementAndGet(), 0, 0, 0, 0, 0});
    try (SparkSum sum = SparkSum.of(changing, Squares::addGradient)) {
      assertThatIllegalStateException()
          .isThrownBy(() -> trained(losingAPartition(), sum))
          .withMessageContaining("partition 2 was lost, and has other examples");
    }
  }

  @Test
  void whenEveryRddIsUnpersisted() {
    Minimizer tidying =
        adam(6)
            .withProgress(
                (steps, x) -> {
                  spark().getPersistentRDDs().values().forEach(rdd -> rdd.unpersist(true));
                  return true;
                });
    try (SparkSum sum = Squares.sum(rows(60), 4)) {
      assertThat(trained(tidying, sum)).isEqualTo(undisturbed());
    }
  }

  @Test
  void whenARandomRddIsCheckpointedAndLosesAPartition(@TempDir Path directory) {
    spark().setCheckpointDir(directory.toString());
    JavaRDD<Integer> changing =
        spark().parallelize(rows(60), 4).map(row -> COMPUTED.incrementAndGet());
    changing.checkpoint();
    try (SparkSum sum =
        SparkSum.of(changing.map(n -> new double[] {1, 0, 0, 0, 0, n}), Squares::addGradient)) {
      double[] undisturbed = trained(adam(6), sum);
      assertThat(trained(losingAPartition(), sum)).isEqualTo(undisturbed);
    }
  }

  @Test
  void whenRunsShareASumAtOnce() {
    try (SparkSum sum = Squares.sum(rows(60), 4)) {
      assertThat(IntStream.range(0, 3).parallel().mapToObj(run -> trained(adam(6), sum)).toList())
          .containsOnly(undisturbed());
    }
  }

  @Test
  void termsMayUseScratchSpaceAsTheyMayLocally() {
    List<double[]> rows = rows(60);
    double[] scratch = new double[Squares.FEATURES + 1];
    FiniteSum unshareable =
        new FiniteSum(
            rows.size(),
            (i, x, sum) -> {
              System.arraycopy(rows.get(i), 0, scratch, 0, scratch.length);
              pause(2);
              Squares.addGradient(scratch, x, sum);
            });
    try (SparkSum sum = SparkSum.of(spark(), unshareable, 4);
        SparkSum plain = SparkSum.of(spark(), Squares.finiteSum(rows), 4)) {
      assertThat(trained(adam(4), sum)).isEqualTo(trained(adam(4), plain));
    }
  }

  @Test
  void equalRowsHashAlikeWhateverTheyShareOrHaveLookedUp() throws Exception {
    StructType schema = new StructType().add("a", "string").add("b", "string");
    String text = "text";
    Row shared = new GenericRowWithSchema(new Object[] {text, text}, schema);
    try (ExampleHasher hasher = new ExampleHasher()) {
      long hash = hasher.hash(shared);
      assertThat(shared.<String>getAs("b")).isEqualTo(text);
      String copy = String.valueOf(text.toCharArray());
      assertThat(hasher.hash(new GenericRowWithSchema(new Object[] {text, copy}, schema)))
          .isEqualTo(hash);
      assertThat(hasher.hash(new GenericRowWithSchema(new Object[] {text, "next"}, schema)))
          .isNotEqualTo(hash);
    }
  }
}
