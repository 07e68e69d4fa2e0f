package dev.lanestep;

import java.util.HexFormat;

/**
 * The keys of a checkpoint. A parameter's are {@code role/name}: no role has a slash and no other
 * key has one, so no choice of names can make two collide.
 */
final class Keys {
  static final String FORMAT = "format";
  static final String VERSION = "version";
  static final String ACCUMULATING = "accumulating";
  static final String UNIT = "accumulation_unit";
  static final String TOTAL = "accumulation_total";

  /** Alone, the optimizer's count; as a role, a parameter's. */
  static final String STEP = "step";

  static final String RULE = "rule";
  static final String FROZEN = "frozen";
  static final String WEIGHTS = "weights";
  static final String ACCUMULATOR = "accumulator";
  static final String ACCUMULATED_ROWS = "accumulated_rows";

  private Keys() {}

  /** Writes {@code %} and unpaired surrogates, which UTF-8 cannot hold, as {@code %XXXX}. */
  static String escape(String name) {
    if (name.codePoints().noneMatch(Keys::needsEscape)) {
      return name;
    }
    StringBuilder escaped = new StringBuilder();
    for (int point : name.codePoints().toArray()) {
      if (needsEscape(point)) {
        escaped.append('%').append(HexFormat.of().withUpperCase().toHexDigits((char) point));
      } else {
        escaped.appendCodePoint(point);
      }
    }
    return escaped.toString();
  }

  static String of(String role, String escapedName) {
    return role + '/' + escapedName;
  }

  private static boolean needsEscape(int point) {
    return point == '%' || (point >= Character.MIN_SURROGATE && point <= Character.MAX_SURROGATE);
  }
}
