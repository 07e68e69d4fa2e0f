package dev.lanestep.bench.timing;

import dev.lanestep.bench.contender.Agreement;
import dev.lanestep.bench.contender.Contender;
import dev.lanestep.bench.contender.Entrant;
import dev.lanestep.bench.scenario.Scenario;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Level;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.annotations.TearDown;

/**
 * One scenario, with the contenders taking turns by iteration, so that a noisy spell hits all of
 * them alike. {@link Contest} runs it and tells the iterations apart.
 */
@State(Scope.Thread)
@SuppressWarnings("NullAway.Init") // JMH injects the parameters and calls the set-up methods.
public class ContestBenchmark {
  /** Long enough for the last contender's threads to stop spinning. */
  private static final long SETTLE_MILLIS = 15;

  /** Past this many weights no cache holds a model, so there is nothing to reload. */
  private static final long CACHEABLE = 4_000_000;

  @Param("bare/adamw/4096/1")
  public String scenario;

  @Param("LANESTEP")
  public String entrants;

  private final List<Contender> contenders = new ArrayList<>();
  private Scenario parsed;
  private Contender current;
  private int turn;

  @Setup(Level.Trial)
  public void enter() throws InterruptedException {
    parsed = Scenario.parse(scenario);
    List<Entrant> field = Arrays.stream(entrants.split(",", -1)).map(Entrant::valueOf).toList();
    field.forEach(entrant -> contenders.add(entrant.create(parsed)));
    Agreement.check(parsed, field, contenders);
    System.gc(); // Packs every contender's objects together, as any long run has.
    // The back end is not forced, so wait for the vector loops as a long run would have.
    for (Thread thread : Thread.getAllStackTraces().keySet()) {
      if (thread.getName().equals("lanestep-warm-up")) {
        thread.join();
      }
    }
  }

  @Setup(Level.Iteration)
  public void nextTurn() throws InterruptedException {
    current = contenders.get(turn++ % contenders.size());
    if (parsed.threads() > 1) {
      Thread.sleep(SETTLE_MILLIS);
    }
    if (parsed.elements() < CACHEABLE) {
      current.step();
    }
  }

  @TearDown(Level.Trial)
  public void leave() {
    contenders.forEach(Contender::close);
    contenders.clear();
  }

  @Benchmark
  public void step() {
    current.step();
  }

  @Benchmark
  public void refilledStep(Refill untimed) {
    current.step();
  }

  /** Plays the backward pass before each call. */
  @State(Scope.Thread)
  public static class Refill {
    @Setup(Level.Invocation)
    public void refill(ContestBenchmark benchmark) {
      benchmark.current.refill();
    }
  }
}
