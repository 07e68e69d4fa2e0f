package dev.lanestep;

import dev.lanestep.internal.memory.Memory;
import java.nio.DoubleBuffer;
import java.nio.FloatBuffer;

/**
 * A range of the caller's memory, as one of the {@link Operands} of an {@link Updater}. It is a
 * view: nothing is copied, and it always covers the same elements.
 */
public final class Span {
  private static final String WHAT = "span";

  final Memory memory;

  private Span(Memory memory) {
    this.memory = memory;
  }

  /** A whole array. */
  public static Span of(float[] array) {
    return new Span(Memory.ofArray(WHAT, array));
  }

  /** A whole array. */
  public static Span of(double[] array) {
    return new Span(Memory.ofArray(WHAT, array));
  }

  /** Part of an array. */
  public static Span of(float[] array, int offset, int length) {
    return new Span(Memory.ofSlice(WHAT, array, offset, length));
  }

  /** Part of an array. */
  public static Span of(double[] array, int offset, int length) {
    return new Span(Memory.ofSlice(WHAT, array, offset, length));
  }

  /** What now lies between the position and the limit of a writable buffer, in any byte order. */
  public static Span of(FloatBuffer buffer) {
    return new Span(Memory.ofBuffer(WHAT, buffer));
  }

  /** What now lies between the position and the limit of a writable buffer, in any byte order. */
  public static Span of(DoubleBuffer buffer) {
    return new Span(Memory.ofBuffer(WHAT, buffer));
  }

  /** The same memory, read and written with the opposite sign. */
  public Span negated() {
    return new Span(memory.negated());
  }

  /** The number of elements. */
  public int length() {
    return memory.length;
  }
}
