package dev.lanestep;

import dev.lanestep.kernel.ElementType;
import java.lang.reflect.Array;
import java.util.Objects;

/**
 * A named tensor of weights with its gradient. The arrays stay the caller's and are used in place:
 * the trainer writes the gradient, and the optimizer updates the weights.
 */
public final class Parameter {
  private final String name;
  private final Slice<?> weights;
  private final Slice<?> gradient;

  private Parameter(String name, Slice<?> weights, Slice<?> gradient) {
    this.name = Objects.requireNonNull(name, "the parameter's name is null");
    this.weights = weights;
    this.gradient = gradient;
  }

  /** A parameter of floats. The two arrays must be equally long. */
  public static Parameter of(String name, float[] weights, float[] gradient) {
    return whole(name, ElementType.FLOAT, weights, gradient);
  }

  /** A parameter of doubles. The two arrays must be equally long. */
  public static Parameter of(String name, double[] weights, double[] gradient) {
    return whole(name, ElementType.DOUBLE, weights, gradient);
  }

  private static <A> Parameter whole(String name, ElementType<A> type, A weights, A gradient) {
    Objects.requireNonNull(weights, () -> "parameter \"" + name + "\": the weights are null");
    Objects.requireNonNull(gradient, () -> "parameter \"" + name + "\": the gradient is null");
    return new Parameter(
        name,
        new Slice<>(type, weights, 0, Array.getLength(weights)),
        new Slice<>(type, gradient, 0, Array.getLength(gradient)));
  }

  /** The name, which is unique within an optimizer. */
  public String name() {
    return name;
  }

  /** The number of weights. */
  public int length() {
    return weights.length();
  }

  Slice<?> weights() {
    return weights;
  }

  Slice<?> gradient() {
    return gradient;
  }

  @Override
  public String toString() {
    return "parameter \"" + name + "\"";
  }
}
