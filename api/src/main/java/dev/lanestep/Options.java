package dev.lanestep;

import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Objects;

/** The immutable settings of a rule, in the order in which it declares them. */
final class Options {
  private final Map<Option<?>, Object> values;
  private final Map<Option<?>, Object> defaults;

  private Options(Map<Option<?>, Object> values, Map<Option<?>, Object> defaults) {
    this.values = values;
    this.defaults = defaults;
  }

  static Options defaults(Option<?>... options) {
    Map<Option<?>, Object> values = new LinkedHashMap<>();
    for (Option<?> option : options) {
      values.put(option, option.fallback());
    }
    return new Options(values, values);
  }

  <T> Options with(Option<T> option, T value) {
    Map<Option<?>, Object> changed = new LinkedHashMap<>(values);
    changed.put(option, Objects.requireNonNull(value, option.name()));
    return new Options(changed, defaults);
  }

  /** The same settings, as the defaults of another rule. */
  Options asDefaults() {
    return new Options(values, values);
  }

  boolean has(Option<?> option) {
    return values.containsKey(option);
  }

  @SuppressWarnings("unchecked") // Only a T is ever stored under an Option<T>.
  <T> T get(Option<T> option) {
    return (T) Objects.requireNonNull(values.get(option));
  }

  Map<String, Object> byName() {
    Map<String, Object> named = new LinkedHashMap<>();
    values.forEach((option, value) -> named.put(option.name(), value));
    return named;
  }

  Map<String, Object> defaultsByName() {
    return new Options(defaults, defaults).byName();
  }

  void validate(String rule) {
    values.keySet().forEach(option -> validate(rule, option));
  }

  private <T> void validate(String rule, Option<T> option) {
    T value = get(option);
    Arguments.check(
        option.allowed().test(value),
        "%s: %s must be %s, but is %s",
        rule,
        option.name(),
        option.range(),
        value);
  }
}
