package dev.lanestep;

/**
 * Joins the CRC32Cs of adjacent runs of bytes, which lets threads share one checksum. A CRC is a
 * polynomial over GF(2), held here with the coefficient of x^0 in the top bit.
 */
final class Crc32c {
  private static final int POLYNOMIAL = 0x82F63B78;
  private static final int X_TO_THE_8 = 1 << 23;

  private Crc32c() {}

  /** Appending n bytes multiplies the first checksum by x^(8n), and adds the second. */
  static int join(int first, int second, int secondBytes) {
    int shifted = first;
    int power = X_TO_THE_8;
    for (int n = secondBytes; n != 0; n >>>= 1) {
      if ((n & 1) != 0) {
        shifted = multiply(shifted, power);
      }
      power = multiply(power, power);
    }
    return shifted ^ second;
  }

  private static int multiply(int a, int b) {
    int product = 0;
    for (; a != 0; a <<= 1) {
      product ^= b & (a >> 31);
      b = (b >>> 1) ^ (POLYNOMIAL & -(b & 1));
    }
    return product;
  }
}
