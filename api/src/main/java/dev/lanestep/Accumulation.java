package dev.lanestep;

/**
 * The bookkeeping of accumulated micro-batches. The accumulators hold the sum of {@code scale
 * weight / unit} times each gradient. The unit is the largest weight so far, so the first
 * micro-batch is a plain copy and equal ones add exactly.
 */
final class Accumulation {
  /** Whether steps use nothing but what was accumulated. */
  private boolean used;

  double unit;

  /** The total weight, in units; 0 when nothing is accumulated. */
  double total;

  /** A power of two, which changes no rounding, and keeps the sum below the largest gradient. */
  double scale = 1;

  /** Whether the last norms measured are those of the accumulators as they stand. */
  boolean measured;

  final FlushGuard guard = new FlushGuard();

  private long count;
  private long previousCount;

  boolean used() {
    return used;
  }

  void restore(boolean used, double unit, double total, double scale) {
    drop();
    guard.forget();
    this.used = used;
    this.unit = unit;
    this.total = total;
    this.scale = scale;
  }

  /** Adds the gradients, unless their weight is 0. */
  void add(Passes passes, double weight, boolean needsNorm, boolean clear) {
    if (weight > 0) {
      double newUnit = Math.max(unit, weight);
      double keep = unit / newUnit;
      double share = weight / newUnit;
      double newTotal = total * keep + share;
      double newScale = newTotal == 1 ? 1 : Math.scalb(0.25, -Math.getExponent(newTotal));
      // Trainers repeat themselves, so this is probably the last one, and the norm can ride along.
      boolean measures = needsNorm && count + 1 == previousCount;
      passes.accumulate(keep * newScale / scale, share * newScale, measures, clear);
      measured = measures;
      count++;
      unit = newUnit;
      total = newTotal;
      scale = newScale;
    } else if (clear) {
      passes.clearGradients();
    }
    used = true;
    guard.noteAccumulated(passes, clear);
  }

  void drop() {
    previousCount = count;
    count = 0;
    unit = 0;
    total = 0;
    scale = 1;
    measured = false;
  }
}
