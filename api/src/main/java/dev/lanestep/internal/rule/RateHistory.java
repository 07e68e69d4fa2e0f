package dev.lanestep.internal.rule;

/**
 * What a rule that averages its steps remembers of a parameter's rates. A step counts as the
 * highest rate so far does, raised to a power.
 *
 * @param peak the highest rate
 * @param count of all steps, with the last as 1. Unlike a sum of powers, it cannot leave the range
 *     of a double.
 */
public record RateHistory(double peak, double count) {
  public static final RateHistory NONE = new RateHistory(0, 0);

  public RateHistory after(double rate, double power) {
    if (rate > peak) {
      return new RateHistory(rate, count * StrictMath.pow(peak / rate, power) + 1);
    }
    return peak == 0 && power > 0 ? NONE : new RateHistory(peak, count + 1);
  }

  /** It is 0 while no step has counted. */
  public double shareOfLastStep() {
    return count == 0 ? 0 : 1 / count;
  }
}
