package dev.lanestep.reference;

/** The floating-point format that an optimizer under test computes in. */
public enum Precision {
  FLOAT(0x1p-24, Float.MIN_VALUE, Float.MIN_NORMAL, Float.MAX_VALUE),
  DOUBLE(0x1p-53, Double.MIN_VALUE, Double.MIN_NORMAL, Double.MAX_VALUE);

  /** The largest relative error of one rounding. */
  public final double roundoff;

  /** The smallest value above 0. */
  public final double minValue;

  /** The smallest value with full precision. */
  public final double minNormal;

  /** The largest finite value. */
  public final double max;

  Precision(double roundoff, double minValue, double minNormal, double max) {
    this.roundoff = roundoff;
    this.minValue = minValue;
    this.minNormal = minNormal;
    this.max = max;
  }

  /** The nearest value of this format. */
  public double round(double value) {
    return this == FLOAT ? (double) (float) value : value;
  }

  /** A value that is known without error; unbounded if it is not finite. */
  public Interval exact(double value) {
    return between(value, value);
  }

  /** The values from {@code low} to {@code high}; unbounded if one of them could overflow. */
  public Interval between(double low, double high) {
    return low >= -max && high <= max ? new Interval(low, high, this) : unbounded();
  }

  /** Any value at all, NaN included. */
  public Interval unbounded() {
    return new Interval(Double.NEGATIVE_INFINITY, Double.POSITIVE_INFINITY, this);
  }
}
