package dev.lanestep.tribuo;

import dev.lanestep.Span;
import java.util.Arrays;
import java.util.Locale;
import org.tribuo.math.la.Tensor;

/** The shape of one of a model's tensors, and the optimiser's state for it. */
final class TensorState {
  private static final int LONGEST_ARRAY = Integer.MAX_VALUE - 8;

  final String name;
  final int rows;
  final int columns;
  final StateArray[] arrays;

  private final int[] shape;

  TensorState(String name, int[] shape, int stateArrays, double initialState) {
    this.name = name;
    this.shape = shape.clone();
    rows = shape.length == 1 ? 1 : shape[0];
    columns = shape[shape.length - 1];
    if ((long) rows * columns > LONGEST_ARRAY) {
      throw refusal("the shape %s has more than %d weights", Arrays.toString(shape), LONGEST_ARRAY);
    }
    arrays = new StateArray[stateArrays];
    Arrays.setAll(arrays, i -> new StateArray(size(), initialState));
  }

  int size() {
    return rows * columns;
  }

  void check(Tensor gradient) {
    if (!Backing.isDense(gradient) && !Backing.isSparse(gradient)) {
      throw refusal(
          "the gradient is a %s, but must be a plain DenseVector, DenseMatrix, SparseVector or"
              + " DenseSparseMatrix",
          gradient.getClass().getName());
    }
    if (!Arrays.equals(gradient.getShape(), shape)) {
      throw refusal(
          "the gradient has the shape %s, but the weights have %s",
          Arrays.toString(gradient.getShape()), Arrays.toString(shape));
    }
  }

  /** Copies a dense gradient's rows, one after another. */
  void pack(Tensor gradient, double[] packed, int at) {
    for (int row = 0; row < rows; row++) {
      System.arraycopy(Backing.denseRow(gradient, row), 0, packed, at + row * columns, columns);
    }
  }

  void unpack(double[] packed, int at, Tensor gradient) {
    for (int row = 0; row < rows; row++) {
      System.arraycopy(packed, at + row * columns, Backing.denseRow(gradient, row), 0, columns);
    }
  }

  /** The start of each array of state. */
  static Span[] spans(double[][] state, int length) {
    Span[] spans = new Span[state.length];
    for (int i = 0; i < spans.length; i++) {
      spans[i] = Span.of(state[i], 0, length);
    }
    return spans;
  }

  @SuppressWarnings("AnnotateFormatMethod") // The annotation would be a dependency.
  IllegalArgumentException refusal(String format, Object... values) {
    return new IllegalArgumentException(name + ": " + String.format(Locale.ROOT, format, values));
  }
}
