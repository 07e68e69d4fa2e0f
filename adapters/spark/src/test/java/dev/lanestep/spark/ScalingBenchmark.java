package dev.lanestep.spark;

import dev.lanestep.Adam;
import dev.lanestep.Gradients;
import dev.lanestep.Optimizer;
import dev.lanestep.Parameter;
import dev.lanestep.minimize.FiniteSum;
import dev.lanestep.minimize.Minimizer;
import dev.lanestep.minimize.Sampling;
import java.io.File;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.lang.management.MemoryType;
import java.lang.management.ThreadMXBean;
import java.util.Arrays;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.util.Utils;
import org.openjdk.jmh.annotations.AuxCounters;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.BenchmarkMode;
import org.openjdk.jmh.annotations.Fork;
import org.openjdk.jmh.annotations.Level;
import org.openjdk.jmh.annotations.Measurement;
import org.openjdk.jmh.annotations.Mode;
import org.openjdk.jmh.annotations.OutputTimeUnit;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.annotations.TearDown;
import org.openjdk.jmh.annotations.Warmup;

/**
 * Adam's step on two executor JVMs, so that this JVM's time and memory are the driver's alone. All
 * shapes share one cluster, and so are not forked, because three JVMs are slow to warm up. JMH adds
 * counters up over iterations, so there is one.
 */
@State(Scope.Benchmark)
@BenchmarkMode(Mode.AverageTime)
@OutputTimeUnit(TimeUnit.MILLISECONDS)
@Fork(0)
@Warmup(iterations = 1, time = 4)
@Measurement(iterations = 1, time = 5)
public class ScalingBenchmark {
  private static final Sampling BATCHES = Sampling.shuffled(10_000, 1);
  private static final double RATE = 1e-3;
  private static ExecutorJvms cluster;

  /** A bare shape has one term for each partition, with a dense gradient that costs one pass. */
  public enum Shape {
    BARE_SMALL_10(10, 1000, 10),
    BARE_SMALL_100(100, 1000, 100),
    BARE_SMALL_1000(1000, 1000, 1000),
    BARE_LARGE_10(10, 1_000_000, 10),
    BARE_LARGE_100(100, 1_000_000, 100),
    MORE_PARTITIONS(100_000, 100_000, 80),
    MORE_FEATURES(100_000, 1_000_000, 8),
    MORE_EXAMPLES(1_000_000, 100_000, 8),
    /** Last, so that what is left of the warm-up overstates the growth rather than hides it. */
    BASE(100_000, 100_000, 8);

    private final int examples;
    private final int features;
    private final int partitions;

    Shape(int examples, int features, int partitions) {
      this.examples = examples;
      this.features = features;
      this.partitions = partitions;
    }

    SparkSum sum(JavaSparkContext spark) {
      return examples == partitions
          ? SparkSum.of(
              spark, new FiniteSum(examples, (i, x, g) -> Gradients.addScaled(g, x, 1)), partitions)
          : SparkSum.of(
              Logistic.examples(spark, examples, features, partitions), Logistic::addGradient);
    }
  }

  @Param public Shape shape;

  private SparkSum sum;
  private double[] start;

  /** One long run, of which each call takes a step. */
  @State(Scope.Thread)
  @AuxCounters(AuxCounters.Type.EVENTS)
  public static class Run {
    private SparkStepper stepper;
    private long steps;
    private long stepsBefore;
    private long nanosBefore;

    @Setup
    public void start(ScalingBenchmark benchmark) {
      double[] x = benchmark.start.clone();
      double[] gradient = new double[x.length];
      Optimizer.Builder adam =
          Optimizer.builder(Adam.defaults())
              .learningRate(RATE)
              .zeroGradients(true)
              .add(Parameter.of("x", x, gradient));
      stepper =
          new SparkStepper(benchmark.sum, BATCHES, null, StepOptions.DEFAULTS, adam, x, gradient);
    }

    @Setup(Level.Iteration)
    public void mark() {
      stepsBefore = steps;
      nanosBefore = processorNanos();
    }

    /** For each step, in all Java threads: the compiler and the collector are left out. */
    public double driverCpuMillis() {
      return (processorNanos() - nanosBefore) / 1e6 / (steps - stepsBefore);
    }

    private static long processorNanos() {
      ThreadMXBean threads = ManagementFactory.getThreadMXBean();
      return Arrays.stream(threads.getAllThreadIds()).map(threads::getThreadCpuTime).sum();
    }
  }

  /** The most that a run was seen to add to the live heap. */
  @State(Scope.Thread)
  @AuxCounters(AuxCounters.Type.EVENTS)
  public static class Peak {
    public double liveMegabytes;
  }

  @Setup
  public void load() throws IOException, InterruptedException {
    if (cluster == null) {
      File directory = Utils.createTempDir(); // Spark deletes it at exit.
      cluster = new ExecutorJvms(LocalSpark.conf(ExecutorJvms.MASTER), directory.toPath());
      cluster.launch("1", "127.0.0.1", "-Xms2g", "-Xmx2g", "--add-modules=jdk.incubator.vector");
      cluster.launch("2", "127.0.0.1", "-Xms2g", "-Xmx2g", "--add-modules=jdk.incubator.vector");
      cluster.awaitExecutors();
      try (SparkSum small = Shape.BARE_SMALL_10.sum(cluster.spark)) {
        adam(400).minimize(small, BATCHES, Logistic.truth(1000));
      }
    }
    sum = shape.sum(cluster.spark);
    start = Logistic.truth(shape.features);
  }

  @TearDown
  public void free() {
    sum.close();
  }

  @Benchmark
  public boolean step(Run run) {
    return run.stepper.step(run.steps++, false);
  }

  /** Collects garbage again and again during a run, so its time means nothing. */
  @Benchmark
  @BenchmarkMode(Mode.SingleShotTime)
  @Warmup(iterations = 0)
  public void heap(Peak peak) throws InterruptedException {
    double before = liveMegabytes();
    CompletableFuture<?> run =
        CompletableFuture.runAsync(() -> adam(6).minimize(sum, BATCHES, start));
    while (!run.isDone()) {
      Thread.sleep(20);
      peak.liveMegabytes = Math.max(peak.liveMegabytes, liveMegabytes() - before);
    }
    run.join();
  }

  private static SparkMinimizer adam(int steps) {
    return SparkMinimizer.of(
        Minimizer.of(Adam.defaults(), RATE).withTolerance(0).withMaxSteps(steps));
  }

  private static double liveMegabytes() {
    System.gc();
    return ManagementFactory.getMemoryPoolMXBeans().stream()
            .filter(pool -> pool.getType() == MemoryType.HEAP)
            .mapToLong(pool -> pool.getCollectionUsage().getUsed())
            .sum()
        / 1e6;
  }
}
