package dev.lanestep.minimize;

import java.util.OptionalDouble;

/** One run's test for a flat gradient. */
final class Tolerance {
  private static final double DEFAULT = 1e-6;

  final double limit;

  /** The component that last failed. */
  private int steep;

  /**
   * The default follows from the largest component at the start. If that is 0, only zeros are under
   * it.
   */
  Tolerance(OptionalDouble given, double firstSlope) {
    limit = given.orElse(Math.max(Double.MIN_VALUE, DEFAULT * (firstSlope < 1 ? firstSlope : 1)));
  }

  static OptionalDouble checked(double tolerance) {
    Require.that(
        tolerance >= 0 && Double.isFinite(tolerance),
        "the tolerance must be finite and not negative",
        tolerance);
    return OptionalDouble.of(tolerance);
  }

  static String describe(OptionalDouble given) {
    return given.isPresent() ? Double.toString(given.getAsDouble()) : "the default";
  }

  /** A steep component tends to stay steep, so a search that starts there seldom reads another. */
  boolean isMetBy(double[] gradient) {
    for (int seen = 0; seen < gradient.length; seen++) {
      if (!(Math.abs(gradient[steep]) < limit)) {
        return false;
      }
      steep = steep + 1 == gradient.length ? 0 : steep + 1;
    }
    return true;
  }
}
