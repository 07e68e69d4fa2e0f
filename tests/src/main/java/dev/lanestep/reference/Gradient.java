package dev.lanestep.reference;

import java.util.Arrays;
import java.util.BitSet;
import java.util.stream.IntStream;

/**
 * What one backward pass wrote, and the elements that have a gradient: all, or those of the touched
 * rows. The next pass makes a new one.
 */
final class Gradient {
  final double[] values;
  final BitSet present = new BitSet();
  private final boolean sparse;

  /** A cleared gradient. */
  Gradient(TensorSpec spec) {
    values = new double[spec.length()];
    sparse = spec.storage() == TensorSpec.Storage.ROWS;
    present.set(0, spec.length(), !sparse);
  }

  boolean isZero() {
    return Arrays.stream(values).allMatch(value -> value == 0);
  }

  /** Equal rows that were added anew may lie in another order. */
  boolean hasTheBitsOf(Gradient other) {
    return sparse ? equals(other) : Arrays.equals(values, other.values);
  }

  /** Adding 0 takes the sign off a zero. */
  boolean hasTheValuesOf(Gradient other) {
    return IntStream.range(0, values.length)
        .allMatch(i -> Double.compare(values[i] + 0.0, other.values[i] + 0.0) == 0);
  }
}
