package dev.lanestep.bench;

import dev.lanestep.bench.contender.Entrant;
import dev.lanestep.bench.report.Chart;
import dev.lanestep.bench.report.Json;
import dev.lanestep.bench.report.Machine;
import dev.lanestep.bench.report.Refusal;
import dev.lanestep.bench.report.Table;
import dev.lanestep.bench.scenario.Algorithm;
import dev.lanestep.bench.scenario.Program;
import dev.lanestep.bench.scenario.Scenario;
import dev.lanestep.bench.scenario.Work;
import dev.lanestep.bench.timing.Contest;
import dev.lanestep.bench.timing.Row;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.Callable;
import org.openjdk.jmh.runner.RunnerException;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(
    name = "compare",
    mixinStandardHelpOptions = true,
    description = "Times Lanestep beside its peers.")
final class CompareCommand implements Callable<Integer> {
  record Report(Machine machine, List<Row> rows) {}

  @Option(names = "--work", split = ",", description = "Only these: ${COMPLETION-CANDIDATES}.")
  List<Work> works = List.of();

  @Option(names = "--rule", split = ",", description = "Only these: ${COMPLETION-CANDIDATES}.")
  List<Algorithm> algorithms = List.of();

  @Option(
      names = "--size",
      split = ",",
      description = "These shapes instead: 5000, 400x777, gpt2, resnet50.")
  List<String> shapes = List.of();

  @Option(names = "--threads", split = ",", description = "These thread counts instead.")
  List<Integer> threads = List.of();

  @Option(names = "--peer", split = ",", description = "Only these: pytorch, loop, ceiling.")
  List<Entrant> peers = List.of();

  @Option(names = "--rounds", description = "Timed turns for each contender (${DEFAULT-VALUE}).")
  int rounds = 7;

  @Option(names = "--turn", description = "Milliseconds a turn (${DEFAULT-VALUE}).")
  int turnMillis = 25;

  @Option(names = "--out", description = "Where JSON and chart go (${DEFAULT-VALUE}).")
  Path out = Path.of("target", "bench");

  @Override
  public Integer call() throws IOException, RunnerException {
    List<Scenario> scenarios = selected();
    if (scenarios.isEmpty()) {
      throw new Refusal("no scenario has that work and rule; see compare --help");
    }
    System.out.println(Machine.current());
    Contest contest = new Contest(rounds, turnMillis);
    List<Row> rows = new ArrayList<>();
    Set<List<Object>> rehearsed = new HashSet<>();
    List<Entrant> columns = List.of();
    for (Scenario scenario : scenarios) {
      List<Entrant> entrants =
          Entrant.of(scenario).stream().filter(e -> !e.isPeer() || allows(peers, e)).toList();
      if (!entrants.equals(columns)) {
        columns = entrants;
        System.out.println(Table.header(columns));
      }
      if (rehearsed.add(List.of(scenario.work(), scenario.algorithm()))) {
        contest.run(scenario, entrants); // A rehearsal, in which the JIT meets every contender.
      }
      rows.add(contest.run(scenario, entrants));
      System.out.println(Table.line(rows.get(rows.size() - 1), columns));
    }
    Json.write(out.resolve("results.json"), new Report(Machine.current(), rows));
    Chart.draw(rows, out.resolve("throughput.png"));
    System.out.println("\nWrote results.json and throughput.png to " + out);
    return 0;
  }

  private List<Scenario> selected() {
    return Program.SECTIONS.stream()
        .map(
            s ->
                new Program(
                    s.work(),
                    s.algorithms(),
                    shapes.isEmpty() ? s.shapes() : shapes,
                    threads.isEmpty() ? s.threads() : threads))
        .flatMap(section -> section.scenarios().stream())
        .filter(s -> allows(works, s.work()) && allows(algorithms, s.algorithm()))
        // A shape names a model, not a table, so it applies to sparse work only on request.
        .filter(s -> s.work() != Work.SPARSE || shapes.isEmpty() || works.contains(Work.SPARSE))
        .distinct()
        .toList();
  }

  private static <T> boolean allows(List<T> filter, T value) {
    return filter.isEmpty() || filter.contains(value);
  }
}
