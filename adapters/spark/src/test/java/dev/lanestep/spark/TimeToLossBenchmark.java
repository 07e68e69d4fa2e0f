package dev.lanestep.spark;

import dev.lanestep.minimize.Lbfgs;
import dev.lanestep.minimize.Result;
import java.util.concurrent.TimeUnit;
import org.apache.spark.mllib.linalg.Vector;
import org.apache.spark.mllib.linalg.Vectors;
import org.apache.spark.mllib.optimization.LBFGS;
import org.apache.spark.mllib.optimization.LogisticGradient;
import org.apache.spark.mllib.optimization.SimpleUpdater;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.BenchmarkMode;
import org.openjdk.jmh.annotations.Fork;
import org.openjdk.jmh.annotations.Measurement;
import org.openjdk.jmh.annotations.Mode;
import org.openjdk.jmh.annotations.OutputTimeUnit;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.annotations.Warmup;
import scala.Tuple2;

/**
 * L-BFGS with a history of 10, from cached examples and zero weights to the training loss of the
 * weights that made the labels. A first run finds how many steps each contender needs for that.
 */
@BenchmarkMode(Mode.SingleShotTime)
@OutputTimeUnit(TimeUnit.SECONDS)
@Fork(
    value = 1,
    jvmArgsAppend = {"-Xms4g", "-Xmx4g"})
@Warmup(iterations = 2)
@Measurement(iterations = 3)
public class TimeToLossBenchmark {
  private static final int HISTORY = 10;
  private static final int MOST_STEPS = 25;

  @State(Scope.Benchmark)
  public static class Ours {
    int steps;

    @Setup
    public void count(Problem problem) {
      double target = problem.target();
      try (SparkSum sum = SparkSum.withValues(problem.examples, Logistic::evaluate)) {
        Lbfgs watched = lbfgs(MOST_STEPS).withProgress((taken, x) -> problem.loss(x) > target);
        Result result = SparkLbfgs.of(watched).minimize(sum, new double[problem.features]);
        steps = (int) result.steps();
        report(steps, result.value(), target);
      }
    }
  }

  @State(Scope.Benchmark)
  public static class Theirs {
    int steps;

    @Setup
    public void count(Problem problem) {
      double target = problem.target();
      double[] losses = runMllib(problem, MOST_STEPS)._2(); // The first is the start's.
      while (steps + 1 < losses.length && losses[steps] > target) {
        steps++;
      }
      report(steps, losses[steps], target);
    }
  }

  /** Includes making the sum, which reads and hashes every example. */
  @Benchmark
  public Result lanestep(Problem problem, Ours ours) {
    try (SparkSum sum = SparkSum.withValues(problem.examples, Logistic::evaluate)) {
      return SparkLbfgs.of(lbfgs(ours.steps)).minimize(sum, new double[problem.features]);
    }
  }

  @Benchmark
  public Vector mllib(Problem problem, Theirs theirs) {
    return runMllib(problem, theirs.steps)._1();
  }

  private static Lbfgs lbfgs(int steps) {
    return Lbfgs.defaults().withHistory(HISTORY).withMaxSteps(steps);
  }

  private static Tuple2<Vector, double[]> runMllib(Problem problem, int steps) {
    return LBFGS.runLBFGS(
        problem.examples.rdd(),
        new LogisticGradient(),
        new SimpleUpdater(),
        HISTORY,
        /* convergenceTol= */ 0,
        steps,
        /* regParam= */ 0,
        Vectors.zeros(problem.features));
  }

  private static void report(int steps, double loss, double target) {
    if (!(loss <= target)) {
      throw new IllegalStateException("the loss " + loss + " is short of the target " + target);
    }
    System.out.printf("%d steps to loss %.4f, target %.4f: ", steps, loss, target);
  }
}
