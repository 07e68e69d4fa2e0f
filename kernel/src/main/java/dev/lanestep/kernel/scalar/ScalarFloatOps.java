package dev.lanestep.kernel.scalar;

import dev.lanestep.kernel.ArrayOps;
import java.util.Arrays;

/** {@link ArrayOps}, an element at a time. The vector back end inherits it for its tails. */
public class ScalarFloatOps implements ArrayOps<float[]> {
  private static final int LINE = 64 / Float.BYTES;
  private static final float[] ZEROS = new float[1024];

  @Override
  public void scale(
      float[] target, int targetAt, float[] source, int sourceAt, double factor, int length) {
    float f = (float) factor;
    // Two passes, as C2 auto-vectorizes neither a copy nor a product between different offsets.
    System.arraycopy(source, sourceAt, target, targetAt, length);
    for (int i = targetAt; i < targetAt + length; i++) {
      target[i] *= f;
    }
  }

  @Override
  public void addScaled(
      float[] target, int targetAt, float[] source, int sourceAt, double factor, int length) {
    float f = (float) factor;
    if (targetAt == sourceAt) { // The only form that C2 auto-vectorizes.
      for (int i = targetAt; i < targetAt + length; i++) {
        target[i] += source[i] * f;
      }
    } else {
      for (int i = 0; i < length; i++) {
        target[targetAt + i] += source[sourceAt + i] * f;
      }
    }
  }

  @Override
  public void clamp(
      float[] target, int targetAt, float[] source, int sourceAt, double limit, int length) {
    float high = (float) limit;
    System.arraycopy(source, sourceAt, target, targetAt, length);
    for (int i = targetAt; i < targetAt + length; i++) {
      target[i] = Math.max(Math.min(target[i], high), -high);
    }
  }

  @Override
  public final double sumSquares(float[] values, int at, int length, float[] partials) {
    int whole = length - length % PARTIALS;
    sumPartials(values, at, whole, partials);
    double sum = 0;
    for (int i = 0; i < PARTIALS; i += 4) {
      sum += (partials[i] + partials[i + 1]) + (partials[i + 2] + partials[i + 3]);
    }
    float tail = 0;
    for (int i = at + whole; i < at + length; i++) {
      tail += values[i] * values[i];
    }
    return sum + tail;
  }

  /**
   * Treats the values as rows of {@link #PARTIALS} and sums the squares of each column: four rows
   * at a time, which hides the latency of addition, and then singly.
   */
  protected void sumPartials(float[] values, int at, int length, float[] partials) {
    int end = at + length;
    int foursEnd = end - length % (4 * PARTIALS);
    for (int column = 0; column < PARTIALS; column++) {
      float sum = 0;
      for (int row = at; row < foursEnd; row += 4 * PARTIALS) {
        float a = values[row + column];
        float b = values[row + column + PARTIALS];
        float c = values[row + column + 2 * PARTIALS];
        float d = values[row + column + 3 * PARTIALS];
        sum += (a * a + b * b) + (c * c + d * d);
      }
      for (int row = foursEnd; row < end; row += PARTIALS) {
        sum += values[row + column] * values[row + column];
      }
      partials[column] = sum;
    }
  }

  @Override
  public void flush(float[] values, int at, int length, double threshold) {
    float t = (float) threshold;
    for (int i = at; i < at + length; i++) {
      if (Math.abs(values[i]) < t) {
        values[i] = 0;
      }
    }
  }

  @Override
  public final double touchRows(float[] table, int width, int[] rows, int from, int to) {
    int reach = Math.min(width, 8 * LINE); // Further on, the hardware's prefetcher takes over.
    float sum = 0;
    for (int column = 0; column < reach + LINE - 1; column += LINE) {
      int inRow = Math.min(column, reach - 1);
      for (int i = from; i < to; i++) {
        sum += table[rows[i] * width + inRow];
      }
    }
    return sum;
  }

  @Override
  public void fill(float[] values, int at, int length, double value) {
    Arrays.fill(values, at, at + length, (float) value);
  }

  @Override
  public final boolean isZero(float[] values, int at, int length) {
    for (int done = 0; done < length; done += ZEROS.length) {
      int n = Math.min(ZEROS.length, length - done);
      if (!Arrays.equals(values, at + done, at + done + n, ZEROS, 0, n)) {
        return false;
      }
    }
    return true;
  }

  @Override
  public final int indexPast(float[] values, int at, int length, double limit) {
    for (int i = at; i < at + length; i++) {
      if (!(Math.abs(values[i]) <= limit)) {
        return i;
      }
    }
    return -1;
  }
}
