package dev.lanestep;

/**
 * The bookkeeping of accumulated micro-batches. The accumulators hold the sum of {@code weight /
 * unit} times each gradient, where the unit is the largest weight so far: the first micro-batch is
 * then a plain copy, equal ones add exactly, and no weight can make the sum overflow.
 */
final class Accumulation {
  /** Whether {@code accumulate} has ever been called; from then on steps use nothing else. */
  boolean used;

  double unit;

  /** The total weight, in units; 0 when nothing is accumulated. */
  double total;

  /** Whether the last norms measured are those of the accumulators as they stand. */
  boolean measured;

  private long count;
  private long previousCount;

  /** Adds the gradients with a weight above 0. */
  void add(Passes passes, double weight, boolean needsNorm, boolean clear) {
    double newUnit = Math.max(unit, weight);
    double keep = unit / newUnit;
    double share = weight / newUnit;
    // Trainers repeat themselves, so this is probably the last one, and the norm can ride along.
    measured = needsNorm && ++count == previousCount;
    passes.accumulate(keep, share, measured, clear);
    unit = newUnit;
    total = total * keep + share;
  }

  void drop() {
    previousCount = count;
    count = 0;
    unit = 0;
    total = 0;
    measured = false;
  }
}
