package dev.lanestep.spark;

import dev.lanestep.Sgd;
import dev.lanestep.minimize.Minimizer;
import dev.lanestep.minimize.Sampling;
import java.util.concurrent.TimeUnit;
import org.apache.spark.mllib.optimization.SimpleUpdater;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.BenchmarkMode;
import org.openjdk.jmh.annotations.Fork;
import org.openjdk.jmh.annotations.Measurement;
import org.openjdk.jmh.annotations.Mode;
import org.openjdk.jmh.annotations.OperationsPerInvocation;
import org.openjdk.jmh.annotations.OutputTimeUnit;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.annotations.Warmup;

/** A step of the same rule, SGD at a rate of c / sqrt(t), from the same dense point. */
@State(Scope.Benchmark)
@BenchmarkMode(Mode.AverageTime)
@OutputTimeUnit(TimeUnit.MILLISECONDS)
@OperationsPerInvocation(StepBenchmark.STEPS)
@Fork(
    value = 1,
    jvmArgsAppend = {"-Xms4g", "-Xmx4g"})
@Warmup(iterations = 1, time = 15)
@Measurement(iterations = 3, time = 2)
public class StepBenchmark {
  /** Enough that what a run does once, such as MLlib's count, hardly shows. */
  static final int STEPS = 25;

  private static final double RATE = 0.1;

  @Param({"1000", "100000"})
  public int batch;

  private double[] start;

  /** Made only for Lanestep's turn. */
  @State(Scope.Benchmark)
  public static class Cached {
    SparkSum sum;

    @Setup
    public void cache(Problem problem) {
      sum = SparkSum.of(problem.examples, Logistic::addGradient);
    }
  }

  @Setup
  public void choose(Problem problem) {
    start = Logistic.truth(problem.features);
  }

  @Benchmark
  public double[] lanestep(Cached cached) {
    Minimizer sgd =
        Minimizer.of(Sgd.defaults(), step -> RATE / Math.sqrt(step + 1.0))
            .withTolerance(0)
            .withMaxSteps(STEPS);
    return SparkMinimizer.of(sgd).minimize(cached.sum, Sampling.shuffled(batch, 1), start).point();
  }

  @Benchmark
  public double[] mllib(Problem problem) {
    return problem.descend(new SimpleUpdater(), RATE, STEPS, batch, start);
  }
}
