package dev.lanestep.bench.timing;

import dev.lanestep.bench.jvm.Json;
import dev.lanestep.bench.jvm.Jvm;
import dev.lanestep.bench.jvm.Machine;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;

/**
 * What one new JVM times in its steady state.
 *
 * @param heats run in order, each warmed up as a whole. The first has the JVM to itself.
 * @param allocations how often a match is allocated anew, unless it is large
 * @param rounds how many timed turns each contender gets on each allocation
 * @param turnMicros the least length of a turn
 * @param settleMillis how long a heat then runs untimed, for the JIT to finish the code around the
 *     loops
 */
public record Contest(
    List<List<Match>> heats, int allocations, int rounds, int turnMicros, int settleMillis) {
  /** What the JIT needs of each contender that Lanestep does not warm up by itself. */
  private static final int REHEARSAL_TURNS = 80;

  private static final long REHEARSAL_TURN_NANOS = 500_000;

  /** For each heat, a row for each match and allocation. */
  public record Result(Machine machine, List<List<Row>> heats) {}

  public Result runIn(Jvm jvm) throws IOException, InterruptedException {
    // A young heap that is soon reused, as in a long run; fresh pages would be timed as they fault.
    return jvm.with("-Xmn32m").run(this, Result.class);
  }

  /** The new JVM's side of {@link #runIn}. */
  public static void main(String[] args) throws IOException, InterruptedException {
    Path file = Path.of(args[0]);
    Contest contest = Json.read(file, Contest.class);
    List<List<Row>> heats = new ArrayList<>();
    for (List<Match> heat : contest.heats) {
      contest.rehearse(heat);
      heats.add(contest.time(heat));
    }
    Json.write(file, new Result(Machine.current(), heats));
  }

  private List<Row> time(List<Match> heat) throws InterruptedException {
    List<Row> rows = new ArrayList<>();
    for (int allocation = 0; allocation < allocations; allocation++) {
      for (Match match : heat) {
        if (allocation == 0 || !match.outgrowsCache()) {
          rows.add(time(match));
        }
      }
    }
    return rows;
  }

  private Row time(Match match) throws InterruptedException {
    try (Field field = new Field(match)) {
      if (match.scenario().lengths().length > 1) {
        System.gc(); // Packs each contender's many objects together, as any long run has.
      }
      if (!match.rehearsal().equals(match)) {
        Jit.warmUp(1, () -> field.exercise(REHEARSAL_TURN_NANOS));
      }
      return field.time(rounds, 1000L * turnMicros);
    }
  }

  private void rehearse(List<Match> heat) throws InterruptedException {
    Deque<Field> fields = new ArrayDeque<>();
    heat.stream().map(Match::rehearsal).distinct().forEach(each -> fields.push(new Field(each)));
    Runnable round = () -> fields.forEach(field -> field.exercise(REHEARSAL_TURN_NANOS));
    Jit.warmUp(REHEARSAL_TURNS, round);
    long start = System.nanoTime();
    while (System.nanoTime() - start < 1_000_000L * settleMillis) {
      round.run();
    }
    fields.forEach(Field::close);
  }
}
