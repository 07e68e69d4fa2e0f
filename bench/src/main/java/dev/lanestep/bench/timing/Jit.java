package dev.lanestep.bench.timing;

import java.lang.management.ManagementFactory;
import java.util.Arrays;

/** Waits for the kernels that a long run would have, as no back end is forced. */
final class Jit {
  /** Less than it takes to compile any vector loop. */
  private static final long TRICKLE_MILLIS = 20;

  /** A loop that the JIT will not compile is tried for long, so a lull ends the wait as well. */
  private static final long LULL_NANOS = 400_000_000;

  private static final long PAUSE_MILLIS = 20;

  private Jit() {}

  /** Runs work at least that often, and until Lanestep's loops for it are compiled. */
  static void warmUp(int leastRuns, Runnable work) throws InterruptedException {
    long compiled = 0;
    long lastBusy = System.nanoTime();
    boolean waits = true;
    for (int run = 0; waits || run < leastRuns; run++) {
      work.run();
      long total = ManagementFactory.getCompilationMXBean().getTotalCompilationTime();
      if (total > compiled + TRICKLE_MILLIS) {
        compiled = total;
        lastBusy = System.nanoTime();
      }
      waits = System.nanoTime() - lastBusy < LULL_NANOS && hasWarmUpThread();
      if (waits) {
        Thread.sleep(PAUSE_MILLIS); // Leaves the cores to the compilers.
      }
    }
  }

  private static boolean hasWarmUpThread() {
    var threads = ManagementFactory.getThreadMXBean();
    return Arrays.stream(threads.getThreadInfo(threads.getAllThreadIds()))
        .anyMatch(info -> info != null && info.getThreadName().startsWith("lanestep-warm-up"));
  }
}
