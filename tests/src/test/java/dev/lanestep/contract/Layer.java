package dev.lanestep.contract;

import dev.lanestep.Optimizer;
import dev.lanestep.Parameter;
import dev.lanestep.RowGradient;
import dev.lanestep.Rule;
import dev.lanestep.fuzz.Region;
import dev.lanestep.fuzz.Tensor;
import dev.lanestep.reference.TensorSpec;
import java.util.Arrays;
import java.util.stream.IntStream;

/** A parameter in any {@link Storage}, written and read as doubles, so one test serves them all. */
final class Layer {
  /** A vector of the widest kind and a tail, in rows of three. */
  static final int LENGTH = 21;

  final Parameter parameter;
  private final Storage storage;
  private final int length;
  private final int width;
  private final Guarded weights;
  private final Guarded gradient;
  private RowGradient<?> rows;

  /** A layer of {@link #LENGTH} equal weights. */
  Layer(Storage storage, double weight) {
    this("w", storage, filled(LENGTH, weight));
  }

  Layer(String name, Storage storage, double[] initial) {
    this(name, storage, initial, initial.length % 3 == 0 ? 3 : 1);
  }

  /** A matrix whose rows are {@code width} long. */
  Layer(String name, Storage storage, double[] initial, int width) {
    this(name, storage, initial, width, new int[] {initial.length / width, width});
  }

  /** The same with any shape, unless it is row-sparse. */
  Layer(String name, Storage storage, double[] initial, int width, int[] shape) {
    this.storage = storage;
    this.length = initial.length;
    this.width = width;
    this.weights = new Guarded(storage.type(), storage.layout(), length, 3);
    this.gradient = new Guarded(storage.type(), storage.layout(), length, 10);
    weights.write(initial);
    TensorSpec spec =
        new TensorSpec(name, storage.type(), storage.layout(), length, 1, TensorSpec.Group.NONE);
    this.parameter =
        storage.isRows()
            ? table(name)
            : new Tensor(spec, weights.region, gradient.region).parameter().withShape(shape);
  }

  static double[] filled(int length, double value) {
    double[] values = new double[length];
    Arrays.fill(values, value);
    return values;
  }

  /** Starts an optimizer that has this layer, with the state precision of its storage. */
  Optimizer.Builder optimizer(Rule rule, double rate) {
    return Optimizer.builder(rule)
        .learningRate(rate)
        .statePrecision(storage.precision())
        .add(parameter);
  }

  void fillGradient(double value) {
    setGradient(filled(length, value));
  }

  /** Replaces the gradient; if it is row-sparse, every row is touched. */
  void setGradient(double[] values) {
    if (storage.isRows()) {
      rows.clear();
      addToGradient(values);
    } else {
      gradient.write(values);
    }
  }

  void addToGradient(double[] values) {
    if (storage.isRows()) {
      addRows(IntStream.range(0, length / width).toArray(), values);
    } else {
      double[] sum = gradient();
      Arrays.setAll(sum, i -> sum[i] + values[i]);
      setGradient(sum);
    }
  }

  @SuppressWarnings("unchecked") // The values are converted to the type of the rows.
  void addRows(int[] indices, double... values) {
    ((RowGradient<Object>) rows).add(indices, typed(values));
  }

  /**
   * Adds to one row at each call, and allocates nothing, so that threads meet inside the library.
   */
  @SuppressWarnings("unchecked") // The values are converted to the type of the rows.
  Runnable adder(int row, double... values) {
    Object typed = typed(values);
    return () -> ((RowGradient<Object>) rows).add(row, typed, 0);
  }

  RowGradient<?> rows() {
    return rows;
  }

  double[] weights() {
    return weights.read();
  }

  /** The dense gradient. */
  double[] gradient() {
    return gradient.read();
  }

  boolean isGradientClear() {
    return storage.isRows()
        ? rows.touchedRows() == 0
        : Arrays.equals(gradient(), filled(length, 0));
  }

  private Parameter table(String name) {
    if (storage.isDouble()) {
      RowGradient<double[]> sparse = RowGradient.ofDoubles(length / width, width);
      rows = sparse;
      return Parameter.ofRows(name, weights.region.doubles(), sparse);
    }
    RowGradient<float[]> sparse = RowGradient.ofFloats(length / width, width);
    rows = sparse;
    return Parameter.ofRows(name, weights.region.floats(), sparse);
  }

  private Object typed(double[] values) {
    Region copy = Region.allocate(storage.type(), TensorSpec.Storage.ARRAY, values.length);
    copy.write(values);
    return storage.isDouble() ? copy.doubles() : copy.floats();
  }
}
