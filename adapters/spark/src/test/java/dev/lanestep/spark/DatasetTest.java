package dev.lanestep.spark;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import dev.lanestep.minimize.Result;
import dev.lanestep.minimize.Sampling;
import java.nio.file.Path;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.util.LongAccumulator;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class DatasetTest {
  @Test
  void trainsOnRowsAndResumesOnTheSameQuery(@TempDir Path directory) {
    SparkSession session =
        SparkSession.builder().config(LocalSpark.spark().getConf()).getOrCreate();
    LongAccumulator calls = LocalSpark.spark().sc().longAccumulator();
    ExampleGradient<Row> line =
        (row, w, sum) -> {
          double x = row.<Double>getAs("x");
          double error = w[0] * x + w[1] - row.<Double>getAs("y");
          sum[0] += error * x;
          sum[1] += error;
          calls.add(1);
        };
    Result result = null;
    for (int steps : new int[] {10, 20}) {
      Dataset<Row> points =
          session.range(0, 100, 1, 2).selectExpr("sin(id) as x", "3 * sin(id) - 2 as y");
      try (SparkSum sum = SparkSum.of(points.javaRDD(), line)) {
        result =
            SparkMinimizer.of(Squares.sgd(steps))
                .withCheckpoints(directory.resolve("run"), 100)
                .minimize(sum, Sampling.shuffled(50, 1), new double[2]);
      }
    }
    assertThat(result.point()).containsExactly(new double[] {3, -2}, within(1e-4));
    assertThat(calls.sum()).as("accumulators work as in any Spark function").isEqualTo(20 * 50);
  }
}
