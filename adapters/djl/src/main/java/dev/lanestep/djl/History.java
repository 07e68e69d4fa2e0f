package dev.lanestep.djl;

import ai.djl.ndarray.NDArray;
import ai.djl.ndarray.types.DataType;
import ai.djl.ndarray.types.Shape;
import dev.lanestep.Span;
import java.util.Arrays;

/** What is kept of one parameter between updates. That never includes a native address. */
final class History {
  final String name;
  final Span[] state;
  long updates;

  /** Whether any of them had a rate above 0. */
  boolean hasDescended;

  private final Shape shape;
  private final DataType type;

  History(String name, NDArray weight, int stateCount) {
    this.name = name;
    shape = weight.getShape();
    type = weight.getDataType();
    state = new Span[stateCount];
    int length = Math.toIntExact(shape.size());
    Arrays.setAll(
        state,
        i -> type == DataType.FLOAT32 ? Span.of(new float[length]) : Span.of(new double[length]));
  }

  /** A name for messages: a trainer's ids are serial numbers, and arrays share their names. */
  static String name(String parameterId, NDArray weight) {
    return weight.getName() == null ? parameterId : weight.getName() + " " + parameterId;
  }

  void checkFits(NDArray weight) {
    if (!weight.getShape().equals(shape) || weight.getDataType() != type) {
      throw Tensors.refusal(
          name,
          "the weights were %s %s at the last update, and are now %s %s"
              .formatted(type, shape, weight.getDataType(), weight.getShape()));
    }
  }
}
