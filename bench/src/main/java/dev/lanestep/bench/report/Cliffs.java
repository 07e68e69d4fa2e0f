package dev.lanestep.bench.report;

import com.sun.management.ThreadMXBean;
import dev.lanestep.Optimizer;
import dev.lanestep.Parameter;
import dev.lanestep.StatePrecision;
import dev.lanestep.bench.contender.Entrant;
import dev.lanestep.bench.scenario.Algorithm;
import dev.lanestep.bench.scenario.Data;
import dev.lanestep.bench.scenario.Scenario;
import dev.lanestep.bench.scenario.Work;
import dev.lanestep.bench.timing.ColdStartBenchmark;
import dev.lanestep.bench.timing.Contest;
import dev.lanestep.bench.timing.Row;
import java.lang.management.ManagementFactory;
import java.util.List;
import java.util.Locale;
import org.openjdk.jmh.runner.RunnerException;

/** What a table of steady states cannot show: a new JVM, a crowded JVM, and memory. */
public final class Cliffs {
  private static final ThreadMXBean THREADS = (ThreadMXBean) ManagementFactory.getThreadMXBean();
  private static final int GARBAGE_STEPS = 20;

  private Cliffs() {}

  public static void print() throws RunnerException {
    System.out.println("\n| first 100 steps | lanestep ms | loop ms |\n|---|---|---|");
    for (Algorithm algorithm : List.of(Algorithm.SGD, Algorithm.ADAMW)) {
      print(
          "| %s | %.0f | %.0f |",
          algorithm, coldMillis(algorithm, Entrant.LANESTEP), coldMillis(algorithm, Entrant.LOOP));
    }
    printCrowding();
    System.out.println(
        "\n| memory | weights | state, bytes/weight | accumulator, bytes/weight | garbage, bytes/step |\n|---|---|---|---|---|");
    for (int length : new int[] {100_000, 10_000_000}) {
      printMemory(Algorithm.SGD, StatePrecision.FULL, length);
      printMemory(Algorithm.ADAMW, StatePrecision.FULL, length);
      printMemory(Algorithm.ADAMW, StatePrecision.BFLOAT16, length);
    }
  }

  private static double coldMillis(Algorithm algorithm, Entrant entrant) throws RunnerException {
    var options =
        Contest.options(ColdStartBenchmark.class, "step")
            .param("algorithm", algorithm.name())
            .param("entrant", entrant.name());
    return Row.median(Contest.scores(options)) / 1e6;
  }

  private static void printCrowding() throws RunnerException {
    Contest contest = new Contest(7, 25);
    List<Entrant> entrants = List.of(Entrant.LANESTEP, Entrant.BFLOAT16, Entrant.LOOP);
    for (Algorithm algorithm : Algorithm.values()) {
      contest.run(new Scenario(Work.DOUBLE, algorithm, "30011", 1), List.of(Entrant.CHECKED));
      contest.run(new Scenario(Work.BARE, algorithm, "30011", 1), entrants);
    }
    Scenario scenario = new Scenario(Work.BARE, Algorithm.ADAMW, "30011", 1);
    List<Entrant> lanestep = List.of(Entrant.LANESTEP);
    double crowded = contest.run(scenario, lanestep).time(Entrant.LANESTEP);
    double alone = contest.run(scenario, lanestep, 1).time(Entrant.LANESTEP);
    print(
        "%nWith all rules in use, %s takes %.2fx its time in a JVM of its own.",
        scenario.id(), crowded / alone);
  }

  private static void printMemory(Algorithm algorithm, StatePrecision precision, int length) {
    Optimizer.Builder builder =
        Optimizer.builder(algorithm.rule())
            .learningRate(Algorithm.RATE)
            .statePrecision(precision)
            .threads(1)
            .add(Parameter.of("p", Data.weights(length), Data.gradients(length)));
    Optimizer optimizer = builder.build();
    double state = allocated(builder::build) / length;
    optimizer.step();
    double garbage = 0;
    for (int i = 0; i < GARBAGE_STEPS; i++) {
      garbage += allocated(optimizer::step) / GARBAGE_STEPS;
    }
    double accumulator = allocated(() -> optimizer.accumulate(1)) / length;
    print(
        "| %s, %s | %d | %.2f | %.2f | %.0f |",
        algorithm, precision, length, state, accumulator, garbage);
  }

  private static double allocated(Runnable action) {
    long before = THREADS.getCurrentThreadAllocatedBytes();
    action.run();
    return (double) (THREADS.getCurrentThreadAllocatedBytes() - before);
  }

  @SuppressWarnings("AnnotateFormatMethod") // The annotation would be a dependency.
  private static void print(String format, Object... values) {
    System.out.println(String.format(Locale.ROOT, format, values));
  }
}
