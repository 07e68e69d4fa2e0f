package dev.lanestep.internal.rule;

import dev.lanestep.internal.memory.ElementType;

/**
 * One array of a rule's state.
 *
 * @param name PyTorch's name for it, where PyTorch has one
 */
public record State(String name, Growth growth, double initial) {
  /** How state grows with the gradient, which sets its safe range. */
  public enum Growth {
    /** A sum or mean of gradients. */
    LINEAR(1e30, 1e290),
    /** A mean of squares. */
    MEAN_SQUARE(1e18, 1e153),
    /** A sum of squares. */
    SUM_SQUARE(1e15, 1e145);

    private final double floatLimit;
    private final double doubleLimit;

    Growth(double floatLimit, double doubleLimit) {
      this.floatLimit = floatLimit;
      this.doubleLimit = doubleLimit;
    }

    /**
     * The largest gradient that can never overflow such state. Sums are bounded too: they stop
     * growing once a term is below half an ulp.
     */
    double gradientLimit(ElementType type) {
      return type == ElementType.FLOAT ? floatLimit : doubleLimit;
    }
  }

  public static State linear(String name) {
    return new State(name, Growth.LINEAR, 0);
  }

  public static State meanSquare(String name) {
    return new State(name, Growth.MEAN_SQUARE, 0);
  }
}
