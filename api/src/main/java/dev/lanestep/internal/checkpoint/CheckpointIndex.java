package dev.lanestep.internal.checkpoint;

import dev.lanestep.internal.safetensors.Header;
import dev.lanestep.internal.safetensors.Header.Entry;
import java.io.IOException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * What a header says under the keys that an optimizer's checkpoint may have. All else is dropped,
 * so the optimizer sets how much memory this takes, whatever the file holds.
 */
final class CheckpointIndex implements Header.Visitor {
  private static final List<String> RUN_KEYS =
      List.of(
          SavedRun.FORMAT,
          SavedRun.VERSION,
          SavedRun.STEP,
          SavedRun.ACCUMULATING,
          SavedRun.UNIT,
          SavedRun.TOTAL,
          SavedRun.SCALE);
  private static final List<String> COMMON_ROLES =
      List.of(
          SavedRun.RULE,
          SavedRun.STEP,
          SavedRun.FROZEN,
          SavedArray.WEIGHTS,
          SavedArray.ACCUMULATOR,
          SavedArray.ACCUMULATED_ROWS);

  /** The text or entry for each role, and then each array of state. Keys would take far more. */
  private static final class Values {
    final List<String> roles;
    final List<String> state;
    final @Nullable Object[] found;

    Values(List<String> roles, List<String> state) {
      this.roles = roles;
      this.state = state;
      this.found = new Object[roles.size() + state.size()];
    }

    int indexOf(String role) {
      return state.contains(role) ? roles.size() + state.indexOf(role) : roles.indexOf(role);
    }
  }

  /** Describes the first key that was not known. */
  @Nullable String stranger;

  int tensorCount;

  private final Values ofRun = new Values(RUN_KEYS, List.of());
  private final Map<String, Values> byName = new HashMap<>();

  CheckpointIndex(SavedRun run) {
    run.members()
        .forEach(m -> byName.put(m.built().name(), new Values(COMMON_ROLES, m.built().state())));
  }

  @Override
  public void metadata(String key, String value) throws IOException {
    keep(key, value);
  }

  @Override
  public void tensor(String key, Entry entry) throws IOException {
    tensorCount++;
    keep(key, entry);
  }

  private void keep(String key, Object value) throws IOException {
    Values values = valuesOf(key);
    int index = values == null ? -1 : values.indexOf(roleOf(key));
    if (values != null && index >= 0) {
      if (values.found[index] != null) {
        throw Header.damaged("it has \"" + key + "\" twice");
      }
      values.found[index] = value;
    } else if (stranger == null) {
      stranger = values == null ? "parameter \"" + nameOf(key) + "\"" : "the key \"" + key + "\"";
    }
  }

  /** The text or entry under a key of this optimizer, if the header has it. */
  @Nullable Object find(String key) {
    Values values = Objects.requireNonNull(valuesOf(key));
    return values.found[values.indexOf(roleOf(key))];
  }

  <T> T get(String key, Class<T> kind) throws IOException {
    Object value = find(key);
    if (!kind.isInstance(value)) {
      throw Header.damaged("it lacks \"" + key + "\"");
    }
    return kind.cast(value);
  }

  boolean flag(String key) throws IOException {
    return Boolean.parseBoolean(text(key, "true|false"));
  }

  /** A whole number, not negative. */
  long count(String key) throws IOException {
    try {
      return Long.parseLong(text(key, "\\d+"));
    } catch (NumberFormatException e) {
      throw invalid(key);
    }
  }

  /** A finite number, not negative. */
  double amount(String key) throws IOException {
    double amount = Double.parseDouble(text(key, "\\d+(\\.\\d*)?([eE][-+]?\\d+)?"));
    if (Double.isInfinite(amount)) {
      throw invalid(key);
    }
    return amount;
  }

  IOException invalid(String key) {
    return Header.damaged("\"" + key + "\" cannot be \"" + find(key) + "\"");
  }

  private String text(String key, String pattern) throws IOException {
    String text = get(key, String.class);
    if (!text.matches(pattern)) {
      throw invalid(key);
    }
    return text;
  }

  private @Nullable Values valuesOf(String key) {
    return key.contains("/") ? byName.get(nameOf(key)) : ofRun;
  }

  private static String roleOf(String key) {
    return key.contains("/") ? key.substring(0, key.indexOf('/')) : key;
  }

  private static String nameOf(String key) {
    return key.substring(key.indexOf('/') + 1);
  }
}
