package dev.lanestep.bench.timing;

import dev.lanestep.bench.contender.Agreement;
import dev.lanestep.bench.contender.Contender;
import dev.lanestep.bench.contender.Entrant;
import dev.lanestep.bench.scenario.Work;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;

/**
 * The contenders of a match, on newly allocated memory. They take short turns, so that a noisy
 * spell hits all of them alike.
 */
final class Field implements AutoCloseable {
  /** Long enough for PyTorch's idle threads to stop spinning. */
  private static final long SETTLE_MILLIS = 15;

  private final Match match;
  private final List<Contender> contenders;
  private final boolean refills;

  Field(Match match) {
    this.match = match;
    refills = match.scenario().work() == Work.WHOLE;
    contenders = match.entrants().stream().map(each -> each.create(match.scenario())).toList();
    Agreement.check(match.scenario(), match.entrants(), contenders);
  }

  /** Lets each contender run for about that long, untimed. */
  void exercise(long nanos) {
    contenders.forEach(contender -> turn(contender, nanos));
  }

  Row time(int rounds, long turnNanos) throws InterruptedException {
    boolean spins = match.scenario().threads() > 1 && match.entrants().contains(Entrant.PYTORCH);
    Map<Entrant, List<Double>> nanos = new EnumMap<>(Entrant.class);
    for (int round = 0; round < rounds; round++) {
      for (int i = 0; i < contenders.size(); i++) {
        Entrant entrant = match.entrants().get(i);
        if (!match.outgrowsCache()) {
          turn(contenders.get(i), turnNanos / 4); // Reloads the cache, and wakes its threads.
        }
        double time = turn(contenders.get(i), turnNanos);
        nanos.computeIfAbsent(entrant, unused -> new ArrayList<>()).add(time);
        if (spins && entrant == Entrant.PYTORCH) {
          Thread.sleep(SETTLE_MILLIS);
        }
      }
    }
    return new Row(match.scenario(), nanos);
  }

  /** The mean time of a call, over at least one. Calls come in batches, as a clock takes time. */
  private double turn(Contender contender, long nanos) {
    long spent = 0;
    long calls = 0;
    while (spent < nanos) {
      long batch = refills ? 1 : 1 + calls / 2;
      if (refills) {
        contender.refill();
      }
      long start = System.nanoTime();
      for (long i = 0; i < batch; i++) {
        contender.step();
      }
      spent += System.nanoTime() - start;
      calls += batch;
    }
    return (double) spent / (double) calls;
  }

  /** Last first, as PyTorch's scopes nest. */
  @Override
  public void close() {
    for (int i = contenders.size() - 1; i >= 0; i--) {
      contenders.get(i).close();
    }
  }
}
