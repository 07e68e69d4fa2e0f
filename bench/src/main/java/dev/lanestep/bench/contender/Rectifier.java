package dev.lanestep.bench.contender;

import static dev.lanestep.bench.scenario.Algorithm.BETA2;

/** What RAdam multiplies Adam's rate by, as peers compute it. */
final class Rectifier {
  /** With the default betas, steps before this one are plain momentum. */
  static final int FIRST_STEP = 6;

  private Rectifier() {}

  static double of(long step) {
    double power = Math.pow(BETA2, (double) step);
    double most = 2 / (1 - BETA2) - 1;
    double n = most - 2.0 * step * power / (1 - power);
    return Math.sqrt((n - 4) * (n - 2) * most / ((most - 4) * (most - 2) * n));
  }
}
