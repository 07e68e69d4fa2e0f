package dev.lanestep.internal.checkpoint;

import dev.lanestep.internal.safetensors.Header;
import dev.lanestep.internal.safetensors.Header.Entry;
import dev.lanestep.internal.step.Member;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * What a header says under the keys that an optimizer's checkpoint may have. For a strict load all
 * else is dropped, so the optimizer sets how much memory this takes, whatever the file holds.
 */
final class CheckpointIndex implements Header.Visitor {
  /** More than the accumulators of any model need. */
  private static final int MAX_SUM_PIECES = 1024;

  private static final List<String> RUN_KEYS =
      List.of(
          SavedRun.FORMAT,
          SavedRun.VERSION,
          SavedRun.STEP,
          SavedRun.ACCUMULATING,
          SavedRun.UNIT,
          SavedRun.TOTAL,
          SavedRun.SCALE,
          SavedRun.SCHEDULE_START,
          SavedRun.RATE_SCALE,
          SavedRun.STATE_PRECISION,
          SavedRun.MAY_HAVE_OVERFLOWED,
          SavedRun.AVERAGE_DECAY);
  private static final List<String> COMMON_ROLES =
      List.of(
          SavedParameter.ROLE,
          SavedHeader.RULE,
          SavedRun.STEP,
          SavedHeader.FROZEN,
          SavedArray.WEIGHTS,
          SavedArray.ACCUMULATOR,
          SavedArray.ACCUMULATED_ROWS,
          SavedArray.AVERAGE,
          SavedArray.AVERAGED_UP_TO,
          SavedParameter.PEAK_RATE,
          SavedParameter.STEPS_AVERAGED);

  /** The text or entry for each role, and then each array of state. Keys would take far more. */
  private static final class Values {
    final List<String> roles;
    final List<String> state;
    final @Nullable Object[] found;

    /** The first key of any other role. */
    @Nullable String unknown;

    Values(List<String> roles, List<String> state) {
      this.roles = roles;
      this.state = state;
      this.found = new Object[roles.size() + state.size()];
    }

    int indexOf(String role) {
      return state.contains(role) ? roles.size() + state.indexOf(role) : roles.indexOf(role);
    }
  }

  final CallerMetadata callers = new CallerMetadata();

  /** The names of the file's other parameters; for a strict load, only the first. */
  final List<String> otherParameters = new ArrayList<>();

  /** The first key that is neither the run's nor a parameter's. */
  @Nullable String unknownKey;

  long tensorBytes;

  private final boolean strict;
  private final Values ofRun = new Values(RUN_KEYS, List.of());
  private final Map<String, Values> byName = new HashMap<>();
  private final Map<String, Object> numbered = new HashMap<>();

  CheckpointIndex(List<Member> members, boolean strict) {
    this.strict = strict;
    Map<Object, List<String>> stateNames = new HashMap<>();
    for (Member member : members) {
      List<String> state =
          stateNames.computeIfAbsent(member.recipe, unused -> member.recipe.formula.stateNames());
      byName.put(Keys.escape(member.tensor.name), new Values(COMMON_ROLES, state));
    }
  }

  @Override
  public void metadata(String key, String value) throws IOException {
    int rule = Keys.numberIn(SavedParameter.RULES, key);
    if (rule < 0 && !callers.keep(key, value)) {
      keep(key, value);
    } else if (rule >= 0 && (!strict || rule < byName.size())) { // Else it has other parameters.
      checkOnce(key, numbered.put(key, value));
    }
  }

  @Override
  public void tensor(String key, Entry entry) throws IOException {
    tensorBytes += entry.end() - entry.begin();
    if (!key.contains("/") && isPieceOfSums(key)) {
      checkOnce(key, numbered.put(key, entry));
    } else {
      keep(key, entry);
    }
  }

  private static boolean isPieceOfSums(String key) {
    return PackedSums.TYPES.stream()
        .map(dtype -> Keys.numberIn(PackedSums.series(dtype), key))
        .anyMatch(number -> number >= 0 && number < MAX_SUM_PIECES);
  }

  private void keep(String key, Object value) throws IOException {
    Values values = valuesOf(key);
    int index = values == null ? -1 : values.indexOf(roleOf(key));
    if (values == null) {
      if (roleOf(key).equals(SavedArray.WEIGHTS) && (!strict || otherParameters.isEmpty())) {
        otherParameters.add(Keys.unescape(nameOf(key)));
      }
    } else if (index >= 0) {
      checkOnce(key, values.found[index]);
      values.found[index] = value;
    } else if (values == ofRun) {
      unknownKey = Objects.requireNonNullElse(unknownKey, key);
    } else {
      values.unknown = Objects.requireNonNullElse(values.unknown, key);
    }
  }

  private static void checkOnce(String key, @Nullable Object earlier) throws IOException {
    if (earlier != null) {
      throw Header.damaged("it has \"" + key + "\" twice");
    }
  }

  boolean has(Member member) {
    return find(Keys.of(SavedArray.WEIGHTS, member)) != null;
  }

  boolean hasSums() {
    return numbered.values().stream().anyMatch(Entry.class::isInstance);
  }

  @Nullable String unknownKeyOf(Member member) {
    return Objects.requireNonNull(byName.get(Keys.escape(member.tensor.name))).unknown;
  }

  /** The text or entry under a key of this optimizer, if the header has it. */
  @Nullable Object find(String key) {
    Values values = Objects.requireNonNull(valuesOf(key));
    int index = values.indexOf(roleOf(key));
    return index < 0 ? numbered.get(key) : values.found[index];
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
