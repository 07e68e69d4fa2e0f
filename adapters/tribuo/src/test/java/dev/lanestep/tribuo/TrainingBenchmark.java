package dev.lanestep.tribuo;

import dev.lanestep.tribuo.Data.Density;
import java.util.concurrent.TimeUnit;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.BenchmarkMode;
import org.openjdk.jmh.annotations.Fork;
import org.openjdk.jmh.annotations.Measurement;
import org.openjdk.jmh.annotations.Mode;
import org.openjdk.jmh.annotations.OutputTimeUnit;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.annotations.Warmup;
import org.tribuo.Dataset;
import org.tribuo.Model;
import org.tribuo.classification.Label;
import org.tribuo.classification.sgd.linear.LinearSGDTrainer;
import org.tribuo.classification.sgd.objectives.LogMulticlass;

/** Times all of {@code train} for a logistic regression. */
@BenchmarkMode(Mode.AverageTime)
@OutputTimeUnit(TimeUnit.MILLISECONDS)
@Warmup(iterations = 1, time = 800, timeUnit = TimeUnit.MILLISECONDS)
@Measurement(iterations = 3, time = 300, timeUnit = TimeUnit.MILLISECONDS)
@Fork(1)
@State(Scope.Thread)
public class TrainingBenchmark {
  private static final int EPOCHS = 5;

  /** A model and how it is trained. */
  public enum Task {
    WIDE(64, 1000, Density.DENSE, 64, 1),
    BATCHED(64, 1000, Density.DENSE, 64, 32),
    TINY(3, 4, Density.DENSE, 3000, 1),
    SPARSE(10, 10_000, Density.SPARSE, 400, 1);

    private static final int ACTIVE_FEATURES = 50;

    final int classes;
    final int features;
    final Density density;
    final int examples;
    final int batch;

    Task(int classes, int features, Density density, int examples, int batch) {
      this.classes = classes;
      this.features = features;
      this.density = density;
      this.examples = examples;
      this.batch = batch;
    }
  }

  @Param public Task model;

  private Dataset<Label> data;
  private LinearSGDTrainer trainer;

  @Setup
  public void prepare(Contender contender) {
    data =
        new Data(model.classes, model.features, model.density, Task.ACTIVE_FEATURES, 1)
            .labelled(model.examples);
    trainer =
        new LinearSGDTrainer(
            new LogMulticlass(), contender.optimiser(), EPOCHS, -1, model.batch, 1);
  }

  @Benchmark
  public Model<Label> train() {
    return trainer.train(data);
  }
}
