package dev.lanestep.internal.memory;

import dev.lanestep.internal.Arguments;
import dev.lanestep.kernel.Form;
import dev.lanestep.kernel.Operand;
import java.nio.Buffer;
import java.util.Arrays;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Weights, a gradient or one array of state, however it is stored. Loops work on it in place where
 * they can, and all else copies elements through a tile: an array of its type.
 */
public abstract class Memory extends Operand {
  public static final Memory[] NONE = {};

  private static final float[] FLOAT_ZEROS = new float[1024];
  private static final double[] DOUBLE_ZEROS = new double[FLOAT_ZEROS.length];

  public final ElementType type;
  public final int length;

  Memory(int kind, Object base, int start, ElementType type, int length) {
    super(kind, base, start);
    this.type = type;
    this.length = length;
  }

  /** A new array of zeros. */
  public static Memory allocate(ElementType type, int length) {
    return new ArrayMemory(Form.ARRAY, type.allocate(length), 0, length);
  }

  /** A whole {@code float[]} or {@code double[]}; {@code what} names it in a refusal. */
  public static Memory ofArray(String what, Object array) {
    return new ArrayMemory(Form.ARRAY, array, 0, lengthOf(what, array));
  }

  public static Memory ofSlice(String what, Object array, int offset, int length) {
    Arguments.checkSlice(what, lengthOf(what, array), offset, length);
    return new ArrayMemory(Form.ARRAY, array, offset, length);
  }

  /** What now lies between the position and the limit of a float or double buffer. */
  public static Memory ofBuffer(String what, Buffer buffer) {
    if (Objects.requireNonNull(buffer, () -> what + ": the buffer is null").isReadOnly()) {
      throw Arguments.refusal("%s: the buffer is read-only", what);
    }
    return buffer.hasArray()
        ? ofSlice(
            what, buffer.array(), buffer.arrayOffset() + buffer.position(), buffer.remaining())
        : BufferMemory.of(buffer.slice());
  }

  /** The rows of a {@code float[][]} or {@code double[][]}, one after another. */
  public static Memory ofRows(String what, Object[] rows) {
    Objects.requireNonNull(rows, () -> what + ": the array is null");
    return RowMemory.of(what, rows.clone(), rows);
  }

  /** The same, but the caller may replace rows between steps. */
  public static Memory ofCurrentRows(String what, Object[] rows) {
    Objects.requireNonNull(rows, () -> what + ": the array is null");
    return RowMemory.of(what, rows, rows);
  }

  private static int lengthOf(String what, @Nullable Object array) {
    if (array == null) {
      throw new NullPointerException(what + ": the array is null");
    }
    return array instanceof float[] floats ? floats.length : ((double[]) array).length;
  }

  /** Copies elements, as they are stored, to the start of a tile. */
  public abstract void read(int at, int count, Object tile);

  /** Undoes {@link #read}. If values have to be rounded, the step count decides how. */
  public abstract void write(Object tile, int at, int count, long step);

  /** As the other {@code read}, for at most {@link Tiles#LENGTH} elements, and perhaps faster. */
  public void read(int at, int count, Object tile, Tiles scratch) {
    read(at, count, tile);
  }

  /** As the other {@code write}, for at most {@link Tiles#LENGTH} elements, and perhaps faster. */
  public void write(Object tile, int at, int count, long step, Tiles scratch) {
    write(tile, at, count, step);
  }

  /**
   * Starts to fetch memory that is scattered, which the hardware cannot foresee.
   *
   * @return how many of these elements to work on before asking again
   */
  public int prefetch(int at, int count) {
    return count;
  }

  /** If the memory is in long rows, those of these elements that are in the first one's row. */
  public @Nullable Memory partOfLongRow(int at, int count) {
    return null;
  }

  abstract double stored(int at);

  /** One element. */
  public final double get(int at) {
    return (kind & Form.NEGATED) == 0 ? stored(at) : -stored(at);
  }

  public final void clear(int at, int count) {
    Object zeros = type == ElementType.FLOAT ? FLOAT_ZEROS : DOUBLE_ZEROS;
    for (int left = count; left > 0; left -= FLOAT_ZEROS.length) {
      write(zeros, at + count - left, Math.min(left, FLOAT_ZEROS.length), 0);
    }
  }

  public final void fill(double value) {
    Object tile = type.allocate(Math.min(length, Tiles.LENGTH));
    if (tile instanceof float[] floats) {
      Arrays.fill(floats, (float) value);
    } else {
      Arrays.fill((double[]) tile, value);
    }
    for (int left = length; left > 0; left -= Tiles.LENGTH) {
      write(tile, length - left, Math.min(left, Tiles.LENGTH), 0);
    }
  }

  /** The same array or buffer, which loops read and write with the opposite sign. */
  public Memory negated() {
    throw new UnsupportedOperationException();
  }

  /** Whether the caller can take this memory away, so that {@link #obstacle} must be asked. */
  public boolean canVanish() {
    return false;
  }

  /** Why this thread cannot use the memory now, if it cannot. */
  public @Nullable String obstacle() {
    return null;
  }

  /** Tells which of the caller's memory this is. */
  public void addTo(Overlaps overlaps) {}

  /** A quick test that clears most pairs; only {@link Overlaps} can clear the rest. */
  public final boolean isPlainlyApartFrom(Memory other) {
    return base != other.base && kind == Form.ARRAY && other.kind == Form.ARRAY;
  }
}
