package dev.lanestep;

import dev.lanestep.internal.rule.Options;

/**
 * Adam (Kingma and Ba, 2015). Weight decay adds {@code weightDecay p} to the gradient.
 *
 * <pre>
 * m = beta1 m + (1 - beta1) g;    M = m / (1 - beta1^t)
 * v = beta2 v + (1 - beta2) g^2;  V = v / (1 - beta2^t)
 * p -= rate M / (sqrt(V) + epsilon)
 * </pre>
 */
public final class Adam extends AdamFamily<Adam> {
  private Adam(Options options) {
    super(options, false);
  }

  /** Betas 0.9 and 0.999, epsilon 1e-8, and no weight decay. */
  public static Adam defaults() {
    return new Adam(DEFAULTS);
  }

  @Override
  Adam copy(Options options) {
    return new Adam(options);
  }
}
