package dev.lanestep.internal;

import java.util.Locale;

/** Refuses bad arguments. It boxes what it is given, so hot paths test their conditions inline. */
@SuppressWarnings("AnnotateFormatMethod") // The annotation would be a dependency.
public final class Arguments {
  private Arguments() {}

  public static void check(boolean condition, String format, Object... values) {
    if (!condition) {
      throw refusal(format, values);
    }
  }

  public static void checkSlice(String name, int arrayLength, int offset, int length) {
    if (offset < 0 || length < 0 || length > arrayLength - offset) {
      throw refusal(
          "%s: %d elements from offset %d do not fit an array of length %d",
          name, length, offset, arrayLength);
    }
  }

  public static boolean isRate(double rate) {
    return rate >= 0 && rate <= Float.MAX_VALUE;
  }

  public static double checkRate(double rate, long step) {
    if (!isRate(rate)) {
      throw refusal(
          "the learning rate must be finite as a float and not negative, but at step %d is %s",
          step, rate);
    }
    return rate;
  }

  public static IllegalArgumentException refusal(String format, Object... values) {
    return new IllegalArgumentException(String.format(Locale.ROOT, format, values));
  }
}
