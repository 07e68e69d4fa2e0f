package dev.lanestep.bench.gate;

import dev.lanestep.bench.contender.Entrant;
import dev.lanestep.bench.report.Json;
import dev.lanestep.bench.report.Machine;
import dev.lanestep.bench.scenario.Scenario;
import dev.lanestep.bench.timing.Contest;
import dev.lanestep.bench.timing.Row;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.openjdk.jmh.runner.RunnerException;

/** The regression gate. Its yardstick is the plain loop, timed turn about with Lanestep. */
public final class Gate {
  private static final List<String> SCENARIOS =
      List.of(
          "bare/sgd/4000003/1",
          "bare/momentum/4000003/1",
          "bare/adagrad/30011/1",
          "bare/rmsprop/30011/1",
          "bare/adamw/30011/1",
          "bare/adamw/3000x96/1",
          "whole/adamw/30011/1",
          "accumulate4/adamw/1000003/1");

  /** Each trial allocates anew, so that the luck of alignment is part of the measured spread. */
  private static final int TRIALS = 7;

  private static final Contest CONTEST = new Contest(5, 12);

  private Gate() {}

  public static void save(Path file) throws IOException, RunnerException {
    Json.write(file, measure());
    System.out.println("Saved the baseline to " + file);
  }

  /** Whether nothing has slowed. */
  public static boolean check(Path file) throws IOException, RunnerException {
    Baseline baseline = Baseline.read(file, Machine.current(), new LinkedHashSet<>(SCENARIOS));
    List<Baseline.Change> changes = baseline.changesTo(measure());
    for (Baseline.Change c : changes) {
      System.out.printf(
          Locale.ROOT,
          "%-30s %.2fx the baseline's time (%.2f to %.2f)%n",
          c.scenario(),
          c.factor(),
          c.low(),
          c.high());
    }
    List<String> slowed =
        changes.stream().filter(Baseline.Change::slowed).map(Baseline.Change::scenario).toList();
    System.out.println(
        slowed.isEmpty() ? "Nothing slowed." : "Slowed: " + String.join(", ", slowed));
    return slowed.isEmpty();
  }

  private static Baseline measure() throws RunnerException {
    Map<String, List<Double>> ratios = new LinkedHashMap<>();
    for (int trial = 0; trial <= TRIALS; trial++) {
      for (String id : SCENARIOS) {
        Row row = CONTEST.run(Scenario.parse(id), List.of(Entrant.LANESTEP, Entrant.LOOP));
        if (trial > 0) { // The first only warms up.
          ratios
              .computeIfAbsent(id, unused -> new ArrayList<>())
              .add(row.ratio(Entrant.LANESTEP, Entrant.LOOP));
        }
      }
    }
    return new Baseline(Machine.current(), ratios);
  }
}
