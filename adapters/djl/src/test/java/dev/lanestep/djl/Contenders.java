package dev.lanestep.djl;

import ai.djl.ndarray.NDArray;
import ai.djl.training.optimizer.Optimizer;
import ai.djl.training.tracker.Tracker;
import java.util.concurrent.TimeUnit;
import org.openjdk.jmh.annotations.BenchmarkMode;
import org.openjdk.jmh.annotations.Fork;
import org.openjdk.jmh.annotations.Measurement;
import org.openjdk.jmh.annotations.Mode;
import org.openjdk.jmh.annotations.OutputTimeUnit;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.annotations.Warmup;

/** The optimizers that the benchmarks compare, each in a JVM of its own. */
@State(Scope.Benchmark)
@BenchmarkMode(Mode.AverageTime)
@OutputTimeUnit(TimeUnit.MICROSECONDS)
@Fork(1)
@Warmup(iterations = 1, time = 5)
@Measurement(iterations = 4, time = 400, timeUnit = TimeUnit.MILLISECONDS)
public abstract class Contenders {
  /** Or "none", which updates nothing and so times what DJL does around any optimizer. */
  @Param({"djl", "lanestep"})
  public String optimizer = "";

  /** Or "adamw", "momentum" or "sgd". */
  @Param("adam")
  public String rule = "";

  /** The engine's threads for one operation, which are also Lanestep's. */
  @Param({"1", "2"})
  public String threads = "";

  /** Must be called before the engine starts. */
  final Optimizer contender() {
    System.setProperty("ai.djl.pytorch.num_threads", threads);
    return switch (optimizer) {
      case "djl" -> original();
      case "lanestep" -> LanestepOptimizer.of(original());
      case "none" ->
          new Optimizer(Optimizer.sgd()) {
            @Override
            public void update(String id, NDArray weight, NDArray grad) {
              Torch.clearGradient(weight);
            }
          };
      default -> throw new IllegalArgumentException("No optimizer " + optimizer);
    };
  }

  private Optimizer original() {
    Tracker rate = Tracker.fixed(1e-4f);
    return switch (rule) {
      case "adam" -> Optimizer.adam().optLearningRateTracker(rate).build();
      case "adamw" -> Optimizer.adamW().optLearningRateTracker(rate).build();
      case "momentum" -> Optimizer.sgd().setLearningRateTracker(rate).optMomentum(0.9f).build();
      case "sgd" -> Optimizer.sgd().setLearningRateTracker(rate).build();
      default -> throw new IllegalArgumentException("No rule " + rule);
    };
  }
}
