package dev.lanestep.bench;

import dev.lanestep.bench.contender.Entrant;
import dev.lanestep.bench.jvm.Jvm;
import dev.lanestep.bench.jvm.Refusal;
import dev.lanestep.bench.results.Figure;
import dev.lanestep.bench.scenario.Algorithm;
import dev.lanestep.bench.scenario.Scenario;
import dev.lanestep.bench.scenario.Work;
import dev.lanestep.bench.timing.Contest;
import dev.lanestep.bench.timing.Match;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.stream.Stream;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(
    name = "compare",
    mixinStandardHelpOptions = true,
    showDefaultValues = true,
    description = "Times Lanestep beside its peers, on work of your choice.")
final class CompareCommand implements Callable<Integer> {
  @Option(names = "--work", split = ",", description = "Of ${COMPLETION-CANDIDATES}.")
  List<Work> works = List.of(Work.BARE, Work.WHOLE);

  @Option(names = "--rule", split = ",", description = "Of ${COMPLETION-CANDIDATES}.")
  List<Algorithm> algorithms = List.of(Algorithm.ADAMW);

  @Option(
      names = "--size",
      split = ",",
      description =
          "Such as 5000, 400x777, 768by3072, gpt2 or resnet50; for sparse work, a table's rows.")
  List<String> shapes = List.of("30011", "1000003", "resnet50");

  @Option(names = "--threads", split = ",", description = "Thread counts.")
  List<Integer> threads = List.of(1);

  @Option(
      names = "--peer",
      split = ",",
      description = "Who runs beside plain Lanestep, of ${COMPLETION-CANDIDATES}.")
  List<Entrant> peers = List.of(Entrant.PYTORCH, Entrant.LOOP);

  @Option(names = "--rounds", description = "Timed turns for each contender and allocation.")
  int rounds = 7;

  @Option(names = "--turn", description = "Milliseconds a turn.")
  int turnMillis = 4;

  @Override
  public Integer call() throws IOException, InterruptedException {
    if (rounds < 1 || turnMillis < 1) {
      throw new Refusal("--rounds and --turn must be at least 1");
    }
    List<Match> matches = new ArrayList<>();
    for (Work work : works) {
      for (Algorithm algorithm : algorithms) {
        for (String shape : shapes) {
          threads.forEach(n -> matches.add(match(new Scenario(work, algorithm, shape, n))));
        }
      }
    }
    Contest.Result result =
        new Contest(List.of(matches), 3, rounds, 1000 * turnMillis, 1500)
            .runIn(Jvm.of(Jvm.currentHome()).withVectors());
    System.out.println(result.machine());
    System.out.println("The time of a call, and that as a multiple of another's time:");
    Figure.of("", "", result.machine(), result.heats().get(0))
        .forEach(figure -> System.out.println(figure.line()));
    return 0;
  }

  private Match match(Scenario scenario) {
    List<Entrant> entrants =
        Stream.concat(Stream.of(Entrant.LANESTEP), peers.stream())
            .distinct()
            .filter(entrant -> entrant.enters(scenario))
            .toList();
    if (entrants.size() < 2) {
      throw new Refusal("none of " + peers + " can do " + scenario.id() + "; name another --peer");
    }
    return new Match(scenario, entrants);
  }
}
