package dev.lanestep.reference;

/**
 * The values that a correct implementation may have computed. Running a formula on intervals is its
 * error analysis: each operation widens the result by what rounding could add, in the precision of
 * the left operand.
 */
public record Interval(double low, double high, Precision precision) {
  /**
   * An operation's allowance: one rounding each for its result, for a coefficient that was narrowed
   * first, for the reference's own arithmetic, and for grouping the formula differently.
   */
  private static final int ROUNDINGS = 4;

  /** Whether the reference makes any claim about this value. */
  public boolean isBounded() {
    return Double.isFinite(low);
  }

  /** Whether {@code value} is allowed. */
  public boolean contains(double value) {
    return !isBounded() || (low <= value && value <= high);
  }

  /** The largest magnitude allowed. */
  public double largest() {
    return Math.max(Math.abs(low), Math.abs(high));
  }

  /** The smallest magnitude allowed. */
  public double smallest() {
    return Math.max(0, Math.max(low, -high));
  }

  Interval plus(Interval other) {
    return rounded(low + other.low, high + other.high);
  }

  Interval plus(double constant) {
    return rounded(low + constant, high + constant);
  }

  Interval minus(Interval other) {
    return rounded(low - other.high, high - other.low);
  }

  Interval times(Interval other) {
    return hull(low * other.low, low * other.high, high * other.low, high * other.high);
  }

  Interval times(double constant) {
    return times(precision.exact(constant));
  }

  Interval over(Interval other) {
    return other.smallest() > 0
        ? hull(low / other.low, low / other.high, high / other.low, high / other.high)
        : precision.unbounded();
  }

  Interval squared() {
    return rounded(smallest() * smallest(), largest() * largest());
  }

  /** The root of a value that is known not to be negative. */
  Interval sqrt() {
    return rounded(Math.sqrt(Math.max(0, low)), Math.sqrt(high));
  }

  Interval max(Interval other) {
    return precision.between(Math.max(low, other.low), Math.max(high, other.high));
  }

  /** Allows both, and all that is between them. */
  Interval or(Interval other) {
    return precision.between(Math.min(low, other.low), Math.max(high, other.high));
  }

  /** Clamped to a magnitude, which may itself have been rounded. */
  Interval clamped(double limit) {
    return isBounded()
        ? rounded(Math.min(Math.max(low, -limit), limit), Math.min(Math.max(high, -limit), limit))
        : this;
  }

  /** From -1 to 1 wherever rounding could decide the sign. */
  Interval sign() {
    return isBounded() ? precision.between(Math.signum(low), Math.signum(high)) : this;
  }

  /** Allows an absolute error. */
  Interval within(double error) {
    return precision.between(low - error, high + error);
  }

  /** Allows 0 in place of anything smaller than {@code threshold}. */
  Interval flushedBelow(double threshold) {
    return smallest() < threshold ? precision.between(Math.min(low, 0), Math.max(high, 0)) : this;
  }

  /** Allows rounding to either neighbour with the 8 significant bits of a bfloat16. */
  Interval inBfloat16() {
    return precision.between(-bfloat16Above(-low), bfloat16Above(high));
  }

  private static double bfloat16Above(double value) {
    double spacing = Math.scalb(1.0, Math.max(Math.getExponent(value), Float.MIN_EXPONENT) - 7);
    return Math.ceil(value / spacing) * spacing;
  }

  private Interval hull(double a, double b, double c, double d) {
    return rounded(
        Math.min(Math.min(a, b), Math.min(c, d)), Math.max(Math.max(a, b), Math.max(c, d)));
  }

  /** Underflow is allowed a whole {@code minNormal}, as it may happen at a folded scale. */
  private Interval rounded(double from, double to) {
    double relative = ROUNDINGS * precision.roundoff;
    return precision.between(
        from - (relative * Math.abs(from) + precision.minNormal),
        to + (relative * Math.abs(to) + precision.minNormal));
  }

  @Override
  public String toString() {
    return low == high ? String.valueOf(low) : "[" + low + ", " + high + "]";
  }
}
