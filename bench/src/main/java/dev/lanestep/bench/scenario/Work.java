package dev.lanestep.bench.scenario;

/** What one timed call does. */
public enum Work {
  /** The update alone, unchecked as PyTorch's is. */
  BARE(0),
  /** The update alone, in double precision. */
  DOUBLE(0),
  /** The default step: a norm that checks the gradients, and the update. */
  CHECKED(0),
  /** Norm, clip, update and zeroing. The gradients are refilled, untimed, before each call. */
  WHOLE(0),
  ACCUMULATE4(4),
  ACCUMULATE16(16),
  /** Summing and applying the gradients of some rows of a table. */
  SPARSE(0);

  /** Below the norm of any benchmark's gradients, so that clipping always has an effect. */
  public static final double CLIP = 0.1;

  public final int microBatches;

  Work(int microBatches) {
    this.microBatches = microBatches;
  }

  public boolean takesNorm() {
    return this == CHECKED || this == WHOLE;
  }
}
