package dev.lanestep;

/**
 * The bookkeeping of accumulated micro-batches. The accumulators hold the sum of {@code weight /
 * unit} times each gradient, where the unit is the largest weight so far: the first micro-batch is
 * then a plain copy, equal ones add exactly, and no weight can make the sum overflow.
 */
final class Accumulation {
  /** Whether {@code accumulate} has been called on this optimizer. */
  boolean called;

  /** Whether it had been called in the run that was loaded, and whether a step has idled since. */
  private boolean inherited;

  private boolean idled;

  double unit;

  /** The total weight, in units; 0 when nothing is accumulated. */
  double total;

  /** Whether the last norms measured are those of the accumulators as they stand. */
  boolean measured;

  private long count;
  private long previousCount;

  /** Whether steps use nothing but what was accumulated. */
  boolean used() {
    return called || inherited;
  }

  /**
   * Notes a step with nothing accumulated. One may be the flush of a resumed run; a second shows a
   * trainer that no longer accumulates, and that would never move a weight.
   */
  void idle() {
    if (idled && !called) {
      throw new IllegalStateException(
          "the loaded run accumulated its gradients, so steps use only those; call accumulate(1)"
              + " before each step");
    }
    idled = true;
  }

  void restore(boolean used, double unit, double total) {
    drop();
    this.called &= used; // A run that is rewound to before its first micro-batch repeats itself.
    this.inherited = used;
    this.idled = false;
    this.unit = unit;
    this.total = total;
  }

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
