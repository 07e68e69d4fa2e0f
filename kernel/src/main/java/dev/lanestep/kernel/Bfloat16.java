package dev.lanestep.kernel;

/**
 * The upper half of a float. Storing adds 16 bits of noise and cuts the lower half off, which
 * rounds away from zero with a probability equal to the fraction that is lost.
 *
 * <p>Two values share an int, so that nothing moves across lanes; C2 on JDK 17 does not reliably
 * compile a conversion from shorts. Two arrays of state are {@link Form#PAIRED}: the first is in
 * the high halves. One alone is {@link Form#FOLDED}: 1,024 elements in the high halves, the next
 * 1,024 in the low halves of the same ints, and so on. No int is in two chunks.
 */
public final class Bfloat16 {
  /** The bits of a float that are kept. */
  public static final int HIGH = 0xFFFF0000;

  /** 2^32 over the golden ratio: its multiples spread evenly over both halves of an int. */
  public static final int NOISE_STRIDE = 0x9E3779B9;

  private static final int FOLD = 1024;
  private static final int ORIGIN = 2 * FOLD - Chunks.LEAD;

  private Bfloat16() {}

  /** The value in the half that a left shift by 0 or 16 brings to the top. */
  public static float widen(int word, int shift) {
    return Float.intBitsToFloat(widenBits(word, shift));
  }

  public static int widenBits(int word, int shift) {
    return (word << shift) & HIGH;
  }

  /** The word with one half replaced. Each half takes its own half of the noise. */
  public static int narrow(int word, int shift, float value, int noise) {
    return narrowBits(word, shift, Float.floatToRawIntBits(value), noise);
  }

  public static int narrowBits(int word, int shift, int value, int noise) {
    int bits = (value + ((noise << shift) >>> 16)) & HIGH;
    return (word & ~(HIGH >>> shift)) | (bits >>> shift);
  }

  /** The int that holds an element of a folded array. */
  public static int foldedWord(int element) {
    return ((element + ORIGIN) >>> 11) * FOLD + ((element + ORIGIN) & (FOLD - 1)) - (ORIGIN - FOLD);
  }

  public static int foldedShift(int element) {
    return ((element + ORIGIN) & FOLD) == 0 ? 0 : 16;
  }

  /** How many elements from this one on are in the same half of consecutive ints. */
  public static int untilFold(int element) {
    return FOLD - ((element + ORIGIN) & (FOLD - 1));
  }

  /** The ints of a folded array. */
  public static int foldedWords(int length) {
    int last = length - 1;
    return length == 0 ? 0 : foldedWord(last) + (foldedShift(last) == 0 ? 1 : untilFold(last));
  }
}
