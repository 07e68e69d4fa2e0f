package dev.lanestep.internal.step;

import org.jspecify.annotations.Nullable;

/**
 * The bookkeeping of accumulated micro-batches. The accumulators hold the sum of {@code scale
 * weight / unit} times each gradient. The unit is the largest weight so far, so the first
 * micro-batch is a plain copy and equal ones add exactly.
 */
public final class Accumulation {
  /** Whether steps use nothing but what was accumulated. */
  public boolean used;

  public double unit;

  /** The total weight, in units; 0 when nothing is accumulated. */
  public double total;

  /** A power of two, which changes no rounding, and keeps the sum below the largest gradient. */
  public double scale = 1;

  /** The plan, if any, whose last norms are those of the accumulators as they stand. */
  @Nullable Plan measuredBy;

  final FlushGuard guard = new FlushGuard();

  private long count;
  private long previousCount;

  /** Takes over a saved run, with the hash of each member's gradient as the load found it. */
  public void restore(boolean used, double unit, double total, double scale, long[] gradients) {
    drop();
    guard.restore(gradients);
    this.used = used;
    this.unit = unit;
    this.total = total;
    this.scale = scale;
  }

  /** Adds the gradients, unless their weight is 0. */
  void add(Plan plan, double weight, Engine engine) {
    boolean clear = engine.zeroes();
    if (weight > 0) {
      double newUnit = Math.max(unit, weight);
      double keep = unit / newUnit;
      double share = weight / newUnit;
      double newTotal = total * keep + share;
      double newScale = newTotal == 1 ? 1 : Math.scalb(0.25, -Math.getExponent(newTotal));
      // Trainers repeat themselves, so this is probably the last one, and the norm can ride along.
      boolean measures = engine.needsNorm(plan) && count + 1 == previousCount;
      prepare(plan, Sums.of(keep * newScale / scale, share * newScale), clear);
      plan.run(measures ? Plan.Pass.ACCUMULATE_AND_MEASURE : Plan.Pass.ACCUMULATE, true, clear);
      measuredBy = measures ? plan : null;
      count++;
      unit = newUnit;
      total = newTotal;
      scale = newScale;
    } else if (clear) {
      plan.run(Plan.Pass.CLEAR, false, false);
    }
    used = true;
    guard.noteAccumulated(plan, clear);
  }

  /** Allocates all, before any sum is written. */
  private static void prepare(Plan plan, Sums sums, boolean clear) {
    for (Tensor tensor : plan.tensors) {
      Norms.in(tensor.prepareSum().values());
    }
    for (StepGroup group : plan.groups) {
      group.prepareToAdd(sums, clear);
    }
  }

  void drop() {
    previousCount = count;
    count = 0;
    unit = 0;
    total = 0;
    scale = 1;
    measuredBy = null;
  }
}
