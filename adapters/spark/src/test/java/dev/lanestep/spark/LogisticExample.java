package dev.lanestep.spark;

import dev.lanestep.Adam;
import dev.lanestep.Gradients;
import dev.lanestep.Schedule;
import dev.lanestep.minimize.Minimizer;
import dev.lanestep.minimize.Result;
import dev.lanestep.minimize.Sampling;
import java.io.Serializable;
import java.util.Locale;
import java.util.Random;
import java.util.stream.IntStream;
import org.apache.spark.SparkConf;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.api.java.JavaSparkContext;

/** Logistic regression on synthetic data, on this machine's cores or wherever it is submitted. */
public final class LogisticExample {
  private static final int FEATURES = 100;
  private static final int STEPS = 100;
  private static final double[] TRUTH = gaussians(new Random(0), FEATURES);

  private static final class Example implements Serializable {
    private static final long serialVersionUID = 1;

    final double[] features;
    final int label;

    Example(Random random) {
      features = gaussians(random, FEATURES);
      label = random.nextDouble() < probability(TRUTH) ? 1 : 0;
    }

    double probability(double[] weights) {
      double margin = 0;
      for (int i = 0; i < FEATURES; i++) {
        margin += weights[i] * features[i];
      }
      // Unlike Math.exp, it gives the same bits on every executor.
      return 1 / (1 + StrictMath.exp(-margin));
    }

    void addGradient(double[] weights, double[] sum) {
      Gradients.addScaled(sum, features, probability(weights) - label);
    }
  }

  private LogisticExample() {}

  public static void main(String[] args) {
    SparkConf conf = new SparkConf().setAppName("Lanestep example");
    if (!conf.contains("spark.master")) {
      conf.setMaster("local[*]")
          .set("spark.driver.host", "127.0.0.1")
          .set("spark.ui.enabled", "false");
    }
    try (JavaSparkContext spark = new JavaSparkContext(conf);
        SparkSum loss = SparkSum.of(examples(spark, 1, 4), Example::addGradient)) {
      JavaRDD<Example> heldOut = examples(spark, 5, 1).cache();
      Minimizer adam =
          Minimizer.of(Adam.defaults(), Schedule.cosine(0.1, 0, STEPS))
              .withTolerance(0)
              .withMaxSteps(STEPS)
              .withProgress(
                  (steps, weights) -> {
                    if (steps == 1 || steps % 25 == 0) {
                      report("step " + steps, heldOut, weights);
                    }
                    return true;
                  });
      Result result =
          SparkMinimizer.of(adam)
              .withClipNorm(1)
              .minimize(loss, Sampling.shuffled(1000, 42), new double[FEATURES]);
      report("true weights", heldOut, TRUTH);
      System.out.println(result + ", on " + loss.size() + " examples");
      loss.backends().forEach((id, name) -> System.out.println("executor " + id + ": " + name));
    }
  }

  /** Each partition makes 10,000 examples from a seed of its own. */
  private static JavaRDD<Example> examples(JavaSparkContext spark, int firstSeed, int partitions) {
    return spark
        .parallelize(IntStream.range(0, partitions).boxed().toList(), partitions)
        .map(partition -> new Random(firstSeed + partition))
        .flatMap(
            random -> IntStream.range(0, 10_000).mapToObj(i -> new Example(random)).iterator());
  }

  private static void report(String what, JavaRDD<Example> examples, double[] weights) {
    double accuracy =
        examples.mapToDouble(e -> Math.round(e.probability(weights)) == e.label ? 100 : 0).mean();
    System.out.printf(Locale.ROOT, "%-12s  held-out accuracy %.1f%%%n", what, accuracy);
  }

  private static double[] gaussians(Random random, int count) {
    return IntStream.range(0, count).mapToDouble(i -> random.nextGaussian()).toArray();
  }
}
