package dev.lanestep.internal;

import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Supplier;

/** Lets the calls on one optimizer take turns, in the order in which they come. */
public final class Turns {
  private final ReentrantLock lock = new ReentrantLock(/* fair= */ true);

  /** Waits for a turn that changes nothing, as a schedule may take within a step. */
  public void beginReading() {
    lock.lock();
  }

  public void beginChange() {
    if (lock.isHeldByCurrentThread()) {
      throw new IllegalStateException(
          "a schedule may read its optimizer, but not change it; make this call between steps");
    }
    lock.lock();
  }

  public void end() {
    lock.unlock();
  }

  public <T> T read(Supplier<T> reading) {
    beginReading();
    try {
      return reading.get();
    } finally {
      end();
    }
  }

  public void change(Runnable change) {
    beginChange();
    try {
      change.run();
    } finally {
      end();
    }
  }
}
