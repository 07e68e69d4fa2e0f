package dev.lanestep.contract;

import java.util.SplittableRandom;

/** Inputs and comparisons that the tests share. */
final class Numbers {
  private Numbers() {}

  /** Seeded values between -1 and 1, the same in both precisions and on any JDK. */
  static double[] noise(int length, long seed) {
    SplittableRandom random = new SplittableRandom(seed);
    double[] values = new double[length];
    for (int i = 0; i < length; i++) {
      values[i] = (random.nextLong() >> 40) * 0x1p-23;
    }
    return values;
  }

  /** Checks that every value is within a relative 1e-5 of {@code expected}. */
  static void assertAll(double[] values, double expected) {
    assertAll(values, expected, 1e-5);
  }

  static void assertAll(double[] values, double expected, double relative) {
    assertClose(values, Layer.filled(values.length, expected), relative * Math.abs(expected));
  }

  static void assertClose(double[] values, double[] expected, double absolute) {
    if (values.length == 0 || values.length != expected.length) {
      throw new AssertionError(values.length + " values, against " + expected.length);
    }
    for (int i = 0; i < values.length; i++) {
      if (!(Math.abs(values[i] - expected[i]) <= absolute)) {
        throw new AssertionError(
            "element %d is %s, not %s within %s".formatted(i, values[i], expected[i], absolute));
      }
    }
  }
}
