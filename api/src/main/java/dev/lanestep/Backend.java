package dev.lanestep;

import dev.lanestep.internal.backend.BackendChoice;

/**
 * The back end that runs the loops: SIMD lanes where the JVM compiles them well, otherwise scalar
 * code. Both give the same bits. The system property {@code lanestep.backend}, set to {@code
 * scalar} or {@code vector}, forces one from the first step.
 */
public final class Backend {
  private Backend() {}

  /**
   * Names the chosen back end, whether or not it has warmed up yet. If a warm-up fails, that is
   * logged, and from then on the answer is scalar.
   *
   * @return for example {@code "vector, 512-bit"}, or {@code "scalar: "} with the cause and remedy
   * @throws IllegalStateException if a forced back end cannot be had
   */
  public static String describe() {
    return BackendChoice.describe();
  }
}
