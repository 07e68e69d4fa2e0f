package dev.lanestep.fuzz;

import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Semaphore;
import java.util.function.Supplier;

/** Interrupts the calling thread around a call. */
final class Interrupter {
  private Interrupter() {}

  /**
   * Makes the call, and checks that the interrupt is still there for the trainer to see.
   *
   * @param micros about how long after the start the interrupt arrives; with 0 it is pending
   */
  static Outcome during(int micros, Supplier<Outcome> call) {
    CompletableFuture<?> sent = send(micros);
    Outcome outcome;
    boolean kept;
    try {
      outcome = call.get();
    } finally {
      sent.join();
      kept = Thread.interrupted();
    }
    if (!kept) {
      throw new Mismatch("interrupt", "the call swallowed it");
    }
    return outcome;
  }

  private static CompletableFuture<?> send(int micros) {
    Thread caller = Thread.currentThread();
    if (micros == 0) {
      caller.interrupt();
      return CompletableFuture.completedFuture(true);
    }
    Semaphore running = new Semaphore(0);
    Runnable sender =
        () -> {
          running.release();
          // A sleep would overshoot most calls.
          for (long start = System.nanoTime(); System.nanoTime() - start < 1000L * micros; ) {
            Thread.onSpinWait();
          }
          caller.interrupt();
        };
    CompletableFuture<?> sent =
        CompletableFuture.runAsync(sender, task -> new Thread(task).start());
    running.acquireUninterruptibly();
    return sent;
  }
}
