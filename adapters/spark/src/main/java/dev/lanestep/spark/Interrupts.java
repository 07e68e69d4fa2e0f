package dev.lanestep.spark;

/** Spark's calls and a file's channel both give up on a thread that has been interrupted. */
final class Interrupts {
  private Interrupts() {}

  /** Runs what must be done even after an interrupt, and leaves the interrupt pending. */
  static void postpone(Runnable action) {
    boolean interrupted = Thread.interrupted();
    try {
      action.run();
    } finally {
      if (interrupted) {
        Thread.currentThread().interrupt();
      }
    }
  }
}
