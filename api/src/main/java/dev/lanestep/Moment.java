package dev.lanestep;

import dev.lanestep.kernel.ElementType;

/**
 * One array of a rule's state.
 *
 * @param name PyTorch's name for it, where PyTorch has one
 */
record Moment(String name, Kind kind, double initial) {
  Moment(String name, Kind kind) {
    this(name, kind, 0);
  }

  /** How a moment grows with the gradient, which sets its safe range. */
  enum Kind {
    /** A sum or mean of gradients. */
    LINEAR(1e30, 1e290, 0x1p24),
    /** A mean of squares. */
    MEAN_SQUARE(1e18, 1e153, 0x1p4),
    /** A sum of squares. */
    SUM_SQUARE(1e15, 1e145, 0x1p4);

    private final double floatLimit;
    private final double doubleLimit;
    private final double flushMargin;

    Kind(double floatLimit, double doubleLimit, double flushMargin) {
      this.floatLimit = floatLimit;
      this.doubleLimit = doubleLimit;
      this.flushMargin = flushMargin;
    }

    /**
     * The largest gradient that can never overflow this moment. Sums are bounded too: they stop
     * growing once a term is below half an ulp.
     */
    double gradientLimit(ElementType<?> type) {
      return type == ElementType.FLOAT ? floatLimit : doubleLimit;
    }

    /**
     * Values below this are flushed to zero. The margin keeps a moment normal between flushes, and
     * a linear one's product with the rate too.
     */
    double flushThreshold(ElementType<?> type, double negligibleSquare) {
      double threshold = type.minNormal() * flushMargin;
      return this == LINEAR ? threshold : Math.min(threshold, negligibleSquare);
    }
  }
}
