package dev.lanestep.fuzz;

import static java.nio.ByteOrder.BIG_ENDIAN;
import static java.nio.ByteOrder.LITTLE_ENDIAN;

import dev.lanestep.Span;
import dev.lanestep.reference.Precision;
import dev.lanestep.reference.TensorSpec.Storage;
import java.nio.Buffer;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.DoubleBuffer;
import java.nio.FloatBuffer;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;

/** A run of floats or doubles, in an array or a buffer. */
public final class Region {
  private final Storage storage;
  private final Buffer whole;

  /** The rows of a matrix, whose {@link #whole} is empty. */
  private final List<Region> rows;

  private final int offset;
  private final int length;

  private Region(Storage storage, Buffer whole, int offset, int length) {
    this(storage, whole, List.of(), offset, length);
  }

  private Region(Storage storage, Buffer whole, List<Region> rows, int offset, int length) {
    this.rows = rows;
    this.storage = storage;
    this.whole = whole;
    this.offset = offset;
    this.length = length;
  }

  /** The whole of some new memory, all zeros. */
  public static Region allocate(Precision precision, Storage storage, int length) {
    boolean floats = precision == Precision.FLOAT;
    int size = length * (floats ? Float.BYTES : Double.BYTES);
    ByteOrder usual = ByteOrder.nativeOrder();
    ByteOrder other = usual == BIG_ENDIAN ? LITTLE_ENDIAN : BIG_ENDIAN;
    Buffer whole =
        switch (storage) {
          case ARRAY, SLICE, ROWS -> onArray(floats, length);
          case MATRIX -> throw new IllegalArgumentException("a matrix needs a width");
          case WRAPPED -> onArray(floats, length + 5).slice(5, length);
          case DIRECT -> view(floats, ByteBuffer.allocateDirect(size).order(usual));
          case SWAPPED -> view(floats, ByteBuffer.allocateDirect(size).order(other));
          case VIEW ->
              view(floats, ByteBuffer.allocate(size + 1).position(1).order(floats ? usual : other));
        };
    return new Region(storage, whole, 0, length);
  }

  /** A new matrix of zeros, with an array for each row. */
  public static Region matrix(Precision precision, int rows, int width) {
    List<Region> arrays =
        Stream.generate(() -> allocate(precision, Storage.ARRAY, width)).limit(rows).toList();
    return new Region(
        Storage.MATRIX, onArray(precision == Precision.FLOAT, 0), arrays, 0, rows * width);
  }

  private static Buffer onArray(boolean floats, int length) {
    return floats ? FloatBuffer.allocate(length) : DoubleBuffer.allocate(length);
  }

  private static Buffer view(boolean floats, ByteBuffer bytes) {
    return floats ? bytes.asFloatBuffer() : bytes.asDoubleBuffer();
  }

  /** The whole array of a float tensor that is not in a buffer. */
  public float[] floats() {
    return (float[]) whole.array();
  }

  /** The whole array of a double tensor that is not in a buffer. */
  public double[] doubles() {
    return (double[]) whole.array();
  }

  /** The rows of a float matrix. */
  public float[][] floatRows() {
    return rows.stream().map(Region::floats).toArray(float[][]::new);
  }

  /** The rows of a double matrix. */
  public double[][] doubleRows() {
    return rows.stream().map(Region::doubles).toArray(double[][]::new);
  }

  /** A new buffer of a float tensor, with the run from its position to its limit. */
  public FloatBuffer floatBuffer() {
    return (FloatBuffer) window();
  }

  /** A new buffer of a double tensor, with the run from its position to its limit. */
  public DoubleBuffer doubleBuffer() {
    return (DoubleBuffer) window();
  }

  /** The run as an {@link dev.lanestep.Updater} takes it. */
  public Span span() {
    boolean floats = whole instanceof FloatBuffer;
    return switch (storage) {
      case ARRAY, ROWS -> floats ? Span.of(floats()) : Span.of(doubles());
      case MATRIX -> throw new IllegalStateException("an updater takes no matrix");
      case SLICE -> floats ? Span.of(floats(), offset, length) : Span.of(doubles(), offset, length);
      case DIRECT, SWAPPED, WRAPPED, VIEW ->
          floats ? Span.of(floatBuffer()) : Span.of(doubleBuffer());
    };
  }

  /** Where the run starts in the array; 0 without {@link Feature#SLICES}. */
  public int offset() {
    return offset;
  }

  /** The number of elements in the run. */
  public int length() {
    return length;
  }

  /** An element of the run. */
  public double get(int index) {
    if (storage == Storage.MATRIX) {
      return rows.get((offset + index) / width()).get((offset + index) % width());
    }
    return whole instanceof FloatBuffer floats
        ? floats.get(offset + index)
        : ((DoubleBuffer) whole).get(offset + index);
  }

  /** Sets an element of the run, rounding the value if the memory is of floats. */
  public void set(int index, double value) {
    if (storage == Storage.MATRIX) {
      rows.get((offset + index) / width()).set((offset + index) % width(), value);
    } else if (whole instanceof FloatBuffer floats) {
      floats.put(offset + index, (float) value);
    } else {
      ((DoubleBuffer) whole).put(offset + index, value);
    }
  }

  /** A copy of the run. */
  public double[] read() {
    double[] values = new double[length];
    Arrays.setAll(values, this::get);
    return values;
  }

  /** Overwrites the run. */
  public void write(double[] values) {
    for (int i = 0; i < length; i++) {
      set(i, values[i]);
    }
  }

  /** Sets every element of the run. */
  public void fill(double value) {
    for (int i = 0; i < length; i++) {
      set(i, value);
    }
  }

  /** Part of the run. */
  public Region slice(int from, int count) {
    return new Region(storage, whole, rows, offset + from, count);
  }

  private int width() {
    return rows.get(0).length;
  }

  private Buffer window() {
    return whole.duplicate().limit(offset + length).position(offset);
  }
}
