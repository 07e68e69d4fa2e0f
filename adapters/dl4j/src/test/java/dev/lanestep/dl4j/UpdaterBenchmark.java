package dev.lanestep.dl4j;

import java.util.concurrent.TimeUnit;
import org.nd4j.linalg.api.buffer.DataType;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.factory.Nd4j;
import org.nd4j.linalg.learning.GradientUpdater;
import org.nd4j.linalg.learning.config.IUpdater;
import org.openjdk.jmh.annotations.*;

/** One call of {@link GradientUpdater#applyUpdater}, which is all that the adapter replaces. */
@State(Scope.Thread)
@BenchmarkMode(Mode.AverageTime)
@OutputTimeUnit(TimeUnit.MICROSECONDS)
@Fork(1)
@Warmup(iterations = 4, time = 1)
@Measurement(iterations = 5, time = 1)
public class UpdaterBenchmark {
  @Param public Kind rule;

  // At a power of two DL4J's Adam is up to 2.7 times slower, which would flatter Lanestep.
  @Param({"16411", "1000003", "16000057"})
  public int size;

  @Param({"1", "2"})
  public int threads;

  @Param public Contender who;

  private int usualThreads;
  private INDArray state;
  private GradientUpdater<?> updater;
  private Refill refill;
  private int iteration;

  @Setup
  public void allocate() {
    usualThreads = Nd4j.getEnvironment().maxMasterThreads();
    Nd4j.getEnvironment().setMaxMasterThreads(threads);
    Nd4j.getRandom().setSeed(1);
    IUpdater settings = who.updater(rule);
    state = Nd4j.create(DataType.FLOAT, settings.stateSize(size));
    updater = settings.instantiate(state, true);
    refill = new Refill(Nd4j.rand(DataType.FLOAT, size).subi(0.5));
  }

  @Setup(Level.Invocation)
  public void refill() {
    refill.run();
  }

  @Benchmark
  public void applyUpdater() {
    updater.applyUpdater(refill.gradient(), iteration++, 0);
  }

  @TearDown
  public void release() {
    Nd4j.getEnvironment().setMaxMasterThreads(usualThreads);
    state.close();
    refill.gradient().close();
    refill.saved().close();
  }
}
