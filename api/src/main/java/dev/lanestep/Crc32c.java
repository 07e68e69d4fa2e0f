package dev.lanestep;

/**
 * Puts a CRC32C together from those of its parts, in any order, which lets threads share it. A CRC
 * is a polynomial over GF(2), held here with the coefficient of x^0 in the top bit.
 */
final class Crc32c {
  private static final int POLYNOMIAL = 0x82F63B78;
  private static final int X_TO_THE_8 = 1 << 23;

  private Crc32c() {}

  /**
   * What a part adds, by exclusive or, to the checksum of the whole: its own times x^(8n), where n
   * bytes follow it.
   */
  static int share(int checksum, long bytesAfter) {
    int shifted = checksum;
    int power = X_TO_THE_8;
    for (long n = bytesAfter; n != 0; n >>>= 1) {
      if ((n & 1) != 0) {
        shifted = multiply(shifted, power);
      }
      power = multiply(power, power);
    }
    return shifted;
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
