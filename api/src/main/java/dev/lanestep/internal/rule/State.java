package dev.lanestep.internal.rule;

import dev.lanestep.internal.memory.ElementType;
import java.util.List;
import java.util.stream.Stream;

/**
 * One array of a rule's state.
 *
 * @param name PyTorch's name for it, where PyTorch has one
 */
public record State(
    String name, Growth growth, Extent extent, double initial, boolean startsAsWeights) {
  /**
   * What has a value of its own. A tensor's first dimension is its rows, and the rest its columns.
   */
  public enum Extent {
    ELEMENT,
    ROW,
    COLUMN,
    TENSOR;

    public int length(List<Long> shape) {
      Stream<Long> sizes =
          switch (this) {
            case ELEMENT -> shape.stream();
            case ROW -> shape.stream().limit(1);
            case COLUMN -> shape.stream().skip(1);
            case TENSOR -> Stream.empty();
          };
      return sizes.reduce(1L, (a, b) -> a * b).intValue();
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
    return new State(name, Growth.LINEAR, Extent.ELEMENT, 0, false);
  }

  public static State meanSquare(String name) {
    return new State(name, Growth.MEAN_SQUARE, Extent.ELEMENT, 0, false);
  }

  public static State sumOfSquares(String name, double initial) {
    return new State(name, Growth.SUM_SQUARE, Extent.ELEMENT, initial, false);
  }

  public static State copyOfWeights(String name) {
    return new State(name, Growth.LINEAR, Extent.ELEMENT, 0, true);
  }

  public State per(Extent other) {
    return new State(name, growth, other, initial, startsAsWeights);
  }

  /** Only such state is encoded, and only if the rule declares it before any other. */
  public boolean mayBeCompact() {
    return extent == Extent.ELEMENT && !startsAsWeights;
  }
}
