package dev.lanestep;

import dev.lanestep.kernel.ElementType;
import java.nio.Buffer;
import java.nio.DoubleBuffer;
import java.nio.FloatBuffer;
import java.util.Objects;

/**
 * A named tensor of weights with its gradient. The memory stays the caller's and is used in place:
 * the trainer writes the gradient, and the optimizer updates the weights.
 */
public final class Parameter {
  private final String name;
  private final Storage<?> storage;

  Parameter(String name, Storage<?> storage) {
    this.name = Objects.requireNonNull(name, "the parameter's name is null");
    this.storage = storage;
  }

  /** A parameter of floats. The two arrays must be equally long. */
  public static Parameter of(String name, float[] weights, float[] gradient) {
    return whole(name, ElementType.FLOAT, weights, gradient);
  }

  /** A parameter of doubles. The two arrays must be equally long. */
  public static Parameter of(String name, double[] weights, double[] gradient) {
    return whole(name, ElementType.DOUBLE, weights, gradient);
  }

  /** A slice of flat arrays, whose other parts may belong to other parameters. */
  public static Parameter of(
      String name,
      float[] weights,
      int weightOffset,
      float[] gradient,
      int gradientOffset,
      int length) {
    return part(name, ElementType.FLOAT, weights, weightOffset, gradient, gradientOffset, length);
  }

  /** A slice of flat arrays, whose other parts may belong to other parameters. */
  public static Parameter of(
      String name,
      double[] weights,
      int weightOffset,
      double[] gradient,
      int gradientOffset,
      int length) {
    return part(name, ElementType.DOUBLE, weights, weightOffset, gradient, gradientOffset, length);
  }

  /**
   * A parameter in buffers, such as views of native memory or of a {@code MemorySegment}. It covers
   * what now lies between each buffer's position and limit, in any byte order, and moves neither.
   *
   * @throws IllegalArgumentException if a buffer is read-only
   */
  public static Parameter of(String name, FloatBuffer weights, FloatBuffer gradient) {
    return buffered(name, ElementType.FLOAT, weights, gradient);
  }

  /** As {@link #of(String, FloatBuffer, FloatBuffer)}, in double precision. */
  public static Parameter of(String name, DoubleBuffer weights, DoubleBuffer gradient) {
    return buffered(name, ElementType.DOUBLE, weights, gradient);
  }

  /**
   * A table, stored row after row, of which a step updates only the rows that the gradient names.
   * The others keep their weights and state: no momentum carries them on and no decay shrinks them.
   *
   * @param <A> {@code float[]} or {@code double[]}
   */
  public static <A> Parameter ofRows(String name, A table, RowGradient<A> gradient) {
    Objects.requireNonNull(gradient, () -> role("gradient", name) + " is null");
    return new Parameter(
        name,
        new Storage.Rows<>(Slice.whole(role("weights", name), gradient.type, table), gradient));
  }

  private static <A> Parameter whole(String name, ElementType<A> type, A weights, A gradient) {
    return new Parameter(
        name,
        new Storage.Dense<>(
            Slice.whole(role("weights", name), type, weights),
            Slice.whole(role("gradient", name), type, gradient)));
  }

  private static <A> Parameter part(
      String name,
      ElementType<A> type,
      A weights,
      int weightOffset,
      A gradient,
      int gradientOffset,
      int length) {
    return new Parameter(
        name,
        new Storage.Dense<>(
            Slice.part(role("weights", name), type, weights, weightOffset, length),
            Slice.part(role("gradient", name), type, gradient, gradientOffset, length)));
  }

  private static <A> Parameter buffered(
      String name, ElementType<A> type, Buffer weights, Buffer gradient) {
    return new Parameter(
        name,
        new Storage.Dense<>(
            Slice.remaining(role("weights", name), type, weights),
            Slice.remaining(role("gradient", name), type, gradient)));
  }

  private static String role(String role, String name) {
    return "the " + role + " of parameter \"" + name + "\"";
  }

  /** The name, which is unique within an optimizer. */
  public String name() {
    return name;
  }

  /** The number of weights. */
  public int length() {
    return storage.weights().length;
  }

  Storage<?> storage() {
    return storage;
  }

  @Override
  public String toString() {
    return "parameter \"" + name + "\"";
  }
}
