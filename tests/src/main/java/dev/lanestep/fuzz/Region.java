package dev.lanestep.fuzz;

import dev.lanestep.reference.Precision;
import java.util.Arrays;
import java.util.stream.IntStream;

/** A run of a {@code float[]} or a {@code double[]}. */
public final class Region {
  /** Fills the rest of the array, so that a stray read or write shows. */
  private static final double SENTINEL = 12_345;

  private final Object array;
  private final int offset;
  private final int length;

  /** Zeros, with {@code margin} sentinels on either side. */
  Region(Precision precision, int length, int margin) {
    int capacity = length + 2 * margin;
    this.array = precision == Precision.FLOAT ? new float[capacity] : new double[capacity];
    this.offset = margin;
    this.length = length;
    margins().forEach(i -> set(i, SENTINEL));
  }

  /** The whole array of a float tensor. */
  public float[] floats() {
    return (float[]) array;
  }

  /** The whole array of a double tensor. */
  public double[] doubles() {
    return (double[]) array;
  }

  /** Where the run starts in the array; 0 without {@link Feature#SLICES}. */
  public int offset() {
    return offset;
  }

  /** The number of elements in the run. */
  public int length() {
    return length;
  }

  /** An element of the run. */
  public double get(int index) {
    return array instanceof float[] floats ? floats[offset + index] : doubles()[offset + index];
  }

  /** Sets an element of the run, rounding the value if the array is of floats. */
  public void set(int index, double value) {
    if (array instanceof float[] floats) {
      floats[offset + index] = (float) value;
    } else {
      doubles()[offset + index] = value;
    }
  }

  double[] read() {
    double[] values = new double[length];
    Arrays.setAll(values, this::get);
    return values;
  }

  void write(double[] values) {
    for (int i = 0; i < length; i++) {
      set(i, values[i]);
    }
  }

  boolean sentinelsAreIntact() {
    return margins().allMatch(i -> get(i) == SENTINEL);
  }

  private IntStream margins() {
    return IntStream.concat(IntStream.range(-offset, 0), IntStream.range(length, length + offset));
  }
}
