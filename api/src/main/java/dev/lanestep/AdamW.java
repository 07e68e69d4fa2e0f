package dev.lanestep;

import dev.lanestep.internal.rule.Options;

/**
 * Adam with decoupled weight decay (Loshchilov and Hutter, 2019): {@code p *= 1 - rate
 * weightDecay}, then {@link Adam}'s update.
 */
public final class AdamW extends AdamFamily<AdamW> {
  private AdamW(Options options) {
    super(options, true);
  }

  /** Adam's defaults, with a weight decay of 0.01. */
  public static AdamW defaults() {
    return new AdamW(new AdamW(DEFAULTS).withWeightDecay(0.01).options.asDefaultsOf("AdamW"));
  }

  @Override
  AdamW copy(Options options) {
    return new AdamW(options);
  }
}
