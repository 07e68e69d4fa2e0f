package dev.lanestep.internal.rule;

/** What a running mean that started at 0 is divided by, for the rules that correct theirs. */
public final class BiasCorrection {
  private BiasCorrection() {}

  /** {@code 1 - beta^t}. */
  public static double of(double beta, long t) {
    return 1 - power(beta, t);
  }

  /** {@code beta^t}, or 0 once that no longer shows beside 1. */
  public static double power(double beta, long t) {
    // beta^t <= e^(-t (1 - beta)), and e^-40 is below half an ulp.
    return (double) t * (1 - beta) < 40 ? StrictMath.pow(beta, (double) t) : 0;
  }
}
