package dev.lanestep;

import dev.lanestep.internal.Arguments;
import dev.lanestep.internal.memory.ElementType;
import dev.lanestep.internal.memory.Memory;
import dev.lanestep.internal.step.Norms;
import dev.lanestep.internal.step.Sums;
import dev.lanestep.kernel.Chunks;
import dev.lanestep.kernel.derived.AddScaledStep;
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
    Sums.run(new AddScaledStep(true, 1, scale), sum, sumOffset, source, sourceOffset, length);
  }

  /**
   * Adds a scaled slice to a slice of {@code sum}. The two may coincide, but not overlap in part.
   */
  public static void addScaled(
      double[] sum, int sumOffset, double[] source, int sourceOffset, int length, double scale) {
    checkSlices(sum.length, sumOffset, source.length, sourceOffset, length, sum == source);
    checkScale(scale, ElementType.DOUBLE);
    Sums.run(new AddScaledStep(true, 1, scale), sum, sumOffset, source, sourceOffset, length);
  }

  /**
   * Overwrites {@code mean} with the weighted mean of the rows, in one pass over memory.
   *
   * @param weights one for each row, finite, not negative and not all 0; a row of weight 0 is not
   *     read
   */
  public static void weightedMean(float[] mean, float[][] rows, double[] weights) {
    mean(Memory.ofArray("mean", mean), rows, weights);
  }

  /** As {@link #weightedMean(float[], float[][], double[])}, in double precision. */
  public static void weightedMean(double[] mean, double[][] rows, double[] weights) {
    mean(Memory.ofArray("mean", mean), rows, weights);
  }

  private static void mean(Memory mean, Object[] rows, double[] weights) {
    double total = totalWeight(mean.base, rows, weights);
    for (int chunk = 0; chunk < Chunks.count(mean.length); chunk++) {
      int at = Chunks.start(chunk, mean.length);
      int count = Chunks.start(chunk + 1, mean.length) - at;
      mean.clear(at, count);
      for (int row = 0; row < rows.length; row++) {
        if (weights[row] != 0) {
          Sums.run(
              new AddScaledStep(true, 1, weights[row] / total),
              mean.base,
              at,
              rows[row],
              at,
              count);
        }
      }
    }
  }

  /** The L2 norm, right even where the squares would overflow or underflow. */
  public static double norm(float[] values) {
    return Norms.of(Memory.ofArray("values", values));
  }

  /** The L2 norm, right even where the squares would overflow or underflow. */
  public static double norm(double[] values) {
    return Norms.of(Memory.ofArray("values", values));
  }

  private static double totalWeight(Object mean, Object[] rows, double[] weights) {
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

  private static void checkScale(double scale, ElementType type) {
    if (!(Math.abs(scale) <= type.max)) {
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
