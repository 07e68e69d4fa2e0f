package dev.lanestep.spark;

import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.mllib.linalg.Vector;
import org.apache.spark.mllib.linalg.Vectors;
import org.apache.spark.mllib.optimization.GradientDescent;
import org.apache.spark.mllib.optimization.LogisticGradient;
import org.apache.spark.mllib.optimization.Updater;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.annotations.TearDown;
import scala.Tuple2;

/** The cached examples on which Lanestep and MLlib are compared, on all of this JVM's cores. */
@State(Scope.Benchmark)
public class Problem {
  static final int EXAMPLES = 100_000;
  static final int DENSE = 1000;

  /** Few enough that MLlib's treeAggregate needs no shuffle. */
  private static final int PARTITIONS = 4;

  @Param({"1000", "1000000"})
  public int features;

  JavaRDD<Tuple2<Object, Vector>> examples;
  private JavaSparkContext spark;

  @Setup
  public void start() {
    spark = new JavaSparkContext(LocalSpark.conf("local[*]"));
    examples = Logistic.examples(spark, EXAMPLES, features, PARTITIONS).cache();
    examples.count();
  }

  @TearDown
  public void stop() {
    spark.stop();
  }

  /** A small dense problem, to warm up on. */
  JavaRDD<Tuple2<Object, Vector>> few() {
    return Logistic.examples(spark, 2 * DENSE, DENSE, PARTITIONS).cache();
  }

  double loss(double[] weights) {
    Vector dense = Vectors.dense(weights);
    return examples.mapToDouble(e -> Logistic.loss(e, dense)).sum() / EXAMPLES;
  }

  /** The loss of the weights that made the labels. */
  double target() {
    return loss(Logistic.truth(features));
  }

  /** MLlib's mini-batch gradient descent, without a penalty or a test of convergence. */
  double[] descend(Updater updater, double rate, int steps, int batch, double[] start) {
    double fraction = (double) batch / EXAMPLES;
    return GradientDescent.runMiniBatchSGD(
            examples.rdd(),
            new LogisticGradient(),
            updater,
            rate,
            steps,
            0,
            fraction,
            Vectors.dense(start),
            0)
        ._1()
        .toArray();
  }
}
