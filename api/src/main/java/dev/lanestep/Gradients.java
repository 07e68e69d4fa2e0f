package dev.lanestep;

import dev.lanestep.kernel.ArrayOps;
import dev.lanestep.kernel.ElementType;
import java.lang.reflect.Array;

/**
 * Gradient arithmetic in SIMD lanes, for trainers that form per-example gradients themselves. Every
 * method runs on the calling thread, and throws {@link IllegalArgumentException} before it writes
 * anything if an argument is bad.
 */
public final class Gradients {
  private Gradients() {}

  /** Adds {@code scale source} to {@code sum}, which must be equally long. */
  public static void addScaled(float[] sum, float[] source, double scale) {
    checkLength("source", source.length, "sum", sum.length);
    addScaled(sum, 0, source, 0, sum.length, scale);
  }

  /** Adds {@code scale source} to {@code sum}, which must be equally long. */
  public static void addScaled(double[] sum, double[] source, double scale) {
    checkLength("source", source.length, "sum", sum.length);
    addScaled(sum, 0, source, 0, sum.length, scale);
  }

  /**
   * Adds a scaled slice to a slice of {@code sum}. The two may coincide, but not overlap in part.
   */
  public static void addScaled(
      float[] sum, int sumOffset, float[] source, int sourceOffset, int length, double scale) {
    checkSlices(sum.length, sumOffset, source.length, sourceOffset, length, sum == source);
    checkScale(scale, ElementType.FLOAT);
    Ops.of(ElementType.FLOAT).get().addScaled(sum, sumOffset, source, sourceOffset, scale, length);
  }

  /**
   * Adds a scaled slice to a slice of {@code sum}. The two may coincide, but not overlap in part.
   */
  public static void addScaled(
      double[] sum, int sumOffset, double[] source, int sourceOffset, int length, double scale) {
    checkSlices(sum.length, sumOffset, source.length, sourceOffset, length, sum == source);
    checkScale(scale, ElementType.DOUBLE);
    Ops.of(ElementType.DOUBLE).get().addScaled(sum, sumOffset, source, sourceOffset, scale, length);
  }

  /**
   * Overwrites {@code mean} with the weighted mean of the rows, in one pass over memory.
   *
   * @param weights one for each row, finite, not negative and not all 0; a row of weight 0 is not
   *     read
   */
  public static void weightedMean(float[] mean, float[][] rows, double[] weights) {
    weightedMean(ElementType.FLOAT, mean, rows, weights);
  }

  /** As {@link #weightedMean(float[], float[][], double[])}, in double precision. */
  public static void weightedMean(double[] mean, double[][] rows, double[] weights) {
    weightedMean(ElementType.DOUBLE, mean, rows, weights);
  }

  private static <A> void weightedMean(ElementType<A> type, A mean, A[] rows, double[] weights) {
    int length = Array.getLength(mean);
    double total = totalWeight(mean, rows, weights);
    ArrayOps<A> ops = Ops.of(type).get();
    for (int chunk = 0; chunk < Chunks.count(length); chunk++) {
      int at = Chunks.start(chunk);
      int n = Chunks.length(chunk, length);
      ops.fill(mean, at, n, 0);
      for (int row = 0; row < rows.length; row++) {
        if (weights[row] != 0) {
          ops.addScaled(mean, at, rows[row], at, weights[row] / total, n);
        }
      }
    }
  }

  /** The L2 norm, right even where the squares would overflow or underflow. */
  public static double norm(float[] values) {
    return norm(ElementType.FLOAT, values, values.length);
  }

  /** The L2 norm, right even where the squares would overflow or underflow. */
  public static double norm(double[] values) {
    return norm(ElementType.DOUBLE, values, values.length);
  }

  private static <A> double norm(ElementType<A> type, A values, int length) {
    return Norms.of(Ops.of(type).get(), values, length, new Workspace.Scratch<>(type));
  }

  private static <A> double totalWeight(A mean, A[] rows, double[] weights) {
    checkLength("weights", weights.length, "rows", rows.length);
    double total = 0;
    for (int row = 0; row < rows.length; row++) {
      if (rows[row] == null || rows[row] == mean) {
        throw Arguments.refusal("row %d is %s", row, rows[row] == null ? "null" : "also the mean");
      }
      if (Array.getLength(rows[row]) != Array.getLength(mean)) {
        checkLength("row " + row, Array.getLength(rows[row]), "mean", Array.getLength(mean));
      }
      if (!(weights[row] >= 0 && Double.isFinite(weights[row]))) {
        throw Arguments.refusal(
            "weight %d must be finite and not negative, but is %s", row, weights[row]);
      }
      total += weights[row];
    }
    Arguments.check(
        total > 0 && Double.isFinite(total),
        "the weights must have a finite sum above 0, not %s",
        total);
    return total;
  }

  private static void checkScale(double scale, ElementType<?> type) {
    if (!(Math.abs(scale) <= type.max())) {
      throw Arguments.refusal("the scale must be finite as a %s, but is %s", type, scale);
    }
  }

  private static void checkLength(String name, int length, String other, int expected) {
    if (length != expected) {
      throw Arguments.refusal(
          "%s has length %d, but %s has length %d", name, length, other, expected);
    }
  }

  private static void checkSlices(
      int sumLength, int sumOffset, int sourceLength, int sourceOffset, int length, boolean same) {
    Arguments.checkSlice("sum", sumLength, sumOffset, length);
    Arguments.checkSlice("source", sourceLength, sourceOffset, length);
    if (same && sumOffset != sourceOffset && Math.abs(sumOffset - sourceOffset) < length) {
      throw Arguments.refusal(
          "sum at %d and source at %d overlap in their %d elements",
          sumOffset, sourceOffset, length);
    }
  }
}
