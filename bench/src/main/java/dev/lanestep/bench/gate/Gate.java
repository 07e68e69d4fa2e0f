package dev.lanestep.bench.gate;

import static dev.lanestep.bench.contender.Entrant.BFLOAT16;
import static dev.lanestep.bench.contender.Entrant.BUFFERS;
import static dev.lanestep.bench.contender.Entrant.LANESTEP;
import static dev.lanestep.bench.contender.Entrant.LOOP;
import static dev.lanestep.bench.contender.Entrant.SLICES;
import static dev.lanestep.bench.contender.Entrant.UPDATER;
import static java.util.stream.Collectors.averagingDouble;

import dev.lanestep.bench.contender.Entrant;
import dev.lanestep.bench.jvm.Json;
import dev.lanestep.bench.jvm.Jvm;
import dev.lanestep.bench.jvm.Machine;
import dev.lanestep.bench.scenario.Scenario;
import dev.lanestep.bench.timing.Contest;
import dev.lanestep.bench.timing.Match;
import dev.lanestep.bench.timing.Row;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;

/**
 * The regression gate. It compares ratios to the plain loop, which a machine's changing speed
 * leaves alone, and takes each JVM as one sample, since they differ in what the JIT makes.
 */
public final class Gate {
  private static final List<Match> VECTOR =
      List.of(
          Match.of("bare/momentum/30011/1", LANESTEP, LOOP),
          Match.of("bare/adamw/30011/1", LANESTEP, UPDATER, BFLOAT16, BUFFERS, LOOP),
          Match.of("bare/adamw/40x777/1", LANESTEP, LOOP),
          Match.of("whole/adamw/30011/1", LANESTEP, LOOP),
          Match.of("accumulate4/adamw/30011/1", LANESTEP, LOOP));
  private static final List<Match> SCALAR =
      List.of(Match.of("bare/adamw/30011/1", LANESTEP, SLICES, BFLOAT16, BUFFERS, LOOP));

  private static final List<Side> SIDES = List.of(new Side(true, VECTOR), new Side(false, SCALAR));

  /** For each back end. A check stops sooner if nothing looks slower. */
  private static final int JVMS = 5;

  private Gate() {}

  public static void save(Path file) throws IOException, InterruptedException {
    Baseline baseline = new Baseline(Machine.current(), new LinkedHashMap<>());
    for (int jvms = 0; jvms < JVMS; jvms++) {
      sample(baseline);
    }
    Json.write(file, baseline);
    System.out.println("Saved the baseline to " + file);
  }

  /** Whether nothing has slowed. */
  public static boolean check(Path file) throws IOException, InterruptedException {
    Baseline baseline = Baseline.read(file, Machine.current(), names());
    List<String> slowed = findSlowed(baseline);
    if (!slowed.isEmpty()) {
      // The JVMs of one sample run back to back, so a noisy spell can slow them all.
      System.out.println("Measuring again, to confirm that.");
      slowed = findSlowed(baseline).stream().filter(slowed::contains).toList();
    }
    System.out.println(
        slowed.isEmpty()
            ? "The gate passed: nothing slowed."
            : "The gate failed. Slowed: " + String.join("; ", slowed));
    return slowed.isEmpty();
  }

  /** Takes a new sample, and prints how it compares. */
  private static List<String> findSlowed(Baseline baseline)
      throws IOException, InterruptedException {
    Baseline now = new Baseline(Machine.current(), new LinkedHashMap<>());
    for (int jvms = 1; jvms <= JVMS; jvms++) {
      sample(now);
      if (jvms >= Baseline.MIN_JVMS && !baseline.suspects(now)) {
        break;
      }
    }
    List<Baseline.Change> changes = baseline.changesTo(now);
    for (Baseline.Change c : changes) {
      System.out.printf(
          Locale.ROOT,
          "%-42s %.2fx the baseline's time (%.2f to %.2f)%n",
          c.scenario(),
          c.factor(),
          c.low(),
          c.high());
    }
    return changes.stream().filter(Baseline.Change::slowed).map(Baseline.Change::scenario).toList();
  }

  /** Adds a new JVM of each back end. */
  private static void sample(Baseline samples) throws IOException, InterruptedException {
    Jvm plain = Jvm.of(Jvm.currentHome());
    for (Side side : SIDES) {
      Jvm jvm = side.vectors ? plain.withVectors() : plain;
      List<Row> rows = new Contest(List.of(side.matches), 6, 5, 400, 0).runIn(jvm).heats().get(0);
      side.cases()
          .forEach(
              (name, cases) ->
                  samples
                      .ratios()
                      .computeIfAbsent(name, unused -> new ArrayList<>())
                      .add(ratio(rows, cases)));
    }
  }

  /** The geometric mean over allocations, of best turns, as noise only ever adds time. */
  private static double ratio(List<Row> rows, List<Case> cases) {
    return Math.exp(
        cases.stream()
            .flatMap(
                each ->
                    rows.stream()
                        .filter(row -> row.scenario().equals(each.scenario))
                        .map(row -> row.best(each.entrant) / row.best(LOOP)))
            .collect(averagingDouble(Math::log)));
  }

  private static Set<String> names() {
    Set<String> names = new LinkedHashSet<>();
    SIDES.forEach(side -> names.addAll(side.cases().keySet()));
    return names;
  }

  private record Case(Scenario scenario, Entrant entrant) {}

  private record Side(boolean vectors, List<Match> matches) {
    /** Each case by itself, and then all as one, whose mean is steadier than most of them. */
    Map<String, List<Case>> cases() {
      String backEnd = vectors ? "vector " : "scalar ";
      Map<String, List<Case>> named = new LinkedHashMap<>();
      for (Match match : matches) {
        for (Entrant entrant : match.entrants()) {
          if (entrant != LOOP) {
            named.put(
                backEnd + match.scenario().id() + " " + entrant.id(),
                List.of(new Case(match.scenario(), entrant)));
          }
        }
      }
      named.put(backEnd + "overall", named.values().stream().flatMap(List::stream).toList());
      return named;
    }
  }
}
