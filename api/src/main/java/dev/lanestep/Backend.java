package dev.lanestep;

import dev.lanestep.kernel.BackendChoice;

/**
 * The back end that runs the loops: SIMD lanes where the JVM compiles them well, otherwise scalar
 * code. Both give the same bits. The system property {@code lanestep.backend}, set to {@code
 * scalar} or {@code vector}, forces one from the first step.
 */
public final class Backend {
  private Backend() {}

  /**
   * Names the chosen back end, whether or not it has warmed up yet.
   *
   * @return for example {@code "vector, 512-bit"}, or {@code "scalar: "} with the cause and remedy
   * @throws IllegalStateException if a forced back end cannot be had
   */
  public static String describe() {
    return BackendChoice.get().description();
  }
}
