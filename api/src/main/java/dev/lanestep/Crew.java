package dev.lanestep;

import java.util.concurrent.ForkJoinPool;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicIntegerArray;
import org.jspecify.annotations.Nullable;

/**
 * Runs numbered tasks on the calling thread and on helpers from the common pool. The caller waits
 * only for tasks that a helper has begun, so a busy pool delays nothing.
 */
final class Crew {
  /** Waking a thread takes about this long, so a helper waits as long for the next pass. */
  private static final long LINGER_NANOS = 50_000;

  /** A thread that is awake pays off with this much work to itself, in units of one SGD update. */
  private static final long WORK_PER_THREAD = 40_000;

  /** A sleeping one pays off only in a pass of this much work, or in a long burst of passes. */
  private static final long WORK_TO_WAKE = 480_000;

  private static final long BURST_TO_WAKE = 8 * WORK_TO_WAKE;

  private static final int SPINS_BEFORE_YIELD = 2_000;

  /** Ints to a cache line, which keeps the threads' cursors apart. */
  private static final int LINE = 16;

  interface Job {
    void run(int task, Workspace workspace);
  }

  private final Workspace[] workspaces;

  /**
   * For each helper's seat, 1 while a helper is queued or running in it. Seat 0 is the caller's.
   */
  private final AtomicIntegerArray taken;

  private volatile @Nullable Pass current;

  private final long work;
  private long burstWork;
  private long lastPassEnd;

  /** A crew for passes of the given work, with as many threads as help. */
  Crew(int maxThreads, long work) {
    int threads = (int) Math.max(1, Math.min(maxThreads, work / WORK_PER_THREAD));
    this.work = work;
    workspaces = new Workspace[threads];
    for (int seat = 0; seat < threads; seat++) {
      workspaces[seat] = new Workspace();
    }
    taken = new AtomicIntegerArray(threads);
  }

  int threads() {
    return workspaces.length;
  }

  void run(int tasks, Job job) {
    if (workspaces.length == 1) {
      runAlone(tasks, job);
      return;
    }
    burstWork = System.nanoTime() - lastPassEnd < LINGER_NANOS ? burstWork + work : work;
    if (work >= WORK_TO_WAKE || burstWork >= BURST_TO_WAKE) {
      runTogether(new Pass(tasks, job));
    } else {
      runAlone(tasks, job);
    }
    lastPassEnd = System.nanoTime();
  }

  private void runAlone(int tasks, Job job) {
    for (int task = 0; task < tasks; task++) {
      job.run(task, workspaces[0]);
    }
  }

  private void runTogether(Pass pass) {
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

  private void recruit() {
    for (int seat = 1; seat < workspaces.length; seat++) {
      if (taken.get(seat) == 0 && taken.compareAndSet(seat, 0, 1)) {
        int free = seat;
        ForkJoinPool.commonPool().execute(() -> help(free));
      }
    }
  }

  private void help(int seat) {
    Pass last = null;
    long idleSince = System.nanoTime();
    do {
      Pass pass = current;
      if (pass != null && pass != last) {
        pass.work(seat);
        last = pass;
        idleSince = System.nanoTime();
      }
      giveWay();
    } while (System.nanoTime() - idleSince < LINGER_NANOS);
    taken.set(seat, 0);
  }

  /**
   * One sweep over the tasks. Each thread starts on its own share, which its cache may still hold
   * from the last sweep, and then claims what is left of the others'.
   */
  private final class Pass {
    private final int tasks;
    private final Job job;
    private final AtomicIntegerArray claimed = new AtomicIntegerArray(workspaces.length * LINE);
    private final AtomicInteger unfinished;
    private volatile @Nullable Throwable failure;

    Pass(int tasks, Job job) {
      this.tasks = tasks;
      this.job = job;
      this.unfinished = new AtomicInteger(tasks);
    }

    void work(int seat) {
      int threads = workspaces.length;
      int done = 0;
      for (int i = 0; i < threads; i++) {
        int share = (seat + i) % threads;
        int first = (int) ((long) tasks * share / threads);
        int end = (int) ((long) tasks * (share + 1) / threads);
        for (int task; (task = first + claimed.getAndIncrement(share * LINE)) < end; done++) {
          try {
            if (seat == 0) {
              recruit(); // Before every task, as a helper may have left just as the pass began.
            }
            job.run(task, workspaces[seat]);
          } catch (RuntimeException | Error e) {
            failure = e;
          }
        }
      }
      unfinished.addAndGet(-done);
    }
  }
}
