package dev.lanestep.internal.checkpoint;

import static dev.lanestep.internal.checkpoint.SavedArray.ACCUMULATED_ROWS;
import static dev.lanestep.internal.checkpoint.SavedArray.ACCUMULATOR;
import static dev.lanestep.internal.checkpoint.SavedArray.WEIGHTS;

import dev.lanestep.internal.rule.Options;
import dev.lanestep.internal.safetensors.Dtype;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;

/** All that a checkpoint says of a run but its elements; docs/checkpoints.md has the format. */
record SavedRun(long steps, Pending pending, List<Member> members) {
  static final String FORMAT_NAME = "lanestep";
  static final int FORMAT_VERSION = 1;

  // The keys of the metadata. STEP is also a role of each parameter, as RULE and FROZEN are.
  static final String FORMAT = "format";
  static final String VERSION = "version";
  static final String ACCUMULATING = "accumulating";
  static final String UNIT = "accumulation_unit";
  static final String TOTAL = "accumulation_total";
  static final String SCALE = "accumulation_scale";
  static final String STEP = "step";
  static final String RULE = "rule";
  static final String FROZEN = "frozen";

  /** The micro-batches that wait for a step; {@code total} is 0 if there are none. */
  record Pending(boolean accumulating, double unit, double total, double scale) {}

  /** A parameter as it was built. A dense one is one row; {@code name} is escaped. */
  record Built(
      String name,
      Options rule,
      Dtype dtype,
      List<String> state,
      Dtype stateDtype,
      boolean table,
      int rows,
      int width) {}

  /** A parameter and how far it has come; {@code pendingRows} are those in its accumulator. */
  record Member(Built built, long steps, boolean frozen, int pendingRows) {}

  /** The tensors of the file, parameter by parameter. */
  List<SavedArray> arrays() {
    List<SavedArray> arrays = new ArrayList<>();
    for (int i = 0; i < members.size(); i++) {
      Built built = members.get(i).built;
      arrays.add(array(i, WEIGHTS, built.dtype, built.rows));
      for (String state : built.state) {
        arrays.add(array(i, state, built.stateDtype, built.rows));
      }
      if (pending.total > 0 && !members.get(i).frozen) {
        int rows = members.get(i).pendingRows;
        arrays.add(array(i, ACCUMULATOR, built.dtype, rows));
        if (built.table) {
          List<Long> shape = List.of((long) rows);
          arrays.add(new SavedArray(i, built.name, ACCUMULATED_ROWS, Dtype.I32, shape, rows));
        }
      }
    }
    return arrays;
  }

  private SavedArray array(int parameter, String role, Dtype dtype, int rows) {
    Built built = members.get(parameter).built;
    int length = built.table ? rows * built.width : built.width;
    List<Long> shape =
        built.table ? List.of((long) rows, (long) built.width) : List.of((long) length);
    return new SavedArray(parameter, built.name, role, dtype, shape, length);
  }

  /** No key of the file has more characters than this. */
  int longestKey() {
    int longestRole = 64;
    return longestRole + members.stream().mapToInt(m -> m.built.name.length()).max().orElse(0);
  }

  /** Writes {@code %} and unpaired surrogates, which UTF-8 cannot hold, as {@code %XXXX}. */
  static String escape(String name) {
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
