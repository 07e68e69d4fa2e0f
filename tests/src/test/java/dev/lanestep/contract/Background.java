package dev.lanestep.contract;

import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.concurrent.locks.LockSupport;

/** A call that runs on a thread of its own. */
final class Background<T> {
  private final FutureTask<T> task;
  private final Thread thread;

  private Background(Callable<T> call) {
    task = new FutureTask<>(call);
    thread = new Thread(task);
    thread.setDaemon(true);
    thread.start();
  }

  static <T> Background<T> start(Callable<T> call) {
    return new Background<>(call);
  }

  /** Calls {@code call} so many times. */
  static Background<Integer> repeat(int times, Runnable call) {
    return start(
        () -> {
          for (int i = 0; i < times; i++) {
            call.run();
          }
          return times;
        });
  }

  /** Returns true once the call waits for a lock, or false once it has ended. */
  boolean waits() {
    while (!isDone() && thread.getState() != Thread.State.WAITING) {
      LockSupport.parkNanos(100_000);
    }
    return !isDone();
  }

  boolean isDone() {
    return task.isDone();
  }

  T result() {
    try {
      return task.get();
    } catch (ExecutionException | InterruptedException e) {
      throw new AssertionError("the other thread failed", e);
    }
  }
}
