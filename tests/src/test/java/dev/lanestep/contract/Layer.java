package dev.lanestep.contract;

import dev.lanestep.Optimizer;
import dev.lanestep.Parameter;
import dev.lanestep.RowGradient;
import dev.lanestep.Rule;
import java.util.Arrays;
import java.util.stream.IntStream;

/** A parameter in any {@link Storage}, written and read as doubles, so one test serves them all. */
final class Layer {
  /** A vector of the widest kind and a tail, in rows of three. */
  static final int LENGTH = 21;

  /** Surrounds a slice, and would show in a norm if it were read. */
  private static final double SENTINEL = 7777;

  final Parameter parameter;
  private final Storage storage;
  private final int length;
  private final int width;
  private final int weightAt;
  private final int gradientAt;
  private final Object weights;
  private final Object gradient;
  private RowGradient<?> rows;

  /** A layer of {@link #LENGTH} equal weights. */
  Layer(Storage storage, double weight) {
    this("w", storage, filled(LENGTH, weight));
  }

  Layer(String name, Storage storage, double[] initial) {
    this(name, storage, initial, initial.length % 3 == 0 ? 3 : 1);
  }

  /** A layer whose rows, if its storage has any, are {@code width} long. */
  Layer(String name, Storage storage, double[] initial, int width) {
    this.storage = storage;
    this.length = initial.length;
    this.width = width;
    this.weightAt = storage.isSlice() ? 3 : 0;
    this.gradientAt = storage.isSlice() ? 10 : 0;
    this.weights = typed(filled(length + 2 * weightAt, SENTINEL));
    this.gradient = typed(filled(length + 2 * gradientAt, SENTINEL));
    System.arraycopy(typed(initial), 0, weights, weightAt, length);
    System.arraycopy(typed(new double[length]), 0, gradient, gradientAt, length);
    this.parameter = storage.isDouble() ? ofDoubles(name) : ofFloats(name);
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
      System.arraycopy(typed(values), 0, gradient, gradientAt, length);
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

  RowGradient<?> rows() {
    return rows;
  }

  double[] weights() {
    return read(weights, weightAt);
  }

  /** The dense gradient. */
  double[] gradient() {
    return read(gradient, gradientAt);
  }

  boolean isGradientClear() {
    return storage.isRows()
        ? rows.touchedRows() == 0
        : Arrays.equals(gradient(), filled(length, 0));
  }

  private Parameter ofFloats(String name) {
    float[] p = (float[]) weights;
    float[] g = (float[]) gradient;
    if (storage.isRows()) {
      RowGradient<float[]> sparse = RowGradient.ofFloats(length / width, width);
      rows = sparse;
      return Parameter.ofRows(name, p, sparse);
    }
    return storage.isSlice()
        ? Parameter.of(name, p, weightAt, g, gradientAt, length)
        : Parameter.of(name, p, g);
  }

  private Parameter ofDoubles(String name) {
    double[] p = (double[]) weights;
    double[] g = (double[]) gradient;
    if (storage.isRows()) {
      RowGradient<double[]> sparse = RowGradient.ofDoubles(length / width, width);
      rows = sparse;
      return Parameter.ofRows(name, p, sparse);
    }
    return storage.isSlice()
        ? Parameter.of(name, p, weightAt, g, gradientAt, length)
        : Parameter.of(name, p, g);
  }

  private Object typed(double[] values) {
    if (storage.isDouble()) {
      return values;
    }
    float[] floats = new float[values.length];
    for (int i = 0; i < floats.length; i++) {
      floats[i] = (float) values[i];
    }
    return floats;
  }

  private double[] read(Object array, int at) {
    double[] values = new double[length];
    for (int i = -at; i < length + at; i++) {
      double value = array instanceof float[] floats ? floats[at + i] : ((double[]) array)[at + i];
      if (i >= 0 && i < length) {
        values[i] = value;
      } else if (value != SENTINEL) {
        throw new AssertionError("element " + i + ", outside the slice, became " + value);
      }
    }
    return values;
  }
}
