package dev.lanestep.kernel.loop;

/** {@link Halves} of one int, in a class that loads without the Vector API. */
public final class ScalarHalves {
  private static final int TOPS = 0x80008000;

  private ScalarHalves() {}

  /** Of halves below 2^15. */
  public static int max(int a, int b) {
    return b + excess(a, b);
  }

  /** Of halves below 2^15. */
  public static int min(int a, int b) {
    return a - excess(a, b);
  }

  public static int mul(int a, int b) {
    return ((a & 0xFFFF0000) * (b >>> 16)) | ((a * b) & 0xFFFF);
  }

  /** The top bit of a half survives the subtraction unless it has to borrow. */
  private static int excess(int a, int b) {
    int difference = (a | TOPS) - b;
    int tops = difference & TOPS;
    return difference & (tops - (tops >>> 15));
  }
}
