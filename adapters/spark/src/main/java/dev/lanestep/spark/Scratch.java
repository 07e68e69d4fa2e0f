package dev.lanestep.spark;

import java.lang.ref.WeakReference;
import java.util.Deque;
import java.util.concurrent.ConcurrentLinkedDeque;

/**
 * A task's copy of the point and its sum, which the next task in this JVM takes over: under G1,
 * each new large array can start a collection. They are held weakly, so a closed sum leaves none.
 */
@SuppressWarnings("ArrayRecordComponent") // Nothing compares two of these.
record Scratch(double[] x, double[] sum) implements AutoCloseable {
  private static final Deque<WeakReference<Scratch>> SPARE = new ConcurrentLinkedDeque<>();

  /** The arrays may hold anything. */
  static Scratch borrow(int dimensions) {
    for (var spare = SPARE.poll(); spare != null; spare = SPARE.poll()) {
      Scratch scratch = spare.get();
      if (scratch != null && scratch.x.length == dimensions) {
        return scratch;
      }
    }
    return new Scratch(new double[dimensions], new double[dimensions]);
  }

  @Override
  public void close() {
    SPARE.push(new WeakReference<>(this));
  }
}
