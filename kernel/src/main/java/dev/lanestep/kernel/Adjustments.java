package dev.lanestep.kernel;

/**
 * The numbers that the derived loads and stores need, whatever the loop.
 *
 * @param limit see {@link Form#CLAMPS}
 * @param rootOfScale see {@link Form#RESCALES}; the scale itself may be past the range of a float
 * @param thresholds see {@link Form#FLUSHES}; one for each array of state, above 0
 * @param step the step count, on which the rounding to {@link Bfloat16} depends
 */
@SuppressWarnings("ArrayRecordComponent") // A kernel reads it, and nothing compares two.
public record Adjustments(double limit, double rootOfScale, double[] thresholds, long step) {
  public static final Adjustments NONE =
      new Adjustments(Double.POSITIVE_INFINITY, 1, new double[Form.MAX_OPERANDS], 0);
}
