package dev.lanestep.spark;

import dev.lanestep.minimize.Lbfgs;
import dev.lanestep.minimize.Result;
import java.util.concurrent.TimeUnit;
import org.apache.spark.api.java.JavaRDD;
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
  private static final int MOST_STEPS = 22;
  private static final int WARM_UP_RUNS = 8;

  @State(Scope.Benchmark)
  public static class Ours {
    int steps;

    @Setup
    public void count(Problem problem) {
      try (SparkSum few = SparkSum.withValues(problem.few(), Logistic::evaluate)) {
        warmUp(() -> SparkLbfgs.of(lbfgs(MOST_STEPS)).minimize(few, new double[Problem.DENSE]));
      }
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
      JavaRDD<Tuple2<Object, Vector>> few = problem.few();
      warmUp(() -> runMllib(few, Problem.DENSE, MOST_STEPS));
      double target = problem.target();
      // The first is the start's.
      double[] losses = runMllib(problem.examples, problem.features, MOST_STEPS)._2();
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
    return runMllib(problem.examples, problem.features, theirs.steps)._1();
  }

  /** The JIT needs hundreds of jobs to compile Spark's scheduler. */
  private static void warmUp(Runnable smallRun) {
    for (int run = 0; run < WARM_UP_RUNS; run++) {
      smallRun.run();
    }
  }

  private static Lbfgs lbfgs(int steps) {
    return Lbfgs.defaults().withHistory(HISTORY).withMaxSteps(steps);
  }

  private static Tuple2<Vector, double[]> runMllib(
      JavaRDD<Tuple2<Object, Vector>> examples, int features, int steps) {
    return LBFGS.runLBFGS(
        examples.rdd(),
        new LogisticGradient(),
        new SimpleUpdater(),
        HISTORY,
        /* convergenceTol= */ 0,
        steps,
        /* regParam= */ 0,
        Vectors.zeros(features));
  }

  private static void report(int steps, double loss, double target) {
    if (!(loss <= target)) {
      throw new IllegalStateException("the loss " + loss + " is short of the target " + target);
    }
    System.out.printf("%d steps to loss %.4f, target %.4f: ", steps, loss, target);
  }
}
