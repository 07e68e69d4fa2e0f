package dev.lanestep.internal.parallel;

import dev.lanestep.internal.Arguments;
import dev.lanestep.internal.Daemons;
import dev.lanestep.internal.memory.ElementType;
import dev.lanestep.internal.memory.Tiles;
import java.util.concurrent.Executor;
import java.util.concurrent.SynchronousQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicIntegerArray;
import org.jspecify.annotations.Nullable;

/**
 * Runs numbered tasks on the calling thread and on helpers. The caller waits only for tasks that a
 * helper has begun, so a busy pool delays nothing.
 */
public final class Workers {
  /** Waking a thread takes about this long, so a helper waits as long for the next pass. */
  private static final long LINGER_NANOS = 50_000;

  /** A thread that is awake pays off with this much work to itself, in units of one SGD update. */
  private static final long WORK_PER_THREAD = 40_000;

  /** A sleeping one pays off only in a pass of this much work, or in a long burst of passes. */
  private static final long WORK_TO_WAKE = 480_000;

  private static final long BURST_TO_WAKE = 8 * WORK_TO_WAKE;

  private static final int SPINS_BEFORE_YIELD = 2_000;

  /** The passes of one step follow each other within this time, and a yield would be late. */
  private static final long SPIN_NANOS = 5_000;

  /** Ints to a cache line, which keeps the threads' cursors apart. */
  private static final int LINE = 16;

  /**
   * Not the common pool, whose other users would wait for our helpers, and where one that is never
   * started could bury a task that its submitter waits for. This pool has no queue.
   */
  private static final Executor POOL =
      new ThreadPoolExecutor(
          0,
          Math.max(1, Runtime.getRuntime().availableProcessors() - 1),
          10,
          TimeUnit.SECONDS,
          new SynchronousQueue<>(),
          new Daemons("lanestep-helper"),
          (helper, busy) -> ((Helper) helper).leave());

  /** A pass. Any thread may run any of its tasks. */
  public interface Job {
    void run(int task, Tiles tiles);

    /** Asked on a helper's thread, before it takes any task. */
    boolean admitsHelper();
  }

  private final Executor pool;
  private final Tiles[] tiles;

  /** For each helper's seat, 1 while a helper is running in it. Seat 0 is the caller's. */
  private final AtomicIntegerArray taken;

  private volatile @Nullable SharedPass current;

  private long burstWork;
  private long lastPassEnd;

  Workers(int seats) {
    this(seats, POOL);
  }

  Workers(int seats, Executor pool) {
    this.pool = pool;
    tiles = new Tiles[seats];
    for (int seat = 0; seat < seats; seat++) {
      tiles[seat] = new Tiles();
    }
    taken = new AtomicIntegerArray(seats);
  }

  /** Workers within a user's limit on threads. */
  public static Workers ofAtMost(int threads) {
    return new Workers(Math.min(checkThreads(threads), Runtime.getRuntime().availableProcessors()));
  }

  public static int checkThreads(int threads) {
    Arguments.check(threads > 0, "threads must be at least 1, but is %d", threads);
    return threads;
  }

  /** How many threads help with this much work. */
  public int threadsFor(long work) {
    return (int) Math.max(1, Math.min(tiles.length, work / WORK_PER_THREAD));
  }

  /** Reserves tiles for the first so many threads; see {@link Tiles#reserve}. */
  public void reserve(int threads, ElementType type, int length, int states) {
    for (int seat = 0; seat < threads; seat++) {
      tiles[seat].reserve(type, length, states);
    }
  }

  public Tiles callersTiles() {
    return tiles[0];
  }

  /** Runs a job that amounts to this much work, in units of one SGD update. */
  public void run(Job job, int tasks, long work) {
    int threads = threadsFor(work);
    if (threads == 1) {
      runAlone(tasks, job);
      return;
    }
    boolean inBurst = System.nanoTime() - lastPassEnd < LINGER_NANOS;
    burstWork = inBurst ? burstWork + work : work;
    SharedPass pass =
        work >= WORK_TO_WAKE || burstWork >= BURST_TO_WAKE
            ? newSharedPass(job, tasks, threads)
            : null;
    if (pass != null) {
      runTogether(pass);
    } else {
      runAlone(tasks, job);
    }
    lastPassEnd = System.nanoTime();
  }

  /** Null if there is no room for it, as an earlier pass of the same call may have written. */
  private @Nullable SharedPass newSharedPass(Job job, int tasks, int threads) {
    try {
      return new SharedPass(job, tasks, threads);
    } catch (OutOfMemoryError e) {
      return null;
    }
  }

  private void runAlone(int tasks, Job job) {
    for (int task = 0; task < tasks; task++) {
      job.run(task, tiles[0]);
    }
  }

  private void runTogether(SharedPass pass) {
    current = pass;
    pass.work(0);
    for (int spins = 0; pass.unfinished.get() > 0; spins++) {
      if (spins < SPINS_BEFORE_YIELD) {
        Thread.onSpinWait();
      } else {
        giveWay();
      }
    }
    current = null;
    if (pass.failure != null) {
      throw new IllegalStateException("the optimizer failed partway through a pass", pass.failure);
    }
  }

  @SuppressWarnings("ThreadPriorityCheck") // The thread that we wait for may be on our core.
  private static void giveWay() {
    Thread.yield();
  }

  /** False if the pool cannot take work, as when no thread can be started; no step needs it to. */
  private boolean recruit(int threads) {
    for (int seat = 1; seat < threads; seat++) {
      if (taken.get(seat) == 0 && taken.compareAndSet(seat, 0, 1)) {
        try {
          pool.execute(new Helper(seat));
        } catch (RuntimeException | OutOfMemoryError e) {
          taken.set(seat, 0);
          return false;
        }
      }
    }
    return true;
  }

  private final class Helper implements Runnable {
    private final int seat;

    Helper(int seat) {
      this.seat = seat;
    }

    @Override
    public void run() {
      try {
        help();
      } finally {
        leave();
      }
    }

    private void help() {
      SharedPass last = null;
      long idleSince = System.nanoTime();
      do {
        SharedPass pass = current;
        if (pass != null && pass != last) {
          pass.join(seat);
          last = pass;
          idleSince = System.nanoTime();
        }
        if (System.nanoTime() - idleSince < SPIN_NANOS) {
          Thread.onSpinWait();
        } else {
          giveWay();
        }
      } while (System.nanoTime() - idleSince < LINGER_NANOS);
    }

    void leave() {
      taken.set(seat, 0);
    }
  }

  /**
   * One pass over the tasks. Each thread starts on its own share, which its cache may still hold
   * from the last pass, and then claims what is left of the others'.
   */
  private final class SharedPass {
    private final int tasks;
    private final int threads;
    private final Job job;
    private final AtomicIntegerArray claimed;
    private final AtomicInteger unfinished;
    private volatile boolean callerOnly;
    private volatile @Nullable Throwable failure;

    SharedPass(Job job, int tasks, int threads) {
      this.tasks = tasks;
      this.threads = threads;
      this.job = job;
      this.claimed = new AtomicIntegerArray(threads * LINE);
      this.unfinished = new AtomicInteger(tasks);
    }

    void join(int seat) {
      // Counted as a task, lest the caller return and free the memory that a helper is trying.
      if (seat >= threads || unfinished.getAndUpdate(left -> left == 0 ? 0 : left + 1) == 0) {
        return;
      }
      try {
        if (job.admitsHelper()) {
          work(seat);
        } else {
          callerOnly = true;
        }
      } finally {
        unfinished.decrementAndGet();
      }
    }

    void work(int seat) {
      int done = 0;
      for (int i = 0; i < threads; i++) {
        int share = (seat + i) % threads;
        int first = (int) ((long) tasks * share / threads);
        int end = (int) ((long) tasks * (share + 1) / threads);
        for (int task; (task = first + claimed.getAndIncrement(share * LINE)) < end; done++) {
          // Before every task, as a helper may have left just as the pass began.
          if (seat == 0 && !callerOnly && !recruit(threads)) {
            callerOnly = true;
          }
          try {
            job.run(task, tiles[seat]);
          } catch (RuntimeException | Error e) {
            failure = e;
          }
        }
      }
      unfinished.addAndGet(-done);
    }
  }
}
