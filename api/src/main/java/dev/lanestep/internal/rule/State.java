package dev.lanestep.internal.rule;

import dev.lanestep.internal.memory.ElementType;
import java.util.List;

/**
 * One array of a rule's state.
 *
 * @param name PyTorch's name for it, where PyTorch has one
 * @param mayBeCompact only such state is encoded, and only if the rule declares it before any other
 */
public record State(
    String name,
    Growth growth,
    Extent extent,
    double initial,
    boolean startsAsWeights,
    boolean mayBeCompact) {
  /** What has a value of its own. The last two dimensions of a tensor are those of its matrices. */
  public enum Extent {
    ELEMENT,
    /** Each element of a tensor that has too few dimensions for a matrix. */
    VECTOR_ELEMENT,
    ROW,
    COLUMN;

    public int length(List<Long> shape) {
      int rank = shape.size();
      if (this != ELEMENT && (this == VECTOR_ELEMENT) != (rank < 2)) {
        return 0;
      }
      int across = this == ROW ? rank - 1 : this == COLUMN ? rank - 2 : -1;
      long length = 1;
      for (int i = 0; i < rank; i++) {
        length *= i == across ? 1 : shape.get(i);
      }
      return Math.toIntExact(length);
    }
  }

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
    return new State(name, Growth.LINEAR, Extent.ELEMENT, 0, false, true);
  }

  public static State meanSquare(String name) {
    return new State(name, Growth.MEAN_SQUARE, Extent.ELEMENT, 0, false, true);
  }

  public static State sumOfSquares(String name, double initial) {
    return new State(name, Growth.SUM_SQUARE, Extent.ELEMENT, initial, false, true);
  }

  public static State copyOfWeights(String name) {
    return new State(name, Growth.LINEAR, Extent.ELEMENT, 0, true, false);
  }

  public State per(Extent other) {
    return new State(
        name, growth, other, initial, startsAsWeights, mayBeCompact && other == Extent.ELEMENT);
  }

  public State inFullPrecision() {
    return new State(name, growth, extent, initial, startsAsWeights, false);
  }
}
