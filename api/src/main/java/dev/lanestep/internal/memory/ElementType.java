package dev.lanestep.internal.memory;

import dev.lanestep.kernel.Form;

/**
 * A precision that the loops exist in. Its arrays pass as {@code Object}, so code is written once.
 */
public enum ElementType {
  FLOAT(0, Float.BYTES, Float.MIN_VALUE, Float.MIN_NORMAL, Float.MAX_VALUE),
  DOUBLE(Form.DOUBLE, Double.BYTES, Double.MIN_VALUE, Double.MIN_NORMAL, Double.MAX_VALUE);

  /** Its bit in a {@link Form}. */
  public final long form;

  /** 0 or 1, for tables that have an entry for each type. */
  public final int index;

  public final int bytes;
  public final double minValue;
  public final double minNormal;
  public final double max;

  ElementType(long form, int bytes, double minValue, double minNormal, double max) {
    this.form = form;
    this.index = form == 0 ? 0 : 1;
    this.bytes = bytes;
    this.minValue = minValue;
    this.minNormal = minNormal;
    this.max = max;
  }

  /** The type of a {@code float[]} or a {@code double[]}. */
  public static ElementType of(Object array) {
    return array instanceof float[] ? FLOAT : DOUBLE;
  }

  public static ElementType inForm(long form) {
    return (form & Form.DOUBLE) == 0 ? FLOAT : DOUBLE;
  }

  public Object allocate(int length) {
    return this == FLOAT ? new float[length] : new double[length];
  }

  /** With the types spelt out, or the JIT would call a stub that finds them at every copy. */
  public static void copy(Object source, int sourceAt, Object target, int targetAt, int count) {
    if (source instanceof float[] floats) {
      System.arraycopy(floats, sourceAt, (float[]) target, targetAt, count);
    } else {
      System.arraycopy((double[]) source, sourceAt, (double[]) target, targetAt, count);
    }
  }

  /** Stores {@code zero} in place of each value whose magnitude is below the threshold. */
  public static void flush(Object array, int at, int count, double threshold, double zero) {
    if (array instanceof float[] floats) {
      for (int i = at; i < at + count; i++) {
        if (Math.abs(floats[i]) < (float) threshold) {
          floats[i] = (float) zero;
        }
      }
    } else if (array instanceof double[] doubles) {
      for (int i = at; i < at + count; i++) {
        if (Math.abs(doubles[i]) < threshold) {
          doubles[i] = zero;
        }
      }
    }
  }

  static double get(Object array, int index) {
    return array instanceof float[] floats ? floats[index] : ((double[]) array)[index];
  }

  @Override
  public String toString() {
    return this == FLOAT ? "float" : "double";
  }
}
