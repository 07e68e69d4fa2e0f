package dev.lanestep.spark;

import static dev.lanestep.spark.LocalSpark.spark;
import static dev.lanestep.spark.Squares.adam;
import static dev.lanestep.spark.Squares.rows;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.lanestep.minimize.FiniteSum;
import dev.lanestep.minimize.Sampling;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Semaphore;
import java.util.function.Predicate;
import org.apache.spark.SparkException;
import org.apache.spark.TaskContext;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.storage.BlockId;
import org.apache.spark.storage.BlockManager;
import org.apache.spark.storage.BroadcastBlockId;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import scala.jdk.javaapi.CollectionConverters;

class ReleaseTest {
  /** Five partitions of so many dimensions need a shuffle. */
  private static final int WIDE = 1 << 21;

  private static final Semaphore ENDED = new Semaphore(0);
  private static volatile Thread driver;
  private static final CompletableFuture<Void> RELEASED = new CompletableFuture<>();

  /**
   * With no blocks, and without Spark's cleaner, which would hide a leak at the next collection.
   */
  @BeforeAll
  static void startAfresh() {
    LocalSpark.stop();
    spark().sc().cleaner().get().stop();
  }

  @AfterAll
  static void stop() {
    LocalSpark.stop();
  }

  private static BlockManager blocks() {
    return spark().env().blockManager();
  }

  private static List<BlockId> matching(Predicate<BlockId> kind) {
    return CollectionConverters.asJava(blocks().getMatchingBlockIds(kind::test));
  }

  /** Spark's own broadcasts, of task code, are small. */
  private static boolean isLargeBroadcast(BlockId id) {
    return id instanceof BroadcastBlockId broadcast
        && broadcast.field().isEmpty()
        && blocks().getStatus(id).exists(status -> status.memSize() > WIDE);
  }

  /** Spark frees blocks in the background. */
  private static void awaitNone(Predicate<BlockId> kind) throws InterruptedException {
    for (int tries = 0; tries < 100 && !matching(kind).isEmpty(); tries++) {
      Thread.sleep(50);
    }
    assertThat(matching(kind)).isEmpty();
  }

  private static void minimize(SparkSum sum, int dimensions) {
    double[] start = new double[dimensions];
    Arrays.fill(start, 1);
    SparkMinimizer.of(Squares.sgd(2)).minimize(sum, Sampling.fullBatch(), start);
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aRunFreesItsBroadcastsAndShuffles(boolean fails) throws InterruptedException {
    double[] ballast = new double[WIDE / 8];
    ENDED.drainPermits();
    FiniteSum terms =
        new FiniteSum(
            5,
            (i, x, sum) -> {
              sum[i] += ballast[i];
              if (fails && i == 4) { // Once the others have written their shuffle files.
                ENDED.acquireUninterruptibly(TaskContext.get().attemptNumber() == 0 ? 4 : 0);
                throw new IllegalStateException("a lasting fault");
              }
              TaskContext.get()
                  .addTaskCompletionListener(
                      task -> {
                        ENDED.release();
                      });
            });
    try (SparkSum sum = SparkSum.of(spark(), terms, 5)) {
      assertThat(matching(ReleaseTest::isLargeBroadcast)).hasSize(1);
      if (fails) {
        assertThatThrownBy(() -> minimize(sum, WIDE))
            .isInstanceOf(SparkException.class)
            .hasCauseInstanceOf(IllegalStateException.class);
      } else {
        minimize(sum, WIDE);
      }
    }
    awaitNone(id -> isLargeBroadcast(id) || id.name().startsWith("shuffle"));
  }

  @Test
  void closingFreesTheCacheAndLeavesTheUsersAlone() throws InterruptedException {
    JavaRDD<double[]> own = spark().parallelize(rows(20), 2).cache();
    try (SparkSum sum = SparkSum.of(own, Squares::addGradient)) {
      Squares.trained(adam(1), sum);
      assertThat(matching(BlockId::isRDD)).hasSize(4);
    }
    assertThat(spark().getPersistentRDDs()).containsOnlyKeys(own.id());
    own.unpersist();
    awaitNone(BlockId::isRDD);
  }

  @Test
  void examplesThatCannotBeLoadedLeaveNothingCached() {
    JavaRDD<Object> unserializable = spark().parallelize(List.of(1)).map(i -> new Object());
    assertThatThrownBy(() -> SparkSum.of(unserializable, (example, x, sum) -> {}))
        .hasMessageContainingAll("serializable", "java.lang.Object");
    assertThatThrownBy(() -> Squares.sum(List.of(), 1)).hasMessageContaining("no examples");
    assertThat(spark().getPersistentRDDs()).isEmpty();
  }

  @Test
  void anInterruptCancelsTheJob() {
    FiniteSum stuck =
        new FiniteSum(
            1,
            (i, x, sum) -> {
              driver.interrupt();
              RELEASED.join();
            });
    driver = Thread.currentThread();
    try (SparkSum sum = SparkSum.of(spark(), stuck, 1)) {
      assertThatThrownBy(() -> minimize(sum, 1)).isInstanceOf(InterruptedException.class);
      assertThat(spark().sc().dagScheduler().activeJobs().size()).isZero();
    } finally {
      RELEASED.complete(null);
    }
  }
}
