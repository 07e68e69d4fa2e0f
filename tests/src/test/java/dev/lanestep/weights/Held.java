package dev.lanestep.weights;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lanestep.Parameter;
import dev.lanestep.RowGradient;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.DoubleBuffer;
import java.nio.FloatBuffer;
import java.util.Arrays;
import java.util.function.IntToDoubleFunction;
import java.util.stream.IntStream;

/** A parameter in some storage, whose weights start as {@link #UNTOUCHED}. */
record Held(Parameter parameter, boolean isDouble, IntToDoubleFunction weight) {
  static final float UNTOUCHED = -77;

  enum Storage {
    ARRAY,
    SLICE,
    ROWS,
    TABLE,
    DIRECT,
    SWAPPED
  }

  /** A float array of this shape. */
  static Held floats(String name, int... shape) {
    Held flat = of(name, Storage.ARRAY, false, 1, Arrays.stream(shape).reduce(1, (a, b) -> a * b));
    return new Held(flat.parameter.withShape(shape), false, flat.weight);
  }

  /** Only rows and tables have a shape. */
  static Held of(String name, Storage storage, boolean isDouble, int rows, int width) {
    return isDouble ? doubles(name, storage, rows, width) : floats(name, storage, rows, width);
  }

  double[] values() {
    return IntStream.range(0, parameter.length()).mapToDouble(weight).toArray();
  }

  void assertHolds(double... exact) {
    double[] rounded = Arrays.stream(exact).map(x -> isDouble ? x : (float) x).toArray();
    assertThat(values()).as("%s", parameter).isEqualTo(rounded);
  }

  void assertUntouched() {
    assertHolds(IntStream.range(0, parameter.length()).mapToDouble(i -> UNTOUCHED).toArray());
  }

  private static Held floats(String name, Storage storage, int rows, int width) {
    int n = rows * width;
    int margin = storage == Storage.SLICE ? 3 : 0;
    float[] flat = new float[n + 2 * margin];
    Arrays.fill(flat, UNTOUCHED);
    IntToDoubleFunction weight =
        i ->
            margin == 0 || (flat[margin - 1] == UNTOUCHED && flat[n + margin] == UNTOUCHED)
                ? flat[margin + i]
                : fail();
    return switch (storage) {
      case ARRAY, SLICE ->
          new Held(Parameter.of(name, flat, margin, new float[n], 0, n), false, weight);
      case TABLE ->
          new Held(Parameter.ofRows(name, flat, RowGradient.ofFloats(rows, width)), false, weight);
      case ROWS -> {
        float[][] matrix = new float[rows][];
        Arrays.setAll(matrix, row -> Arrays.copyOf(flat, width));
        Parameter parameter = Parameter.of(name, matrix, new float[rows][width]);
        yield new Held(parameter, false, i -> matrix[i / width][i % width]);
      }
      case DIRECT, SWAPPED -> {
        FloatBuffer buffer = bytes(storage, 4 * n).asFloatBuffer().put(0, flat);
        yield new Held(Parameter.of(name, buffer, FloatBuffer.allocate(n)), false, buffer::get);
      }
    };
  }

  private static Held doubles(String name, Storage storage, int rows, int width) {
    int n = rows * width;
    int margin = storage == Storage.SLICE ? 3 : 0;
    double[] flat = new double[n + 2 * margin];
    Arrays.fill(flat, UNTOUCHED);
    IntToDoubleFunction weight =
        i ->
            margin == 0 || (flat[margin - 1] == UNTOUCHED && flat[n + margin] == UNTOUCHED)
                ? flat[margin + i]
                : fail();
    return switch (storage) {
      case ARRAY, SLICE ->
          new Held(Parameter.of(name, flat, margin, new double[n], 0, n), true, weight);
      case TABLE ->
          new Held(Parameter.ofRows(name, flat, RowGradient.ofDoubles(rows, width)), true, weight);
      case ROWS -> {
        double[][] matrix = new double[rows][];
        Arrays.setAll(matrix, row -> Arrays.copyOf(flat, width));
        Parameter parameter = Parameter.of(name, matrix, new double[rows][width]);
        yield new Held(parameter, true, i -> matrix[i / width][i % width]);
      }
      case DIRECT, SWAPPED -> {
        DoubleBuffer buffer = bytes(storage, 8 * n).asDoubleBuffer().put(0, flat);
        yield new Held(Parameter.of(name, buffer, DoubleBuffer.allocate(n)), true, buffer::get);
      }
    };
  }

  private static ByteBuffer bytes(Storage storage, int count) {
    return ByteBuffer.allocateDirect(count)
        .order(storage == Storage.DIRECT ? ByteOrder.LITTLE_ENDIAN : ByteOrder.BIG_ENDIAN);
  }

  private static double fail() {
    throw new AssertionError("memory beside a slice was written");
  }
}
