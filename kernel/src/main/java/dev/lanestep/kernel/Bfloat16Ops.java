package dev.lanestep.kernel;

/**
 * Converts between floats and pairs of bfloat16 values. Of a run of {@code pairs} ints, the one at
 * {@code i} holds {@code values[i]} in its high half and {@code values[pairs + i]} in its low half,
 * so that neither direction has to move anything across lanes.
 */
public interface Bfloat16Ops {
  /** 2^32 over the golden ratio: its multiples spread evenly over both halves of an int. */
  int NOISE_STRIDE = 0x9E3779B9;

  /** Unpacks exactly. */
  void widen(int[] packed, int at, float[] values, int pairs);

  /**
   * Packs, rounding away from zero with a probability equal to the fraction that is cut off. The
   * pair at index {@code j} of {@code packed} takes its noise from {@code key + j NOISE_STRIDE}.
   */
  void narrow(float[] values, int[] packed, int at, int pairs, int key);
}
