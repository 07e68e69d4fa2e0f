package dev.lanestep;

import java.util.Locale;

/** Refuses bad arguments. It boxes what it is given, so hot paths test their conditions inline. */
@SuppressWarnings("AnnotateFormatMethod") // The annotation would be a dependency.
final class Arguments {
  private Arguments() {}

  static void check(boolean condition, String format, Object... values) {
    if (!condition) {
      throw refusal(format, values);
    }
  }

  static void checkSlice(String name, int arrayLength, int offset, int length) {
    if (offset < 0 || length < 0 || length > arrayLength - offset) {
      throw refusal(
          "%s: %d elements from offset %d do not fit an array of length %d",
          name, length, offset, arrayLength);
    }
  }

  static IllegalArgumentException refusal(String format, Object... values) {
    return new IllegalArgumentException(String.format(Locale.ROOT, format, values));
  }
}
