package dev.lanestep;

/** What a running mean that started at 0 is divided by, for the rules that correct theirs. */
final class BiasCorrection {
  private BiasCorrection() {}

  /** {@code 1 - beta^t}. */
  static double of(double beta, long t) {
    return 1 - power(beta, t);
  }

  /** {@code beta^t}, or 0 once that no longer shows beside 1. */
  static double power(double beta, long t) {
    // beta^t <= e^(-t (1 - beta)), and e^-40 is below half an ulp.
    return (double) t * (1 - beta) < 40 ? StrictMath.pow(beta, (double) t) : 0;
  }

  /** Epsilon for a loop that leaves {@code v} uncorrected, and has its correction in the rate. */
  static double foldInto(double epsilon, EpsilonPlacement placement, double correction) {
    return switch (placement) {
      case OUTSIDE_ROOT -> epsilon * Math.sqrt(correction);
      case INSIDE_ROOT -> epsilon * correction;
      case BEFORE_CORRECTION -> epsilon;
    };
  }
}
