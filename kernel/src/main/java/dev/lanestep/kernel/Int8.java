package dev.lanestep.kernel;

import java.util.stream.IntStream;

/**
 * The words of {@link Bfloat16}, packed into a byte for each half.
 *
 * <p>A sheet is 512 words, as 32 rows of 16 columns. A block is one half of one column, so that no
 * vector is ever reduced across its lanes. Its scale is a {@code base} and a {@code spacing}, and a
 * byte other than 0 stands for the bits {@code base + byte * spacing}, with a sign in its top bit
 * if the state has one. The spacing is the smallest power of two at which the block fits, up to 32:
 * from 8 significant bits for values that are alike, down to 3 for values far apart.
 *
 * <p>The words before the first sheet are kept as they are, so no sheet is in two chunks. A sheet
 * is stored as 16 ints of scales, and then 16 for every two rows that it has.
 */
public final class Int8 {
  /** The words before the first sheet. */
  public static final int HEAD = Chunks.LEAD;

  public static final int COLUMNS = 16;
  public static final int SHEET = 32 * COLUMNS;
  public static final int PACKED_SHEET = COLUMNS + SHEET / 2;

  /** Where, in the array of words to be packed, the key of their noise is. */
  public static final int KEY = 0;

  /** With that key added, a byte of noise for each byte of a sheet. */
  @SuppressWarnings("MutablePublicArray") // Vectors are loaded only from arrays.
  public static final int[] NOISE =
      IntStream.range(0, SHEET / 2).map(i -> i * Bfloat16.NOISE_STRIDE).toArray();

  private Int8() {}

  /** The first word of the sheet that a word is in. */
  public static int sheetStart(int word) {
    return word - ((word - HEAD) & (SHEET - 1));
  }

  /** Where that sheet is stored. */
  public static int packedAt(int word) {
    return HEAD + (word - HEAD) / SHEET * PACKED_SHEET;
  }

  /** The ints that so many words are packed into. */
  public static int packedLength(int words) {
    return words <= HEAD ? words : rowAt(words - 1) + COLUMNS;
  }

  /** One value, by the definition above; {@code shift} is that of {@link Bfloat16#widen}. */
  public static float value(int[] packed, int word, int shift, boolean signed) {
    if (word < HEAD) {
      return Bfloat16.widen(packed[word], shift);
    }
    int column = (word - HEAD) % COLUMNS;
    int scale = packed[packedAt(word) + column] << shift >>> 16;
    int spacing = Integer.lowestOneBit(scale);
    int stored = packed[rowAt(word) + column] << (shift + (word - HEAD) / COLUMNS % 2 * 8) >>> 24;
    int sign = signed ? stored & 0x80 : 0;
    int bits = stored == sign ? 0 : (scale - spacing) / 2 + (stored - sign) * spacing;
    return Bfloat16.widen((sign << 8) | bits, 16);
  }

  private static int rowAt(int word) {
    return packedAt(word) + COLUMNS + (word - sheetStart(word)) / (2 * COLUMNS) * COLUMNS;
  }
}
