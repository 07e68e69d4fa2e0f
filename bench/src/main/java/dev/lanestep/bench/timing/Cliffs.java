package dev.lanestep.bench.timing;

import com.sun.management.ThreadMXBean;
import dev.lanestep.AdamW;
import dev.lanestep.Optimizer;
import dev.lanestep.Parameter;
import dev.lanestep.Rule;
import dev.lanestep.bench.contender.Contender;
import dev.lanestep.bench.contender.Entrant;
import dev.lanestep.bench.jvm.Json;
import dev.lanestep.bench.jvm.Jvm;
import dev.lanestep.bench.jvm.Machine;
import dev.lanestep.bench.scenario.Algorithm;
import dev.lanestep.bench.scenario.Data;
import dev.lanestep.bench.scenario.Scenario;
import dev.lanestep.bench.scenario.Work;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** What a steady state cannot show: AdamW in a new JVM, and just after something has changed. */
public record Cliffs(int weights) {
  private static final int FIRST_STEPS = 100;

  /** On a million weights, long enough to include the change to a vector kernel. */
  private static final int STEPS_AFTER_CHANGE = 600;

  /** One quantity beside its yardstick's. */
  public record Reading(
      String event, Scenario scenario, String yardstick, String unit, double ours, double theirs) {}

  public record Result(Machine machine, List<Reading> readings) {}

  private record Spell(double meanNanos, double slowestNanos, double bytes) {}

  public Result runIn(Jvm jvm) throws IOException, InterruptedException {
    return jvm.run(this, Result.class);
  }

  /** The new JVM's side of {@link #runIn}. */
  public static void main(String[] args) throws IOException, InterruptedException {
    Path file = Path.of(args[0]);
    Cliffs cliffs = Json.read(file, Cliffs.class);
    List<Reading> readings = new ArrayList<>(List.of(cliffs.firstSteps()));
    readings.addAll(cliffs.anotherOptimizer());
    readings.addAll(cliffs.secondMicroBatch());
    Json.write(file, new Result(Machine.current(), readings));
  }

  /** The loop goes first, since Lanestep leaves the compilers busy. */
  private Reading firstSteps() {
    Scenario scenario = scenario(Work.BARE);
    try (Contender loop = Entrant.LOOP.create(scenario)) {
      double theirs = watch(FIRST_STEPS, loop::step).meanNanos;
      try (Contender lanestep = Entrant.LANESTEP.create(scenario)) {
        double ours = watch(FIRST_STEPS, lanestep::step).meanNanos;
        return new Reading("first 100 steps", scenario, Entrant.LOOP.id(), "ns", ours, theirs);
      }
    }
  }

  private List<Reading> anotherOptimizer() throws InterruptedException {
    Optimizer optimizer = optimizer(AdamW.defaults());
    Jit.warmUp(FIRST_STEPS, optimizer::step);
    optimizer(AdamW.defaults().withBetas(0, 0.999).withWeightDecay(0)).step();
    return afterChange("after another optimizer is built", optimizer::step);
  }

  private List<Reading> secondMicroBatch() throws InterruptedException {
    Optimizer optimizer = optimizer(AdamW.defaults());
    Runnable step =
        () -> {
          optimizer.accumulate(1);
          optimizer.step();
        };
    Jit.warmUp(FIRST_STEPS, step);
    return afterChange(
        "after a late second micro-batch",
        () -> {
          optimizer.accumulate(1);
          step.run();
        });
  }

  /** The next steps, beside the same steps once all has settled. */
  private List<Reading> afterChange(String event, Runnable step) throws InterruptedException {
    Spell early = watch(STEPS_AFTER_CHANGE, step);
    Jit.warmUp(1, step);
    Spell late = watch(STEPS_AFTER_CHANGE, step);
    Scenario scenario = scenario(Work.CHECKED);
    return List.of(
        new Reading(event, scenario, "settled", "ns", early.meanNanos, late.meanNanos),
        new Reading(
            event, scenario, "settled", "ns, slowest step", early.slowestNanos, late.slowestNanos),
        new Reading(event, scenario, "settled", "bytes of garbage", early.bytes, late.bytes));
  }

  private static Spell watch(int steps, Runnable step) {
    ThreadMXBean threads = (ThreadMXBean) ManagementFactory.getThreadMXBean();
    long allocated = threads.getCurrentThreadAllocatedBytes();
    double total = 0;
    double slowest = 0;
    for (int i = 0; i < steps; i++) {
      long start = System.nanoTime();
      step.run();
      double nanos = (double) (System.nanoTime() - start);
      total += nanos;
      slowest = Math.max(slowest, nanos);
    }
    double bytes = (double) (threads.getCurrentThreadAllocatedBytes() - allocated);
    return new Spell(total / steps, slowest, bytes / steps);
  }

  private Scenario scenario(Work work) {
    return new Scenario(work, Algorithm.ADAMW, Integer.toString(weights), 1);
  }

  private Optimizer optimizer(Rule rule) {
    return Optimizer.builder(rule)
        .learningRate(Algorithm.RATE)
        .threads(1)
        .add(Parameter.of("p", Data.weights(weights), Data.gradients(weights)))
        .build();
  }
}
