package dev.lanestep.internal.rule;

/** What a rule is told of the coming step, to fold into the scalars of its loops. */
public final class Now {
  /** A smaller gain could push the folded scalars out of the range of a float. */
  private static final double SMALLEST_FOLDED_GAIN = 0x1p-30;

  public final double rate;

  /** The number of the step, from 1. */
  public final long t;

  /** The global norm of the gradients after clipping, for a rule that has asked for it. */
  public final double norm;

  /** What stored gradients are still to be multiplied by, for averaging and clipping. */
  public final double storedGain;

  /** With this step, for a rule that has an {@linkplain Formula#averages average}. */
  public final RateHistory history;

  private double rootOfScale = 1;

  public Now(double rate, long t, double norm, double storedGain, RateHistory history) {
    this.rate = rate;
    this.t = t;
    this.norm = norm;
    this.storedGain = storedGain;
    this.history = history;
  }

  /** What the loop is to multiply gradients by. */
  public double gain() {
    return gainOver(1, 1);
  }

  /** The same, with a divisor of the rule's own. That may overflow, where its root does not. */
  public double gainOver(double divisor, double rootOfDivisor) {
    double gain = storedGain / divisor;
    if (gain >= SMALLEST_FOLDED_GAIN) {
      return gain;
    }
    rootOfScale = Math.sqrt(storedGain) / rootOfDivisor;
    return 1;
  }

  /** If not 1, the gain was too small to fold, and gradients are multiplied by this twice. */
  public double rootOfScale() {
    return rootOfScale;
  }
}
