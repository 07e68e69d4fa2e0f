package dev.lanestep.bench.timing;

import dev.lanestep.Muon;
import dev.lanestep.Optimizer;
import dev.lanestep.Parameter;
import dev.lanestep.bench.contender.TorchMuon;
import dev.lanestep.bench.scenario.Algorithm;
import dev.lanestep.bench.scenario.Data;
import java.util.concurrent.TimeUnit;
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
import org.openjdk.jmh.infra.BenchmarkParams;

/** Muon's step on one matrix, beside PyTorch's with its iteration in float32 and in bfloat16. */
@State(Scope.Thread)
@BenchmarkMode(Mode.AverageTime)
@OutputTimeUnit(TimeUnit.MILLISECONDS)
@Fork(value = 1, jvmArgsAppend = "--add-modules=jdk.incubator.vector")
@Warmup(iterations = 3, time = 1)
@Measurement(iterations = 3, time = 1)
@SuppressWarnings("NullAway.Init") // JMH sets the parameters and calls the set-up.
public class MuonBenchmark {
  @Param({"128x512", "768x768", "768x3072", "3072x768", "100x333", "10x784", "8x8"})
  public String shape;

  @Param({"1", "2"})
  public int threads;

  private Optimizer optimizer;
  private TorchMuon float32;
  private TorchMuon bfloat16;

  /** Also checks that the first step is the same. */
  @Setup
  public void build() {
    int rows = Integer.parseInt(shape.substring(0, shape.indexOf('x')));
    int columns = Integer.parseInt(shape.substring(shape.indexOf('x') + 1));
    float[] weights = Data.weights(rows * columns);
    optimizer =
        Optimizer.builder(Muon.defaults())
            .learningRate(Algorithm.RATE)
            .threads(threads)
            .add(
                Parameter.of("w", weights, Data.gradients(weights.length)).withShape(rows, columns))
            .build();
    float32 = new TorchMuon(rows, columns, threads, false);
    bfloat16 = new TorchMuon(rows, columns, threads, true);
    lanestep();
    pytorchFloat32();
    for (int i = 0; i < weights.length; i += weights.length / 16 + 1) {
      if (!(Math.abs(weights[i] - float32.weight(i)) < 1e-4 * Algorithm.RATE)) {
        throw new IllegalStateException(shape + ": PyTorch moves weight " + i + " elsewhere");
      }
    }
  }

  @Setup(Level.Iteration)
  public void giveThreads(BenchmarkParams run) {
    (run.getBenchmark().endsWith("Float32") ? float32 : bfloat16).takeThreads();
  }

  /** Last first, as PyTorch's scopes nest. */
  @TearDown
  public void close() {
    bfloat16.close();
    float32.close();
  }

  @Benchmark
  public void lanestep() {
    optimizer.step();
  }

  @Benchmark
  public void pytorchFloat32() {
    float32.step();
  }

  @Benchmark
  public void pytorchBfloat16() {
    bfloat16.step();
  }
}
