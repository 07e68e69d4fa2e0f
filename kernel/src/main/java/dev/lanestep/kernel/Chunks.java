package dev.lanestep.kernel;

/**
 * Cuts a tensor into chunks that stay in cache from one loop to the next. The cut depends on the
 * length alone, which is what fixes the order of sums.
 */
public final class Chunks {
  private static final int SIZE = 4096;

  /** Under G1 this element of a large array starts a cache line, and so then does each chunk. */
  static final int LEAD = 12;

  /** The longest chunk. */
  public static final int MAX = LEAD + SIZE;

  private Chunks() {}

  public static int count(int length) {
    return length == 0 ? 0 : 1 + Math.max(0, length - LEAD - 1) / SIZE;
  }

  /** Where a chunk starts; for the one after the last, the length. */
  public static int start(int chunk, int length) {
    return chunk == 0 ? 0 : (int) Math.min(length, LEAD + (long) chunk * SIZE);
  }
}
