package dev.lanestep.bench.timing;

import dev.lanestep.bench.contender.Contender;
import dev.lanestep.bench.contender.Entrant;
import dev.lanestep.bench.scenario.Algorithm;
import dev.lanestep.bench.scenario.Scenario;
import dev.lanestep.bench.scenario.Work;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.BenchmarkMode;
import org.openjdk.jmh.annotations.Fork;
import org.openjdk.jmh.annotations.Measurement;
import org.openjdk.jmh.annotations.Mode;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.annotations.Warmup;

/** The first 100 bare steps of a new JVM on a million weights, straight after building. */
@State(Scope.Thread)
@BenchmarkMode(Mode.SingleShotTime)
@Fork(5)
@Warmup(iterations = 0)
@Measurement(iterations = 1, batchSize = 100)
@SuppressWarnings("NullAway.Init") // JMH injects the parameters and calls the set-up method.
public class ColdStartBenchmark {
  @Param({"SGD", "ADAMW"})
  public String algorithm;

  @Param({"LANESTEP", "LOOP"})
  public String entrant;

  private Contender contender;

  @Setup
  public void build() {
    contender =
        Entrant.valueOf(entrant)
            .create(new Scenario(Work.BARE, Algorithm.valueOf(algorithm), "1000000", 1));
  }

  @Benchmark
  public void step() {
    contender.step();
  }
}
