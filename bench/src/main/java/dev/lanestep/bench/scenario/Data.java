package dev.lanestep.bench.scenario;

import java.nio.FloatBuffer;
import java.util.Arrays;
import java.util.SplittableRandom;

/** The inputs, the same for every contender. */
public final class Data {
  public static final int SPARSE_ROWS = 1000;
  public static final int SPARSE_WIDTH = 64;

  /** So many different batches of rows that a table's touched rows do not stay in cache. */
  static final int SPARSE_BATCHES = 256;

  private static final int PERIOD = 4099;
  private static final float[] WEIGHTS = pattern(1, 1e-3);
  private static final float[] GRADIENTS = pattern(2, 0.1);

  private Data() {}

  public static float[] weights(int length) {
    return repeat(WEIGHTS, new float[length]);
  }

  public static float[] gradients(int length) {
    return refill(new float[length]);
  }

  public static float[] refill(float[] gradients) {
    return repeat(GRADIENTS, gradients);
  }

  public static void refill(FloatBuffer gradients) {
    for (int at = 0; at < gradients.limit(); at += PERIOD) {
      gradients.put(at, GRADIENTS, 0, Math.min(PERIOD, gradients.limit() - at));
    }
  }

  public static double[] widen(float[] values) {
    double[] wide = new double[values.length];
    Arrays.setAll(wide, i -> values[i]);
    return wide;
  }

  /** Batches of random rows, repeats allowed. Each starts with row 0, whose update is checked. */
  public static int[][] rowBatches(int tableRows) {
    SplittableRandom random = new SplittableRandom(3);
    int[][] batches = new int[SPARSE_BATCHES][SPARSE_ROWS];
    for (int[] batch : batches) {
      Arrays.setAll(batch, i -> i == 0 ? 0 : random.nextInt(tableRows));
    }
    return batches;
  }

  /** Values of either sign and never near zero. */
  private static float[] pattern(long seed, double size) {
    SplittableRandom random = new SplittableRandom(seed);
    float[] values = new float[PERIOD];
    for (int i = 0; i < PERIOD; i++) {
      values[i] = (float) (random.nextDouble(0.5, 1) * (random.nextBoolean() ? size : -size));
    }
    return values;
  }

  private static float[] repeat(float[] pattern, float[] target) {
    for (int at = 0; at < target.length; at += PERIOD) {
      System.arraycopy(pattern, 0, target, at, Math.min(PERIOD, target.length - at));
    }
    return target;
  }
}
