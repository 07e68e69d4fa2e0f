package dev.lanestep.spark;

import static dev.lanestep.spark.Squares.adam;
import static dev.lanestep.spark.Squares.rows;
import static org.assertj.core.api.Assertions.assertThat;

import dev.lanestep.minimize.FiniteSum;
import dev.lanestep.minimize.Minimizer;
import java.io.File;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import org.apache.spark.HashPartitioner;
import org.apache.spark.SparkConf;
import org.apache.spark.SparkEnv;
import org.apache.spark.TaskContext;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.api.java.JavaSparkContext;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** Two executor JVMs, of which one first stalls in a task, and is later killed in another. */
class ClusterTest {
  private static final String DOOMED = "1";
  private static final String SURVIVOR = "2";
  private static final int STEPS = 6;
  private static final int PARTITIONS = 6;

  /** Wide enough that each step has a shuffle, whose files die with the executor too. */
  private static final int DIMENSIONS = 1 << 21;

  @TempDir Path directory;

  /** After a shuffle, a partition's order depends on which executor reads it. */
  private static JavaRDD<double[]> shuffled(JavaSparkContext spark) {
    return spark
        .parallelize(rows(120), 4)
        .keyBy(row -> (int) (1000 * row[0]))
        .partitionBy(new HashPartitioner(PARTITIONS))
        .values();
  }

  private static double[] train(Minimizer minimizer, SparkSum sum, int dimensions) {
    double[] point =
        SparkMinimizer.of(minimizer).minimize(sum, Squares.BATCHES, new double[dimensions]).point();
    return Arrays.copyOf(point, Squares.FEATURES);
  }

  /** Once armed, holds one task of the doomed executor halfway until it is killed, and says so. */
  private static ExampleGradient<double[]> trap(File armed, File caught) {
    return (row, x, sum) -> {
      Squares.addGradient(row, x, sum);
      if (SparkEnv.get().executorId().equals(DOOMED) && armed.exists() && caught.mkdir()) {
        while (!TaskContext.get().isInterrupted()) {
          LockSupport.parkNanos(10_000_000);
        }
      }
    };
  }

  @Test
  @Timeout(value = 15, unit = TimeUnit.MINUTES) // Spark waits for ever if it has no executor.
  void theWeightsAreThoseOfOneJvm() throws Exception {
    double[] ofRdd;
    double[] ofFiniteSum;
    JavaSparkContext local = LocalSpark.spark();
    try (SparkSum rdd = SparkSum.of(shuffled(local), Squares::addGradient);
        SparkSum finite = SparkSum.of(local, Squares.finiteSum(rows(120)), PARTITIONS)) {
      ofRdd = train(adam(STEPS), rdd, DIMENSIONS);
      ofFiniteSum = train(adam(STEPS), finite, Squares.FEATURES);
    }
    LocalSpark.stop();

    SparkConf conf =
        LocalSpark.conf(ExecutorJvms.MASTER)
            .set("spark.serializer", "org.apache.spark.serializer.KryoSerializer")
            .set("spark.speculation", "true")
            .set("spark.shuffle.io.retryWait", "100ms");
    try (ExecutorJvms cluster = new ExecutorJvms(conf, directory)) {
      // Spark speculates only on another host.
      cluster.launch(DOOMED, "localhost", "-Xmx1g", "--add-modules=jdk.incubator.vector");
      cluster.launch(SURVIVOR, "127.0.0.1", "-Xmx1g", "-XX:TieredStopAtLevel=1");
      cluster.awaitExecutors();

      File stalled = directory.resolve("stalled").toFile();
      ExampleGradient<double[]> stalling = trap(directory.toFile(), stalled);
      List<double[]> rows = rows(120);
      FiniteSum terms =
          new FiniteSum(120, (i, x, sum) -> stalling.addGradient(rows.get(i), x, sum));
      try (SparkSum finite = SparkSum.of(cluster.spark, terms, PARTITIONS)) {
        assertThat(train(adam(STEPS), finite, Squares.FEATURES)).isEqualTo(ofFiniteSum);
        assertThat(stalled).as("a task that only a speculative copy can finish").exists();
        assertThat(finite.backends()).containsOnlyKeys(DOOMED, SURVIVOR);
        assertThat(finite.backends().get(DOOMED)).startsWith("vector");
        assertThat(finite.backends().get(SURVIVOR)).startsWith("scalar");
      }

      File armed = directory.resolve("armed").toFile();
      File caught = directory.resolve("caught").toFile();
      try (SparkSum rdd = SparkSum.of(shuffled(cluster.spark), trap(armed, caught))) {
        Minimizer arming = adam(STEPS).withProgress((steps, x) -> steps != 3 || armed.mkdir());
        CompletableFuture<double[]> run =
            CompletableFuture.supplyAsync(() -> train(arming, rdd, DIMENSIONS));
        while (!caught.exists() && !run.isDone()) {
          Thread.sleep(20);
        }
        assertThat(run).isNotDone();
        cluster.kill(DOOMED);
        assertThat(run.get()).isEqualTo(ofRdd);
        assertThat(cluster.spark.sc().getExecutorIds().mkString()).isEqualTo(SURVIVOR);
      }
    }
  }
}
