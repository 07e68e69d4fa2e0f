package dev.lanestep.bench.timing;

import dev.lanestep.Adam;
import dev.lanestep.Gradients;
import dev.lanestep.Optimizer;
import dev.lanestep.Parameter;
import dev.lanestep.minimize.Minimizer;
import dev.lanestep.minimize.Objective;
import dev.lanestep.minimize.Result;
import java.util.Arrays;
import java.util.SplittableRandom;
import java.util.concurrent.TimeUnit;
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
import org.openjdk.jmh.infra.BenchmarkParams;
import org.openjdk.jmh.infra.Blackhole;

/**
 * The time of a minimizer's step, beside the gradient alone and a loop around an optimizer that has
 * no stopping test. A call is a whole run, so its allocations count.
 */
@State(Scope.Thread)
@BenchmarkMode(Mode.AverageTime)
@Fork(value = 1, jvmArgsAppend = "--add-modules=jdk.incubator.vector")
@Warmup(iterations = 3, time = 1)
@Measurement(iterations = 3, time = 1)
@SuppressWarnings("NullAway.Init") // JMH injects the parameter and calls the set-up method.
public abstract class MinimizerBenchmark {
  private static final double RATE = 1e-4;

  /** Rosenbrock's gradient is about as cheap as one can be; the logistic loss reads a data set. */
  @Param({"rosenbrock", "logistic"})
  public String function;

  private final int examples;
  private final double[] start;
  private Objective objective;
  private int steps;

  MinimizerBenchmark(int dimensions, int examples) {
    this.examples = examples;
    this.start = new SplittableRandom(0).doubles(dimensions, 0, 0.5).toArray();
  }

  /** Two dimensions; the data set has a thousand examples. */
  @OperationsPerInvocation(2000)
  @OutputTimeUnit(TimeUnit.NANOSECONDS)
  public static class Two extends MinimizerBenchmark {
    public Two() {
      super(2, 1000);
    }
  }

  /** A million dimensions; the data set has eight examples. */
  @OperationsPerInvocation(100)
  @Warmup(iterations = 2, time = 1)
  @OutputTimeUnit(TimeUnit.MILLISECONDS)
  public static class Million extends MinimizerBenchmark {
    public Million() {
      super(1_000_000, 8);
    }
  }

  @Setup
  public void prepare(BenchmarkParams run) {
    steps = run.getOpsPerInvocation();
    objective =
        switch (function) {
          case "rosenbrock" -> MinimizerBenchmark::rosenbrock;
          case "logistic" -> logistic();
          default -> throw new IllegalArgumentException("there is no function " + function);
        };
  }

  @Benchmark
  public void gradientAlone(Blackhole sink) {
    double[] gradient = new double[start.length];
    for (int step = 0; step < steps; step++) {
      objective.gradient(start, gradient);
      sink.consume(gradient);
    }
  }

  @Benchmark
  public double[] optimizerLoop() {
    double[] x = start.clone();
    double[] gradient = new double[x.length];
    Optimizer optimizer =
        Optimizer.builder(Adam.defaults())
            .learningRate(RATE)
            .add(Parameter.of("x", x, gradient))
            .zeroGradients(true)
            .build();
    for (int step = 0; step < steps; step++) {
      objective.gradient(x, gradient);
      optimizer.step();
    }
    return x;
  }

  @Benchmark
  public double[] minimizer() {
    Result result =
        Minimizer.of(Adam.defaults(), RATE).withMaxSteps(steps).minimize(objective, start);
    if (result.steps() != steps) {
      throw new IllegalStateException("the run ended early: " + result);
    }
    return result.point();
  }

  /** One valley for each pair of coordinates. */
  private static void rosenbrock(double[] x, double[] gradient) {
    for (int i = 0; i < x.length; i += 2) {
      double aboveFloor = x[i + 1] - x[i] * x[i];
      gradient[i] = -400 * x[i] * aboveFloor - 2 * (1 - x[i]);
      gradient[i + 1] = 200 * aboveFloor;
    }
  }

  /** Each row is an example's features times its label, which is 1 or -1. */
  private Objective logistic() {
    SplittableRandom random = new SplittableRandom(1);
    double range = 1 / Math.sqrt(start.length);
    double[][] rows = new double[examples][];
    Arrays.setAll(rows, i -> random.doubles(start.length, -range, range).toArray());
    return (x, gradient) -> {
      for (double[] row : rows) {
        double margin = 0;
        for (int i = 0; i < x.length; i++) {
          margin += row[i] * x[i];
        }
        Gradients.addScaled(gradient, row, -1 / (1 + Math.exp(margin)));
      }
    };
  }
}
