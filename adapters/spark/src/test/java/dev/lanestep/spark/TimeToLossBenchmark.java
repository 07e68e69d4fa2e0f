package dev.lanestep.spark;

import dev.lanestep.AdaGrad;
import dev.lanestep.Rule;
import dev.lanestep.Sgd;
import dev.lanestep.minimize.Minimizer;
import dev.lanestep.minimize.Sampling;
import java.util.concurrent.TimeUnit;
import org.apache.spark.mllib.linalg.Vectors;
import org.apache.spark.mllib.optimization.LBFGS;
import org.apache.spark.mllib.optimization.LogisticGradient;
import org.apache.spark.mllib.optimization.SimpleUpdater;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.BenchmarkMode;
import org.openjdk.jmh.annotations.Fork;
import org.openjdk.jmh.annotations.Level;
import org.openjdk.jmh.annotations.Measurement;
import org.openjdk.jmh.annotations.Mode;
import org.openjdk.jmh.annotations.OutputTimeUnit;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.annotations.TearDown;
import org.openjdk.jmh.annotations.Warmup;

/**
 * From cached examples and zero weights to the training loss of the weights that made the labels.
 * Each contender has the rate and the number of steps that a coarse search found best for it, and
 * each result is printed beside the target. Lanestep's time includes making its own cache.
 */
@State(Scope.Benchmark)
@BenchmarkMode(Mode.SingleShotTime)
@OutputTimeUnit(TimeUnit.SECONDS)
@Fork(
    value = 1,
    jvmArgsAppend = {"-Xms4g", "-Xmx4g"})
@Warmup(iterations = 1)
@Measurement(iterations = 2)
public class TimeToLossBenchmark {
  private static final int BATCH = 10_000;

  private double[] weights;

  @Benchmark
  public void lanestep(Problem problem) {
    boolean dense = problem.features == 1000;
    Rule rule = dense ? Sgd.defaults().withMomentum(0.9).withNesterov(true) : AdaGrad.defaults();
    Minimizer minimizer = Minimizer.of(rule, 0.3).withTolerance(0).withMaxSteps(dense ? 56 : 8);
    try (SparkSum sum = SparkSum.of(problem.examples, Logistic::addGradient)) {
      weights =
          SparkMinimizer.of(minimizer)
              .minimize(sum, Sampling.shuffled(BATCH, 1), new double[problem.features])
              .point();
    }
  }

  /** On a million features it would take many hundreds of steps, so it is stopped at 50. */
  @Benchmark
  public void mllibDescent(Problem problem) {
    boolean dense = problem.features == 1000;
    weights =
        problem.descend(
            new SimpleUpdater(),
            dense ? 6 : 10,
            dense ? 136 : 50,
            BATCH,
            new double[problem.features]);
  }

  @Benchmark
  public void mllibLbfgs(Problem problem) {
    int iterations = problem.features == 1000 ? 20 : 18;
    weights =
        LBFGS
            .runLBFGS(
                problem.examples.rdd(),
                new LogisticGradient(),
                new SimpleUpdater(),
                10,
                0,
                iterations,
                0,
                Vectors.zeros(problem.features))
            ._1()
            .toArray();
  }

  @TearDown(Level.Iteration)
  public void report(Problem problem) {
    double target = problem.loss(Logistic.truth(problem.features));
    System.out.printf("loss %.4f, target %.4f: ", problem.loss(weights), target);
  }
}
