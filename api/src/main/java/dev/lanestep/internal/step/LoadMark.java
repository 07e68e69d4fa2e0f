package dev.lanestep.internal.step;

import java.util.concurrent.atomic.AtomicLong;

/** Says whether a load failed partway through a parameter's weights, to all that use them. */
public final class LoadMark {
  private static final AtomicLong LOADS_BEGUN = new AtomicLong();

  private volatile boolean partial;

  /** While this stays the same no mark is set, so a step need not look at each. */
  static long loadsBegun() {
    return LOADS_BEGUN.get();
  }

  public void beginLoad() {
    partial = true;
    LOADS_BEGUN.incrementAndGet();
  }

  public void endLoad() {
    partial = false;
  }

  public void checkWhole(Object parameter) {
    if (partial) {
      throw new IllegalStateException(
          "a load of " + parameter + " failed partway; load it again before going on");
    }
  }
}
