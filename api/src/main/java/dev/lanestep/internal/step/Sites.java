package dev.lanestep.internal.step;

import dev.lanestep.internal.memory.Tiles;
import dev.lanestep.internal.parallel.Workers;
import java.util.Arrays;
import java.util.concurrent.atomic.AtomicReferenceArray;
import org.jspecify.annotations.Nullable;

/** A site for each thread. All groups of a model share them, and so their scratch memory. */
final class Sites {
  final Workers workers;

  /** The first is the caller's. */
  final ThreadSite[] all;

  /** The tiles of the helper that has each site in the pass under way. */
  private final AtomicReferenceArray<@Nullable Tiles> holders;

  Sites(Workers workers) {
    this.workers = workers;
    all = new ThreadSite[workers.threadsFor(Long.MAX_VALUE)];
    holders = new AtomicReferenceArray<>(all.length);
    Arrays.setAll(all, unused -> new ThreadSite(this));
  }

  /** Runs a job on the first so many sites as it has threads. */
  void run(Workers.Job job, int tasks, long work) {
    for (int i = workers.threadsFor(work) - 1; i > 0; i--) {
      holders.set(i, null);
    }
    workers.run(job, tasks, work);
  }

  /** The number of the site of the thread that has these tiles. */
  int numberOf(Tiles tiles) {
    if (tiles == workers.callersTiles()) {
      return 0;
    }
    int i = 1;
    while (holders.get(i) != tiles && !holders.compareAndSet(i, null, tiles)) {
      i++;
    }
    return i;
  }
}
