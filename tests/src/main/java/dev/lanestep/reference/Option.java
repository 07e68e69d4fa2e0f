package dev.lanestep.reference;

/** A hyperparameter. Its value is a {@code Double} unless its comment says otherwise. */
public enum Option {
  MOMENTUM,
  /** A {@code Boolean}. */
  NESTEROV,
  /** A {@code Boolean}. */
  AVERAGED_MOMENTUM,
  INITIAL_ACCUMULATOR,
  DECAY,
  /** A {@code Boolean}. */
  CENTERED,
  BETA1,
  BETA2,
  /** A {@code Boolean}. */
  AMS_GRAD,
  /** A {@code Boolean}. */
  BIAS_CORRECTION,
  EPSILON,
  /** An {@link dev.lanestep.EpsilonPlacement}. */
  PLACEMENT,
  WEIGHT_DECAY
}
