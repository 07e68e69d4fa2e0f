package dev.lanestep.kernel;

import dev.lanestep.internal.memory.ElementType;
import dev.lanestep.internal.memory.Memory;
import java.lang.reflect.Array;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.SplittableRandom;
import java.util.stream.IntStream;

/** Seeded memory of any kind, in which about every third value is an awkward one. */
final class Samples {
  /** Three of the widest vectors, and a tail. */
  static final int MAX_LENGTH = 51;

  /** Leaves more than a vector of sentinels behind the longest call at the largest offset. */
  static final int ROOM = 95;

  private static final int ROW_WIDTH = 19;

  final ElementType type;
  private final SplittableRandom random = new SplittableRandom(1);
  private final double[] awkward;

  Samples(ElementType type) {
    double tiny = type.minNormal;
    double huge = type.max;
    this.type = type;
    this.awkward =
        new double[] {
          0, type.minValue, tiny / 0x1p20, tiny, Math.sqrt(tiny), Math.sqrt(huge), huge / 2, huge
        };
  }

  double[] ordinary(int length) {
    return random.doubles(length, -2, 2).map(this::round).toArray();
  }

  /** With zeros of either sign, and values that are not finite. */
  double[] signed() {
    double[] values = random.doubles(ROOM, -2, 2).map(x -> Math.copySign(magnitude(), x)).toArray();
    values[20] = 0.0;
    values[21] = -0.0;
    values[22 + random.nextInt(8)] = Double.NaN;
    values[30 + random.nextInt(8)] = Double.NEGATIVE_INFINITY;
    return values;
  }

  double[] nonNegative() {
    return IntStream.range(0, ROOM).mapToDouble(i -> i == 20 ? 0 : magnitude()).toArray();
  }

  /** The value that an element holds after {@code value} is stored in it. */
  double round(double value) {
    return type == ElementType.FLOAT ? (float) value : value;
  }

  Object array(double... values) {
    Object array = type.allocate(values.length);
    for (int i = 0; i < values.length; i++) {
      if (array instanceof float[] floats) {
        floats[i] = (float) values[i];
      } else {
        Array.setDouble(array, i, values[i]);
      }
    }
    return array;
  }

  /** Memory of a kind of {@link Form}, for the operand in this place, that stores these values. */
  Memory memory(int kind, int place, double[] values) {
    boolean floats = type == ElementType.FLOAT;
    int length = values.length;
    Memory memory =
        switch (kind & ~Form.NEGATED) {
          case Form.NATIVE, Form.OPAQUE -> {
            ByteBuffer bytes =
                (kind & ~Form.NEGATED) == Form.NATIVE
                    ? ByteBuffer.allocateDirect(8 + length * type.bytes)
                    : ByteBuffer.allocate(8 + length * type.bytes);
            bytes.position(8).order(ByteOrder.nativeOrder());
            yield Memory.ofBuffer("", floats ? bytes.asFloatBuffer() : bytes.asDoubleBuffer());
          }
          case Form.ROWS ->
              Memory.ofRows(
                  "",
                  floats
                      ? new float[length / ROW_WIDTH][ROW_WIDTH]
                      : new double[length / ROW_WIDTH][ROW_WIDTH]);
          default -> Memory.ofSlice("", type.allocate(length + place), place, length);
        };
    memory.write(array(values), 0, length, 0);
    return (kind & Form.NEGATED) == 0 ? memory : memory.negated();
  }

  static double[] read(Memory memory) {
    return IntStream.range(0, memory.length).mapToDouble(memory::get).toArray();
  }

  private double magnitude() {
    return round(
        random.nextInt(3) == 0 ? awkward[random.nextInt(awkward.length)] : random.nextDouble(2));
  }
}
