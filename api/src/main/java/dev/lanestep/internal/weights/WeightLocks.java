package dev.lanestep.internal.weights;

import dev.lanestep.internal.Turns;
import dev.lanestep.internal.step.WeightsMark;
import java.io.IOException;
import java.lang.ref.WeakReference;
import java.util.ArrayList;
import java.util.List;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.concurrent.atomic.AtomicLong;

/** The locks under which a parameter's weights are used: its own, and those of its optimizers. */
public final class WeightLocks {
  private static final AtomicLong RANKS = new AtomicLong();

  /** Weak, so that a parameter does not collect the locks of optimizers that are gone. */
  private record Shared(long rank, WeakReference<Turns> lock) {}

  /** What runs while the locks are held. */
  public interface Action<E extends Exception> {
    void run() throws E;
  }

  /** Set and cleared under the locks. */
  public final WeightsMark mark = new WeightsMark();

  /** After every optimizer's, as a schedule that saves holds its optimizer's lock already. */
  private final long rank = Long.MAX_VALUE - RANKS.getAndIncrement();

  private final Turns own = new Turns();
  private final List<Shared> shared = new ArrayList<>(1);

  /** Says that an optimizer changes these parameters while it holds this lock. */
  public static void share(Turns lock, List<WeightLocks> parameters) {
    Shared entry = new Shared(RANKS.getAndIncrement(), new WeakReference<>(lock));
    parameters.forEach(locks -> locks.add(entry));
  }

  /** Runs an action while nothing else uses these weights. */
  static void take(List<NamedWeights> parameters, boolean toChange, Action<IOException> action)
      throws IOException {
    hold(
        parameters.stream().map(NamedWeights::locks).toList(),
        toChange,
        () -> {
          parameters.forEach(NamedWeights::checkReachable);
          action.run();
        });
  }

  /** The same for any parameters. */
  public static <E extends Exception> void hold(
      List<WeightLocks> parameters, boolean toChange, Action<E> action) throws E {
    SortedMap<Long, Turns> byRank = new TreeMap<>(); // One order, so there is no deadlock.
    parameters.forEach(parameter -> parameter.addTo(byRank));
    List<Turns> locks = List.copyOf(byRank.values());
    int held = 0;
    try {
      for (; held < locks.size(); held++) {
        if (toChange) {
          locks.get(held).beginChange();
        } else {
          locks.get(held).beginReading();
        }
      }
      action.run();
    } finally {
      while (held > 0) {
        locks.get(--held).end();
      }
    }
  }

  private synchronized void add(Shared entry) {
    shared.removeIf(old -> old.lock.refersTo(null));
    shared.add(entry);
  }

  private synchronized void addTo(SortedMap<Long, Turns> byRank) {
    byRank.put(rank, own);
    for (Shared entry : shared) {
      Turns lock = entry.lock.get();
      if (lock != null) {
        byRank.put(entry.rank, lock);
      }
    }
  }
}
