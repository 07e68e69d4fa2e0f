package dev.lanestep.djl;

import ai.djl.Model;
import ai.djl.ndarray.NDArray;
import ai.djl.ndarray.types.DataType;
import ai.djl.nn.Block;
import ai.djl.training.Trainer;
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
  private static final float RATE = 1e-4f;

  /** "none" updates nothing, and so times what DJL does around any optimizer. */
  @Param({"none", "djl", "drop-in", "trainer"})
  public String optimizer = "";

  /** Or "adamw", "momentum" or "sgd". */
  @Param("adam")
  public String rule = "";

  /** The engine's threads for one operation, which are also Lanestep's. */
  @Param({"1", "2"})
  public String threads = "";

  /** Must be called before the engine starts. */
  final Network network(Block block, int batchSize, int features) {
    System.setProperty("ai.djl.pytorch.num_threads", threads);
    return optimizer.equals("trainer")
        ? new Network(this::trainer, block, DataType.FLOAT32, batchSize, features)
        : new Network(contender(), block, DataType.FLOAT32, batchSize, features);
  }

  private Trainer trainer(Model model) {
    return LanestepTrainer.of(
        model,
        Network.config(),
        parameters ->
            dev.lanestep.Optimizer.builder(new Settings(original()).rule())
                .learningRate(RATE)
                .clipNorm(1)
                .threads(Integer.parseInt(threads))
                .add(parameters));
  }

  private Optimizer contender() {
    return switch (optimizer) {
      case "djl" -> original();
      case "drop-in" -> LanestepOptimizer.of(original());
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
    Tracker rate = Tracker.fixed(RATE);
    return switch (rule) {
      case "adam" -> Optimizer.adam().optLearningRateTracker(rate).build();
      case "adamw" -> Optimizer.adamW().optLearningRateTracker(rate).build();
      case "momentum" -> Optimizer.sgd().setLearningRateTracker(rate).optMomentum(0.9f).build();
      case "sgd" -> Optimizer.sgd().setLearningRateTracker(rate).build();
      default -> throw new IllegalArgumentException("No rule " + rule);
    };
  }
}
