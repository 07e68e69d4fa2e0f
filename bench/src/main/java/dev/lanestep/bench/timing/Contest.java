package dev.lanestep.bench.timing;

import dev.lanestep.bench.contender.Entrant;
import dev.lanestep.bench.scenario.Scenario;
import dev.lanestep.bench.scenario.Work;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import org.openjdk.jmh.annotations.Mode;
import org.openjdk.jmh.results.IterationResult;
import org.openjdk.jmh.runner.Runner;
import org.openjdk.jmh.runner.RunnerException;
import org.openjdk.jmh.runner.options.ChainedOptionsBuilder;
import org.openjdk.jmh.runner.options.OptionsBuilder;
import org.openjdk.jmh.runner.options.TimeValue;
import org.openjdk.jmh.runner.options.VerboseMode;

/**
 * Runs scenarios under JMH. They share this JVM, so every figure is taken with all rules in use.
 *
 * @param rounds how many timed turns each contender gets
 * @param turnMillis the least length of a turn
 */
public record Contest(int rounds, int turnMillis) {
  private static final long LARGE = 10_000_000;

  public Row run(Scenario scenario, List<Entrant> entrants) throws RunnerException {
    return run(scenario, entrants, 0);
  }

  /** With a fork, the scenario has a new JVM to itself. */
  public Row run(Scenario scenario, List<Entrant> entrants, int forks) throws RunnerException {
    int warmRounds = scenario.elements() > LARGE ? 1 : forks > 0 ? 30 : 3;
    var options =
        options(ContestBenchmark.class, scenario.work() == Work.WHOLE ? "refilledStep" : "step")
            .param("scenario", scenario.id())
            .param("entrants", String.join(",", entrants.stream().map(Entrant::name).toList()))
            .mode(Mode.AverageTime)
            .forks(forks)
            .warmupIterations(warmRounds * entrants.size())
            .warmupTime(TimeValue.milliseconds(turnMillis))
            .measurementIterations(rounds * entrants.size())
            .measurementTime(TimeValue.milliseconds(turnMillis));
    Map<Entrant, List<Double>> nanos = new EnumMap<>(Entrant.class);
    List<Double> scores = scores(options);
    for (int turn = 0; turn < scores.size(); turn++) {
      nanos
          .computeIfAbsent(entrants.get(turn % entrants.size()), e -> new ArrayList<>())
          .add(scores.get(turn));
    }
    return new Row(scenario, nanos);
  }

  public static ChainedOptionsBuilder options(Class<?> benchmark, String method) {
    return new OptionsBuilder()
        .include(benchmark.getName() + "." + method + "$")
        .timeUnit(TimeUnit.NANOSECONDS)
        .verbosity(VerboseMode.SILENT)
        .shouldFailOnError(true);
  }

  /** The nanoseconds of every measured iteration, in order. */
  public static List<Double> scores(ChainedOptionsBuilder options) throws RunnerException {
    return new Runner(options.build())
        .runSingle().getBenchmarkResults().stream()
            .flatMap(fork -> fork.getIterationResults().stream())
            .map(IterationResult::getPrimaryResult)
            .map(result -> result.getScore())
            .toList();
  }
}
