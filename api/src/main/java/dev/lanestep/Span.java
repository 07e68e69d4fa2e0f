package dev.lanestep;

import dev.lanestep.kernel.ElementType;
import java.nio.DoubleBuffer;
import java.nio.FloatBuffer;

/**
 * A run of the caller's memory, as one of the {@link Operands} of an {@link Updater}. It is a view:
 * nothing is copied, and it always covers the same elements.
 */
public final class Span {
  private static final String WHAT = "span";

  final Slice<?> slice;

  private Span(Slice<?> slice) {
    this.slice = slice;
  }

  /** A whole array. */
  public static Span of(float[] array) {
    return new Span(Slice.whole(WHAT, ElementType.FLOAT, array));
  }

  /** A whole array. */
  public static Span of(double[] array) {
    return new Span(Slice.whole(WHAT, ElementType.DOUBLE, array));
  }

  /** Part of an array. */
  public static Span of(float[] array, int offset, int length) {
    return new Span(Slice.part(WHAT, ElementType.FLOAT, array, offset, length));
  }

  /** Part of an array. */
  public static Span of(double[] array, int offset, int length) {
    return new Span(Slice.part(WHAT, ElementType.DOUBLE, array, offset, length));
  }

  /** What now lies between the position and the limit of a writable buffer, in any byte order. */
  public static Span of(FloatBuffer buffer) {
    return new Span(Slice.remaining(WHAT, ElementType.FLOAT, buffer));
  }

  /** What now lies between the position and the limit of a writable buffer, in any byte order. */
  public static Span of(DoubleBuffer buffer) {
    return new Span(Slice.remaining(WHAT, ElementType.DOUBLE, buffer));
  }

  /** The same memory, read and written with the opposite sign. */
  public Span negated() {
    return new Span(slice.negated());
  }

  /** The number of elements. */
  public int length() {
    return slice.length;
  }
}
