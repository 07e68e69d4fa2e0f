package dev.lanestep;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/**
 * Numbers the keys that an optimizer's checkpoint may have. What a header says of them then fits in
 * arrays, and no key's text is kept, of which a model has six or more for each parameter.
 */
final class Keys {
  static final Key FORMAT = new Key(0, "format", null);
  static final Key VERSION = new Key(1, "version", null);
  static final Key STEP = new Key(2, "step", null);
  static final Key ACCUMULATING = new Key(3, "accumulating", null);
  static final Key UNIT = new Key(4, "accumulation_unit", null);
  static final Key TOTAL = new Key(5, "accumulation_total", null);

  /** The tensor that ends every file: the CRC32C of all bytes before it. */
  static final Key CHECKSUM = new Key(6, "checksum", null);

  static final Key SCALE = new Key(7, "accumulation_scale", null);

  static final int UNKNOWN = -1;

  private static final List<String> GLOBAL =
      Stream.of(FORMAT, VERSION, STEP, ACCUMULATING, UNIT, TOTAL, CHECKSUM, SCALE)
          .map(Key::role)
          .toList();
  private static final int LONGEST_ROLE = 64;

  final List<SavedTensor<?>> tensors = new ArrayList<>();
  final int count;

  /** No key has more characters than this. */
  final int longest;

  private final Map<String, SavedTensor<?>> byName = new HashMap<>();

  Keys(Model model) {
    int next = GLOBAL.size();
    int longestName = 0;
    for (Tensor<?> tensor : model.tensors) {
      String name = escape(tensor.parameter.name());
      SavedTensor<?> saved = new SavedTensor<>(tensor, name, next);
      tensors.add(saved);
      byName.put(name, saved);
      next += saved.roles();
      longestName = Math.max(longestName, name.length());
    }
    count = next;
    longest = LONGEST_ROLE + longestName;
  }

  /** The number of the key with this text, or {@link #UNKNOWN}. */
  int numberOf(String text) {
    int slash = text.indexOf('/');
    if (slash < 0) {
      return GLOBAL.indexOf(text);
    }
    SavedTensor<?> saved = byName.get(text.substring(slash + 1));
    return saved == null ? UNKNOWN : saved.numberOf(text.substring(0, slash));
  }

  /** Names an unknown key in a message: by its parameter, if that is what is unknown. */
  String describeUnknown(String text) {
    String name = text.substring(text.indexOf('/') + 1);
    boolean isParameter = !name.equals(text) && !byName.containsKey(name);
    return isParameter ? "parameter \"" + name + "\"" : "the key \"" + text + "\"";
  }

  /** Writes {@code %} and unpaired surrogates, which UTF-8 cannot hold, as {@code %XXXX}. */
  private static String escape(String name) {
    StringBuilder escaped = new StringBuilder(name.length());
    for (int i = 0, point; i < name.length(); i += Character.charCount(point)) {
      point = name.codePointAt(i);
      if (point == '%' || Character.getType(point) == Character.SURROGATE) {
        escaped.append('%').append(HexFormat.of().withUpperCase().toHexDigits((char) point));
      } else {
        escaped.appendCodePoint(point);
      }
    }
    return escaped.length() == name.length() ? name : escaped.toString(); // Shared if unchanged.
  }
}
