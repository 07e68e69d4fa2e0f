package dev.lanestep;

import dev.lanestep.internal.Arguments;
import dev.lanestep.internal.memory.Memory;
import dev.lanestep.internal.step.DenseGradient;
import dev.lanestep.internal.step.Gradient;
import dev.lanestep.internal.step.Tensor;
import dev.lanestep.internal.weights.WeightLocks;
import java.nio.Buffer;
import java.nio.DoubleBuffer;
import java.nio.FloatBuffer;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * A named tensor of weights with its gradient. The memory stays the caller's and is used in place:
 * the trainer writes the gradient, and the optimizer updates the weights.
 */
public final class Parameter {
  private static final int MAX_RANK = 16;

  final Memory weights;
  final Gradient gradient;

  final WeightLocks locks;

  private final String name;

  /** Null until one is given. */
  private final int @Nullable [] shape;

  private Parameter(
      String name, Memory weights, Gradient gradient, WeightLocks locks, int @Nullable [] shape) {
    this.locks = locks;
    this.name = Objects.requireNonNull(name, "the parameter's name is null");
    this.weights = weights;
    this.gradient = gradient;
    this.shape = shape;
  }

  /** A parameter of floats. The two arrays must be equally long. */
  public static Parameter of(String name, float[] weights, float[] gradient) {
    return whole(name, weights, gradient);
  }

  /** A parameter of doubles. The two arrays must be equally long. */
  public static Parameter of(String name, double[] weights, double[] gradient) {
    return whole(name, weights, gradient);
  }

  /** A slice of flat arrays, whose other parts may belong to other parameters. */
  public static Parameter of(
      String name,
      float[] weights,
      int weightOffset,
      float[] gradient,
      int gradientOffset,
      int length) {
    return slice(name, weights, weightOffset, gradient, gradientOffset, length);
  }

  /** A slice of flat arrays, whose other parts may belong to other parameters. */
  public static Parameter of(
      String name,
      double[] weights,
      int weightOffset,
      double[] gradient,
      int gradientOffset,
      int length) {
    return slice(name, weights, weightOffset, gradient, gradientOffset, length);
  }

  /**
   * A parameter in buffers, such as views of native memory or of a {@code MemorySegment}. It covers
   * what now lies between each buffer's position and limit, in any byte order, and moves neither.
   *
   * @throws IllegalArgumentException if a buffer is read-only
   */
  public static Parameter of(String name, FloatBuffer weights, FloatBuffer gradient) {
    return buffered(name, weights, gradient);
  }

  /** As {@link #of(String, FloatBuffer, FloatBuffer)}, in double precision. */
  public static Parameter of(String name, DoubleBuffer weights, DoubleBuffer gradient) {
    return buffered(name, weights, gradient);
  }

  /**
   * A matrix of shape {@code [rows, width]}, with an array for each row. Write into the rows in
   * place: a step refuses a row that has been replaced.
   *
   * @throws IllegalArgumentException unless all rows of both are equally long
   */
  public static Parameter of(String name, float[][] weights, float[][] gradient) {
    return matrix(name, weights, gradient);
  }

  /** As {@link #of(String, float[][], float[][])}, in double precision. */
  public static Parameter of(String name, double[][] weights, double[][] gradient) {
    return matrix(name, weights, gradient);
  }

  /**
   * A table, stored row after row, of which a step updates only the rows that the gradient names.
   * The others keep their weights and state: no momentum carries them on and no decay shrinks them.
   *
   * @param <A> {@code float[]} or {@code double[]}
   */
  public static <A> Parameter ofRows(String name, A table, RowGradient<A> gradient) {
    Objects.requireNonNull(gradient, () -> role("gradient", name) + " is null");
    Memory weights = Memory.ofArray(role("weights", name), table);
    int[] shape = {gradient.rows.rows, gradient.rows.width};
    return new Parameter(name, weights, gradient.rows, new WeightLocks(), shape);
  }

  private static Parameter whole(String name, Object weights, Object gradient) {
    return dense(
        name,
        Memory.ofArray(role("weights", name), weights),
        Memory.ofArray(role("gradient", name), gradient));
  }

  private static Parameter slice(
      String name,
      Object weights,
      int weightOffset,
      Object gradient,
      int gradientOffset,
      int length) {
    return dense(
        name,
        Memory.ofSlice(role("weights", name), weights, weightOffset, length),
        Memory.ofSlice(role("gradient", name), gradient, gradientOffset, length));
  }

  private static Parameter buffered(String name, Buffer weights, Buffer gradient) {
    return dense(
        name,
        Memory.ofBuffer(role("weights", name), weights),
        Memory.ofBuffer(role("gradient", name), gradient));
  }

  private static Parameter matrix(String name, Object[] weights, Object[] gradient) {
    Parameter flat =
        dense(
            name,
            Memory.ofRows(role("weights", name), weights),
            Memory.ofRows(role("gradient", name), gradient));
    Arguments.check(
        weights.length == gradient.length,
        "%s has %d rows of weights but %d of gradient",
        flat,
        weights.length,
        gradient.length);
    return flat.withShape(weights.length, weights.length == 0 ? 0 : flat.length() / weights.length);
  }

  private static Parameter dense(String name, Memory weights, Memory gradient) {
    return new Parameter(name, weights, new DenseGradient(gradient), new WeightLocks(), null);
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
    return weights.length;
  }

  /**
   * The same parameter, seen as a row-major tensor of this shape. Without one it is a vector, into
   * which {@link Weights#load} reads any tensor of equal size.
   *
   * @throws IllegalArgumentException unless the sizes multiply to the {@link #length}
   */
  public Parameter withShape(int... shape) {
    int[] sizes = shape.clone();
    Arguments.check(
        sizes.length <= MAX_RANK
            && Arrays.stream(sizes).allMatch(size -> size >= 0)
            && Arrays.stream(sizes).asDoubleStream().reduce(1, (a, b) -> a * b) == length(),
        "%s has %d weights, which cannot have the shape %s of at most %d dimensions",
        this,
        length(),
        Arrays.toString(sizes),
        MAX_RANK);
    return new Parameter(name, weights, gradient, locks, sizes);
  }

  /** The size of each dimension, in a new array. */
  public int[] shape() {
    return shape == null ? new int[] {length()} : shape.clone();
  }

  boolean hasShape() {
    return shape != null;
  }

  /** Its memory, without state. */
  Tensor tensor() {
    return new Tensor(name, List.of(), weights, gradient, Memory.NONE);
  }

  @Override
  public String toString() {
    return "parameter \"" + name + "\"";
  }
}
