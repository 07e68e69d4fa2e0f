package dev.lanestep.spark;

import static dev.lanestep.spark.LocalSpark.spark;

import dev.lanestep.Adam;
import dev.lanestep.Gradients;
import dev.lanestep.Schedule;
import dev.lanestep.Sgd;
import dev.lanestep.minimize.FiniteSum;
import dev.lanestep.minimize.Minimizer;
import dev.lanestep.minimize.Result;
import dev.lanestep.minimize.Sampling;
import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;
import java.util.stream.IntStream;
import org.apache.spark.api.java.JavaRDD;

/** The tests' least-squares problem. A row is its features, then its target. */
final class Squares {
  static final int FEATURES = 5;
  static final Sampling BATCHES = Sampling.shuffled(16, 7);

  private Squares() {}

  static List<double[]> rows(int count) {
    SplittableRandom random = new SplittableRandom(1);
    return new ArrayList<>(
        IntStream.range(0, count)
            .mapToObj(i -> random.doubles(FEATURES + 1, -1, 1).toArray())
            .toList());
  }

  static void addGradient(double[] row, double[] x, double[] sum) {
    evaluate(row, x, sum);
  }

  static double evaluate(double[] row, double[] x, double[] sum) {
    double error = -row[FEATURES];
    for (int i = 0; i < FEATURES; i++) {
      error += row[i] * x[i];
    }
    Gradients.addScaled(sum, 0, row, 0, FEATURES, 2 * error);
    return error * error;
  }

  static FiniteSum finiteSum(List<double[]> rows) {
    return FiniteSum.withValues(rows.size(), (i, x, sum) -> evaluate(rows.get(i), x, sum));
  }

  /** The rows, in partitions that end at the given indices. */
  static JavaRDD<double[]> cutAt(List<double[]> rows, int... ends) {
    List<List<double[]>> parts = new ArrayList<>();
    for (int p = 0; p < ends.length; p++) {
      parts.add(new ArrayList<>(rows.subList(p == 0 ? 0 : ends[p - 1], ends[p])));
    }
    return spark().parallelize(parts, ends.length).flatMap(List::iterator);
  }

  static SparkSum sum(List<double[]> rows, int partitions) {
    return SparkSum.of(spark().parallelize(rows, partitions), Squares::addGradient);
  }

  static Minimizer adam(long steps) {
    return Minimizer.of(Adam.defaults(), Schedule.inverseTime(0.1))
        .withTolerance(0)
        .withMaxSteps(steps);
  }

  /** At rate 1 from the origin, so that one step gives the negated gradient. */
  static Minimizer sgd(long steps) {
    return Minimizer.of(Sgd.defaults(), 1).withTolerance(0).withMaxSteps(steps);
  }

  static double[] origin() {
    return new double[FEATURES];
  }

  /** Runs on mini-batches, from the origin. */
  static Result train(SparkMinimizer minimizer, SparkSum sum) {
    return minimizer.minimize(sum, BATCHES, origin());
  }

  static double[] trained(Minimizer minimizer, SparkSum sum) {
    return train(SparkMinimizer.of(minimizer), sum).point();
  }
}
