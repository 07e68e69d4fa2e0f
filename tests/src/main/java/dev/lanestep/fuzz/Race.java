package dev.lanestep.fuzz;

import dev.lanestep.reference.Setup;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.SplittableRandom;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.Phaser;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Repeats one call from two threads, with reads and saves in between. The calls are all alike, so
 * every order of whole calls goes through the moments that one thread went through, and each read
 * or save must show one of those.
 */
final class Race {
  /**
   * What one thread made of the calls.
   *
   * @param moments before the first call, and after each
   * @param closed after one more step, which shows what was accumulated
   */
  record Expected(List<Outcome> outcomes, List<Snapshot> moments, Snapshot closed) {}

  /** A save, and the moments from its start to its end. */
  private record Saved(Path file, Outcome outcome, List<Snapshot> possible) {}

  private final Setup setup;
  private final List<Tensor> tensors;
  private final Driver driver;
  private final Expected expected;
  private final AtomicInteger begun = new AtomicInteger();
  private final AtomicInteger ended = new AtomicInteger();
  private final Queue<Outcome> outcomes = new ConcurrentLinkedQueue<>();
  private final Queue<Saved> saves = new ConcurrentLinkedQueue<>();

  Race(Setup setup, List<Tensor> tensors, Driver driver, Expected expected) {
    this.setup = setup;
    this.tensors = tensors;
    this.driver = driver;
    this.expected = expected;
  }

  /**
   * Runs the race, which uses up the driver.
   *
   * @param directory for the saves; without one there are none
   */
  void run(Supplier<Outcome> call, int seed, @Nullable Path directory) {
    Phaser start = new Phaser(2);
    int calls = expected.outcomes().size();
    CompletableFuture<Outcome> other =
        CompletableFuture.supplyAsync(
            () -> Outcome.of(() -> take(calls / 2, call, start, seed + 1, directory)),
            task -> new Thread(task).start());
    Outcome ours = Outcome.of(() -> take(calls - calls / 2, call, start, seed, directory));
    for (Outcome thread : List.of(ours, other.join())) {
      if (thread.thrown() instanceof Mismatch mismatch) {
        throw mismatch;
      }
      thread.mustReturn();
    }
    List<String> ends = summaries(List.copyOf(outcomes));
    check(ends.equals(summaries(expected.outcomes())), "the calls ended with " + ends);
    check(snapshot().equals(expected.moments().get(calls)), "the calls left other values");
    Outcome.of(driver::step);
    check(snapshot().equals(expected.closed()), "the next step left other values");
    saves.forEach(this::checkSave);
  }

  private void take(
      int calls, Supplier<Outcome> call, Phaser start, int seed, @Nullable Path directory) {
    start.arriveAndAwaitAdvance();
    SplittableRandom random = new SplittableRandom(seed);
    List<Map.Entry<String, Supplier<List<Double>>>> readers =
        new ArrayList<>(Snapshot.readers(setup, driver).entrySet());
    for (int i = 0; i < calls; i++) {
      int first = ended.get();
      if (directory != null && random.nextInt(4) == 0) {
        Path file = directory.resolve("race-" + seed + "-" + i);
        Outcome outcome = Outcome.of(() -> driver.save(file));
        saves.add(new Saved(file, outcome, since(first)));
      } else if (random.nextBoolean()) {
        Map.Entry<String, Supplier<List<Double>>> reader = Dice.pickFrom(random, readers);
        List<Double> read = reader.getValue().get();
        check(
            since(first).stream().anyMatch(each -> read.equals(each.parts().get(reader.getKey()))),
            "a read showed " + reader.getKey());
      }
      begun.incrementAndGet();
      outcomes.add(call.get());
      ended.incrementAndGet();
    }
  }

  private List<Snapshot> since(int callsEnded) {
    return expected.moments().subList(callsEnded, begun.get() + 1);
  }

  private void checkSave(Saved save) {
    save.outcome().mustReturn();
    Outcome.of(() -> driver.load(save.file())).mustReturn();
    check(save.possible().contains(snapshot()), "a save held values");
  }

  private Snapshot snapshot() {
    return Snapshot.of(setup, tensors, driver);
  }

  private static List<String> summaries(List<Outcome> outcomes) {
    return outcomes.stream().map(Outcome::summary).sorted().toList();
  }

  private static void check(boolean holds, String finding) {
    if (!holds) {
      throw new Mismatch("race", finding + ", unlike any order of whole calls");
    }
  }
}
