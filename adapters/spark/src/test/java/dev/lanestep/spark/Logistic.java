package dev.lanestep.spark;

import dev.lanestep.Gradients;
import java.util.SplittableRandom;
import java.util.stream.DoubleStream;
import java.util.stream.IntStream;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.mllib.linalg.SparseVector;
import org.apache.spark.mllib.linalg.Vector;
import org.apache.spark.mllib.linalg.Vectors;
import scala.Tuple2;

/**
 * The benchmarks' logistic regression, in MLlib's types so that all contenders read the same
 * objects. Up to 1,000 features an example is dense, and neighbouring features are correlated.
 * Beyond that it has 50 draws of a feature whose frequency falls as 1 / rank, as that of words
 * does.
 */
final class Logistic {
  private static final int MOST_DENSE = 1000;
  private static final double CORRELATION = 0.9;
  private static final int DRAWS = 50;

  private Logistic() {}

  /** Weights, all non-zero, from which the labels are drawn. */
  static double[] truth(int features) {
    SplittableRandom random = new SplittableRandom(-1);
    double deviation = 3 / Math.sqrt(features <= MOST_DENSE ? features : DRAWS);
    return IntStream.range(0, features)
        .mapToDouble(i -> deviation * random.nextGaussian())
        .toArray();
  }

  static JavaRDD<Tuple2<Object, Vector>> examples(
      JavaSparkContext spark, int count, int features, int partitions) {
    return spark
        .parallelize(IntStream.range(0, partitions).boxed().toList(), partitions)
        .flatMap(
            partition -> {
              Vector truth = Vectors.dense(truth(features));
              return IntStream.iterate(partition, i -> i < count, i -> i + partitions)
                  .mapToObj(i -> example(new SplittableRandom(i), truth))
                  .iterator();
            });
  }

  static void addGradient(Tuple2<Object, Vector> example, double[] x, double[] sum) {
    addGradient(example, example._2().dot(Vectors.dense(x)), sum);
  }

  static double evaluate(Tuple2<Object, Vector> example, double[] x, double[] sum) {
    double product = example._2().dot(Vectors.dense(x));
    addGradient(example, product, sum);
    return loss(example, product);
  }

  private static void addGradient(Tuple2<Object, Vector> example, double product, double[] sum) {
    double error = sigmoid(product) - (Double) example._1();
    if (example._2() instanceof SparseVector sparse) {
      for (int i = 0; i < sparse.indices().length; i++) {
        sum[sparse.indices()[i]] += error * sparse.values()[i];
      }
    } else {
      Gradients.addScaled(sum, example._2().toArray(), error);
    }
  }

  static double loss(Tuple2<Object, Vector> example, Vector weights) {
    return loss(example, example._2().dot(weights));
  }

  private static double loss(Tuple2<Object, Vector> example, double product) {
    double margin = product * (2 * (Double) example._1() - 1);
    return Math.max(0, -margin) + Math.log1p(Math.exp(-Math.abs(margin)));
  }

  static Tuple2<Object, Vector> example(SplittableRandom random, Vector truth) {
    int size = truth.size();
    Vector features;
    if (size <= MOST_DENSE) {
      double fresh = Math.sqrt(1 - CORRELATION * CORRELATION);
      features =
          Vectors.dense(
              DoubleStream.iterate(
                      random.nextGaussian(), v -> CORRELATION * v + fresh * random.nextGaussian())
                  .limit(size)
                  .toArray());
    } else {
      int[] indices =
          IntStream.range(0, DRAWS)
              .map(i -> (int) Math.pow(size + 1, random.nextDouble()) - 1)
              .distinct()
              .sorted()
              .toArray();
      features = Vectors.sparse(size, indices, IntStream.of(indices).mapToDouble(i -> 1).toArray());
    }
    return new Tuple2<>(random.nextDouble() < sigmoid(features.dot(truth)) ? 1.0 : 0.0, features);
  }

  private static double sigmoid(double margin) {
    return 1 / (1 + Math.exp(-margin));
  }
}
