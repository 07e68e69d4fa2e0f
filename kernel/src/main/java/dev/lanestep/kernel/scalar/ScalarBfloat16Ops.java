package dev.lanestep.kernel.scalar;

import dev.lanestep.kernel.Bfloat16Ops;

/** {@link Bfloat16Ops}, a pair at a time. The vector back end inherits it for its tails. */
public class ScalarBfloat16Ops implements Bfloat16Ops {
  /** The bits of a float that bfloat16 keeps. */
  protected static final int HIGH = 0xFFFF0000;

  @Override
  public void widen(int[] packed, int at, float[] values, int pairs) {
    widenFrom(0, packed, at, values, pairs);
  }

  @Override
  public void narrow(float[] values, int[] packed, int at, int pairs, int key) {
    narrowFrom(0, values, packed, at, pairs, key);
  }

  /** Widens the pairs from {@code first} on. */
  protected static void widenFrom(int first, int[] packed, int at, float[] values, int pairs) {
    for (int i = first; i < pairs; i++) {
      values[i] = Float.intBitsToFloat(packed[at + i] & HIGH);
      values[pairs + i] = Float.intBitsToFloat(packed[at + i] << 16);
    }
  }

  /** Narrows the pairs from {@code first} on. */
  protected static void narrowFrom(
      int first, float[] values, int[] packed, int at, int pairs, int key) {
    for (int i = first; i < pairs; i++) {
      int noise = key + (at + i) * NOISE_STRIDE;
      int high = Float.floatToRawIntBits(values[i]) + (noise >>> 16);
      int low = Float.floatToRawIntBits(values[pairs + i]) + (noise & ~HIGH);
      packed[at + i] = (high & HIGH) | (low >>> 16);
    }
  }
}
