package dev.lanestep.kernel;

/**
 * All that a kernel branches on, as the bits of a {@code long}: the flags below, the loop's own
 * options, and the kind of each operand.
 */
public final class Form {
  /** The elements are doubles. */
  public static final long DOUBLE = 1;

  /** The operand {@code weights} receives what would have been subtracted from it. */
  public static final long YIELDS = 1 << 1;

  /** The operand {@code gradients} is cleared once it has been read. */
  public static final long ZEROES = 1 << 2;

  /** Gradients are clamped to {@link Adjustments#limit} as they are read. */
  public static final long CLAMPS = 1 << 3;

  /** After that they are multiplied by {@link Adjustments#rootOfScale}, twice. */
  public static final long RESCALES = 1 << 4;

  /** All operands have the first one's offset, without which C2 vectorizes no scalar loop. */
  public static final long ONE_OFFSET = 1 << 5;

  /** State below its {@link Adjustments#thresholds} is stored as zero. */
  public static final long FLUSHES = 1 << 6;

  /** Some array of state does not start at 0. Otherwise, one register serves them all. */
  public static final long STATE_OFFSETS = 1 << 7;

  /** The bit of the loop's first option. */
  public static final long OPTION = 1 << 8;

  /** The kind of an operand whose base is a {@code float[]} or a {@code double[]}. */
  public static final int ARRAY = 0;

  /** Its base is a {@link NativeView}. */
  public static final int NATIVE = 1;

  /**
   * It is one of the first two arrays of state, which share an {@code int[]}: see {@link Bfloat16}.
   */
  public static final int PAIRED = 2;

  /** It is the first array of state, alone in an {@code int[]}. */
  public static final int FOLDED = 5;

  /**
   * As {@link #PAIRED}, but packed as {@link Int8} says. No kernel takes it until it is unpacked.
   */
  public static final int PAIRED_INT8 = 6;

  /** The same for {@link #FOLDED}. */
  public static final int FOLDED_INT8 = 7;

  /**
   * Its base is an array of equally long arrays. Only elementwise loops take it, and two such
   * operands only at one offset.
   */
  public static final int ROWS = 3;

  /** No loop takes it, so it has to be copied. */
  public static final int OPAQUE = 4;

  /** Added to a kind, if the operand is read and written with the opposite sign. */
  public static final int NEGATED = 8;

  public static final int MAX_OPERANDS = 8;

  private static final int FIRST_OPERAND_BIT = 16;
  private static final int BITS_PER_OPERAND = 4;
  private static final long KINDS = 0x77777777L << FIRST_OPERAND_BIT;

  private Form() {}

  /** The bits that say that the operand in this place is of this kind. */
  public static long operand(int operand, int kind) {
    return (long) kind << (FIRST_OPERAND_BIT + BITS_PER_OPERAND * operand);
  }

  /** An operand's kind, without its sign. */
  public static int kind(long form, int operand) {
    return (int) (form >> (FIRST_OPERAND_BIT + BITS_PER_OPERAND * operand)) & (NEGATED - 1);
  }

  /** Not 0 if the operand is negated. */
  public static int sign(long form, int operand) {
    return (int) (form >> (FIRST_OPERAND_BIT + BITS_PER_OPERAND * operand)) & NEGATED;
  }

  /** Whether a vector kernel can work on an operand of this kind in place. */
  public static boolean isReachable(int kind) {
    return kind != OPAQUE && kind != PAIRED_INT8 && kind != FOLDED_INT8;
  }

  /** The same form with bfloat16 in place of 8-bit state. */
  public static long unpacked(long form) {
    int paired = PAIRED_INT8 - PAIRED;
    int second = kind(form, 3) == PAIRED_INT8 ? paired : 0;
    return switch (kind(form, 2)) {
      case FOLDED_INT8 -> form - operand(2, FOLDED_INT8 - FOLDED);
      case PAIRED_INT8 -> form - operand(2, paired) - operand(3, second);
      default -> form;
    };
  }

  /** The same form with every operand in an array. */
  public static long inArrays(long form) {
    return form & ~KINDS;
  }
}
