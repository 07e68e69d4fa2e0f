package dev.lanestep.kernel;

/**
 * The loops that belong to no rule.
 *
 * @param <A> {@code float[]} or {@code double[]}
 */
public interface ArrayOps<A> {
  /** The partial sums of {@link #sumSquares}: the lanes of the widest vector, on any machine. */
  int PARTIALS = 16;

  /** {@code target = factor source}. */
  void scale(A target, int targetAt, A source, int sourceAt, double factor, int length);

  /** {@code target += factor source}. */
  void addScaled(A target, int targetAt, A source, int sourceAt, double factor, int length);

  /** {@code target = source}, held between {@code -limit} and {@code limit}; NaN stays NaN. */
  void clamp(A target, int targetAt, A source, int sourceAt, double limit, int length);

  /**
   * Sums squares in the arrays' own precision, in an order that no vector width changes.
   *
   * @param partials scratch space of {@link #PARTIALS} elements
   */
  double sumSquares(A values, int at, int length, A partials);

  /** Zeroes the values of a magnitude below {@code threshold}. */
  void flush(A values, int at, int length, double threshold);

  /**
   * Reads a little of each cache line at the start of some rows. Nothing waits for these reads, so
   * they overlap, which is as near as Java comes to a prefetch.
   *
   * @return a number to store somewhere, lest the JIT drop the reads
   */
  double touchRows(A table, int width, int[] rows, int from, int to);

  /** Sets every value. */
  void fill(A values, int at, int length, double value);

  /** Whether every value is positive zero. */
  boolean isZero(A values, int at, int length);

  /** The index of the first value that is NaN or of a magnitude past {@code limit}, or -1. */
  int indexPast(A values, int at, int length, double limit);
}
