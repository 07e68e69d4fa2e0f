package dev.lanestep;

import java.util.function.Predicate;

/**
 * A hyperparameter of a rule.
 *
 * @param range the values that {@code allowed} accepts, in words
 */
record Option<T>(String name, T fallback, Predicate<T> allowed, String range) {
  static Option<Double> fraction(String name, double fallback) {
    return new Option<>(name, fallback, x -> x >= 0 && x < 1, "at least 0 and below 1");
  }

  static Option<Double> nonNegative(String name, double fallback) {
    return new Option<>(name, fallback, x -> x >= 0 && x <= 1e30, "from 0 to 1e30");
  }

  static Option<Double> epsilon(double fallback) {
    return new Option<>("epsilon", fallback, x -> x > 0 && x <= 1e30, "above 0 and at most 1e30");
  }

  static Option<Boolean> flag(String name, boolean fallback) {
    return new Option<>(name, fallback, x -> true, "true or false");
  }

  static Option<EpsilonPlacement> placement(boolean hasCorrection) {
    return new Option<>(
        "epsilonPlacement",
        EpsilonPlacement.OUTSIDE_ROOT,
        x -> hasCorrection || x != EpsilonPlacement.BEFORE_CORRECTION,
        "OUTSIDE_ROOT or INSIDE_ROOT, as the rule has no bias correction");
  }
}
