package dev.lanestep.reference;

/**
 * One array of a rule's state, with the documented range that it is kept in.
 *
 * @param name what {@link dev.lanestep.Optimizer#state} calls it
 * @param startsAsWeights such state is never compact
 */
record Moment(String name, Growth growth, double initial, boolean startsAsWeights) {
  Moment(String name, Growth growth, double initial) {
    this(name, growth, initial, false);
  }

  Moment(String name, Growth growth) {
    this(name, growth, 0);
  }

  /** How a moment grows with the gradient. */
  enum Growth {
    LINEAR,
    MEAN_OF_SQUARES,
    SUM_OF_SQUARES;

    /** A gradient past this is refused. */
    double gradientLimit(Precision precision) {
      boolean single = precision == Precision.FLOAT;
      return switch (this) {
        case LINEAR -> single ? 1e30 : 1e290;
        case MEAN_OF_SQUARES -> single ? 1e18 : 1e153;
        case SUM_OF_SQUARES -> single ? 1e15 : 1e145;
      };
    }

    /** State below this may be flushed to zero. */
    double flushThreshold(Precision precision) {
      return precision.minNormal * (this == LINEAR ? 0x1p24 : 0x1p4);
    }
  }
}
