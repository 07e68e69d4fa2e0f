package dev.lanestep.fuzz;

import dev.lanestep.reference.Precision;
import java.util.Arrays;

/** A run of a {@code float[]} or a {@code double[]}. */
public final class Region {
  private final Object array;
  private final int offset;
  private final int length;

  private Region(Object array, int offset, int length) {
    this.array = array;
    this.offset = offset;
    this.length = length;
  }

  /** The whole of a new array of zeros. */
  Region(Precision precision, int length) {
    this(precision == Precision.FLOAT ? new float[length] : new double[length], 0, length);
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

  Region slice(int from, int count) {
    return new Region(array, offset + from, count);
  }
}
