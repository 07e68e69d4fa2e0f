package dev.lanestep.kernel;

import java.lang.reflect.Array;
import java.util.Locale;

/**
 * A precision that the loops exist in, which lets their callers be written once.
 *
 * @param <A> the array type
 */
public final class ElementType<A> {
  /** Single precision. */
  public static final ElementType<float[]> FLOAT =
      new ElementType<>("Float", float[].class, Float.MIN_NORMAL, Float.MAX_VALUE);

  /** Double precision. */
  public static final ElementType<double[]> DOUBLE =
      new ElementType<>("Double", double[].class, Double.MIN_NORMAL, Double.MAX_VALUE);

  private final String name;
  private final Class<A> arrayClass;
  private final double minNormal;
  private final double max;

  private ElementType(String name, Class<A> arrayClass, double minNormal, double max) {
    this.name = name;
    this.arrayClass = arrayClass;
    this.minNormal = minNormal;
    this.max = max;
  }

  /** The smallest value with full precision. */
  public double minNormal() {
    return minNormal;
  }

  /** The largest finite value. */
  public double max() {
    return max;
  }

  /** A new array of zeros. */
  public A allocate(int length) {
    return arrayClass.cast(Array.newInstance(arrayClass.componentType(), length));
  }

  /** {@code count} new arrays of zeros. */
  @SuppressWarnings("unchecked") // Its component type is the class of A.
  public A[] allocate(int count, int length) {
    return (A[]) Array.newInstance(arrayClass.componentType(), count, length);
  }

  /** Room for {@code count} arrays, all null so far. */
  @SuppressWarnings("unchecked") // Its component type is the class of A.
  public A[] slots(int count) {
    return (A[]) (this == FLOAT ? new float[count][] : new double[count][]);
  }

  /** This type as it stands in the names of loop classes. */
  String className() {
    return name;
  }

  @Override
  public String toString() {
    return name.toLowerCase(Locale.ROOT);
  }
}
