package dev.lanestep;

import dev.lanestep.internal.rule.Formula;
import dev.lanestep.internal.rule.Options;
import org.jspecify.annotations.Nullable;

/**
 * An update rule with its hyperparameters: an immutable value that holds no state and may be
 * shared. Start from a subclass's {@code defaults()}. Ranges are checked when an optimizer is
 * built.
 */
public abstract class Rule {
  final Options options;

  Rule(Options options) {
    this.options = options;
  }

  /** What the rule comes to. Options that are out of range, or do not go together, are refused. */
  final Formula formula() {
    options.validate();
    return declare();
  }

  abstract Formula declare();

  @Override
  public final boolean equals(@Nullable Object other) {
    return other instanceof Rule rule && rule.options.equals(options);
  }

  @Override
  public final int hashCode() {
    return options.hashCode();
  }

  @Override
  public final String toString() {
    return options.toString();
  }
}
