package dev.lanestep;

import dev.lanestep.kernel.ElementType;
import dev.lanestep.kernel.Step;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * An update rule with its hyperparameters: an immutable value that holds no state and may be
 * shared. Start from a subclass's {@code defaults()}. Ranges are checked when an optimizer is
 * built.
 */
public abstract class Rule {
  static final Option<Double> WEIGHT_DECAY = Option.nonNegative("weightDecay", 0);
  static final Option<Boolean> RATE_INSIDE = Option.flag("rateInMomentum", false);

  final Options options;

  Rule(Options options) {
    this.options = options;
  }

  /** The state, in the order in which the rule's loops take it. */
  abstract List<Moment> moments();

  /**
   * Folds one step into scalars.
   *
   * @param t the parameter's step, from 1
   * @param gain what the stored gradient is still to be multiplied by, for averaging and clipping
   */
  abstract Step step(double rate, long t, double gain);

  /** Refuses options that are out of range or do not go together. */
  void validate(StatePrecision precision) {
    options.validate(name());
  }

  /** Whether the gradient is divided by {@code 1 + norm^2} before the loop sees it. */
  boolean dampedByNorm() {
    return false;
  }

  /** Whether the update depends on the weights. */
  final boolean decaysWeights() {
    return options.has(WEIGHT_DECAY) && options.get(WEIGHT_DECAY) != 0;
  }

  /** The least that the loop adds to a denominator. */
  double smallestEpsilon() {
    return 1;
  }

  /** How much a square may lose at every step before its root is off by 1/256 of epsilon. */
  double negligibleSquare() {
    return 1;
  }

  /** As {@link #negligibleSquare()}, for squares that forget this share of themselves in a step. */
  static double negligibleSquare(double epsilon, boolean insideRoot, double forgotten) {
    return (insideRoot ? epsilon / 256 : (epsilon / 256) * (epsilon / 256)) * forgotten;
  }

  /** The largest gradient, after clipping, with which no state can overflow. */
  double gradientLimit(ElementType<?> type) {
    return moments().stream()
        .mapToDouble(m -> m.kind().gradientLimit(type))
        .min()
        .orElse(type.max());
  }

  final String name() {
    return getClass().getSimpleName();
  }

  @Override
  public final boolean equals(@Nullable Object other) {
    return other instanceof Rule rule
        && rule.name().equals(name())
        && rule.options.byName().equals(options.byName());
  }

  @Override
  public final int hashCode() {
    return name().hashCode() ^ options.byName().hashCode();
  }

  @Override
  public final String toString() {
    return name() + options.byName();
  }
}
