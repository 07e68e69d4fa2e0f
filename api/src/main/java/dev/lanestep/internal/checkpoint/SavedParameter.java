package dev.lanestep.internal.checkpoint;

import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * What a checkpoint says of a parameter beside its arrays. Version 2 has it as one short line.
 *
 * @param rule the number of its rule
 * @param width that of a table's rows, or 0 for a dense parameter
 * @param sumAt where its accumulator starts among the {@link PackedSums}, or -1 if it has none
 * @param rowsAt the same for the numbers of a table's accumulated rows
 * @param rows how many of those there are
 */
record SavedParameter(
    int rule, long steps, int width, boolean frozen, long sumAt, long rowsAt, int rows) {
  static final String ROLE = "parameter";
  static final String RULES = "rule";

  // The history of its rates, if its rule has one.
  static final String PEAK_RATE = "peak_rate";
  static final String STEPS_AVERAGED = "steps_averaged";

  private static final Pattern LINE =
      Pattern.compile(
          "(\\d+) (\\d+) (\\d+) (?:(frozen)|trains(?: (\\d{1,15})(?: (\\d{1,15}) (\\d+))?)?)");

  /** Null if the line is not one that {@link #line} could have returned. */
  static @Nullable SavedParameter parse(String line) {
    Matcher fields = LINE.matcher(line);
    try {
      return !fields.matches()
          ? null
          : new SavedParameter(
              Integer.parseInt(fields.group(1)),
              Long.parseLong(fields.group(2)),
              Integer.parseInt(fields.group(3)),
              fields.group(4) != null,
              fields.group(5) == null ? -1 : Long.parseLong(fields.group(5)),
              fields.group(6) == null ? -1 : Long.parseLong(fields.group(6)),
              fields.group(7) == null ? 0 : Integer.parseInt(fields.group(7)));
    } catch (NumberFormatException tooLarge) {
      return null;
    }
  }

  String line() {
    return (rule + " " + steps + " " + width + (frozen ? " frozen" : " trains"))
        + (sumAt < 0 ? "" : " " + sumAt)
        + (rowsAt < 0 ? "" : " " + rowsAt + " " + rows);
  }
}
