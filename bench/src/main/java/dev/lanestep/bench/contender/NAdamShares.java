package dev.lanestep.bench.contender;

import static dev.lanestep.bench.scenario.Algorithm.BETA1;

/** How much of the mean and of the gradient NAdam steps along, kept up step by step as peers do. */
final class NAdamShares {
  private static final double FADE = Math.pow(0.96, 4e-3);

  double ofMean;
  double ofGradient;

  private double fading = FADE;
  private double product = 1;

  void advance() {
    double mu = BETA1 * (1 - fading / 2);
    // The floors keep these from going subnormal, which would slow the peers.
    fading = Math.max(fading * FADE, 1e-30);
    product = Math.max(product * mu, 1e-30);
    double nextMu = BETA1 * (1 - fading / 2);
    ofMean = nextMu / (1 - product * nextMu);
    ofGradient = (1 - mu) / (1 - product);
  }
}
