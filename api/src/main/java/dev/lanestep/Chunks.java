package dev.lanestep;

/**
 * Cuts a run of elements into chunks that stay in cache from one loop to the next. The cut depends
 * on the length alone, which is what fixes the order of sums.
 */
final class Chunks {
  private static final int SIZE = 4096;

  /** Under G1 this element of a large array starts a cache line, and so then does each chunk. */
  private static final int LEAD = 12;

  /** The longest chunk. */
  static final int MAX = LEAD + SIZE;

  private Chunks() {}

  static int count(int length) {
    return length == 0 ? 0 : 1 + Math.max(0, length - LEAD - 1) / SIZE;
  }

  static int containing(int element) {
    return count(element + 1) - 1;
  }

  static int start(int chunk) {
    return chunk == 0 ? 0 : LEAD + chunk * SIZE;
  }

  static int length(int chunk, int total) {
    return Math.min(total - start(chunk), chunk == 0 ? MAX : SIZE);
  }
}
