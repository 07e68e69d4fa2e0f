package dev.lanestep.internal.rule;

import dev.lanestep.internal.Arguments;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Objects;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * A rule's name and settings. Its class declares each option once, on the instance that stands for
 * its defaults; after that, settings are immutable.
 */
public final class Options {
  private final String rule;
  private final Map<String, Option<?>> declared;
  private final Map<String, Object> defaults;
  private final Map<String, Object> values;

  /** The defaults of a rule, which has no options so far. */
  public Options(String rule) {
    this.rule = rule;
    this.declared = new HashMap<>();
    this.defaults = new LinkedHashMap<>();
    this.values = defaults;
  }

  private Options(
      String rule, Options base, Map<String, Object> values, Map<String, Object> defaults) {
    this.rule = rule;
    this.declared = base.declared;
    this.defaults = defaults;
    this.values = values;
  }

  public <T> Option<T> declare(String name, T fallback, Predicate<T> allowed, String range) {
    Option<T> option = new Option<>(name, allowed, range);
    declared.put(name, option);
    defaults.put(name, fallback);
    return option;
  }

  public Option<Double> fraction(String name, double fallback) {
    return declare(name, fallback, x -> x >= 0 && x < 1, "at least 0 and below 1");
  }

  public Option<Double> nonNegative(String name, double fallback) {
    return declare(name, fallback, x -> x >= 0 && x <= 1e30, "from 0 to 1e30");
  }

  public Option<Double> positive(String name, double fallback) {
    return declare(name, fallback, x -> x > 0 && x <= 1e30, "above 0 and at most 1e30");
  }

  public <T> Option<T> any(String name, T fallback) {
    return declare(name, fallback, x -> true, "anything");
  }

  public <T> Options with(Option<T> option, T value) {
    Map<String, Object> changed = new LinkedHashMap<>(values);
    changed.put(option.name(), Objects.requireNonNull(value, option.name()));
    return new Options(rule, this, changed, defaults);
  }

  /** These settings, as the defaults of another rule. */
  public Options asDefaultsOf(String otherRule) {
    return new Options(otherRule, this, values, values);
  }

  @SuppressWarnings("unchecked") // Only a T is ever stored under an Option<T>.
  public <T> T get(Option<T> option) {
    return (T) Objects.requireNonNull(values.get(option.name()));
  }

  public String rule() {
    return rule;
  }

  /** By name, in the order of their declaration. */
  public Map<String, Object> values() {
    return Collections.unmodifiableMap(values);
  }

  public Map<String, Object> defaults() {
    return Collections.unmodifiableMap(defaults);
  }

  public void validate() {
    values.keySet().forEach(name -> validate(Objects.requireNonNull(declared.get(name))));
  }

  private <T> void validate(Option<T> option) {
    T value = get(option);
    Arguments.check(
        option.allowed().test(value),
        "%s: %s must be %s, but is %s",
        rule,
        option.name(),
        option.range(),
        value);
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof Options options
        && options.rule.equals(rule)
        && options.values.equals(values);
  }

  @Override
  public int hashCode() {
    return rule.hashCode() ^ values.hashCode();
  }

  @Override
  public String toString() {
    return rule + values;
  }
}
