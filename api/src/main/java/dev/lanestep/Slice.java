package dev.lanestep;

import dev.lanestep.kernel.ElementType;
import java.lang.reflect.Array;
import java.nio.Buffer;
import java.nio.DoubleBuffer;
import java.nio.FloatBuffer;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * A run of the caller's memory. Loops take only arrays, so they reach it a piece at a time: open
 * the piece, work on the array from {@link #offset}, and close it if it was changed. A plain array
 * is opened as itself, and anything else is copied through a tile that stays in cache.
 */
final class Slice<A> {
  final ElementType<A> type;
  final int length;

  /** The array, if loops can work on it in place. */
  final @Nullable A array;

  /** An array, or a buffer whose position and limit nobody else can move. */
  private final Object memory;

  /** The object that the caller knows the memory by. */
  private final Object origin;

  private final int start;
  private final boolean negated;

  @SuppressWarnings("unchecked") // Memory that is no buffer is an A.
  private Slice(
      ElementType<A> type, Object memory, Object origin, int start, int length, boolean negated) {
    this.type = type;
    this.memory = memory;
    this.origin = origin;
    this.start = start;
    this.length = length;
    this.negated = negated;
    this.array = memory instanceof Buffer || negated ? null : (A) memory;
  }

  static <A> Slice<A> whole(String what, ElementType<A> type, A array) {
    return part(what, type, array, 0, lengthOf(what, array));
  }

  static <A> Slice<A> part(String what, ElementType<A> type, A array, int offset, int length) {
    Arguments.checkSlice(what, lengthOf(what, array), offset, length);
    return new Slice<>(type, array, array, offset, length, false);
  }

  /** What lies between the buffer's position and its limit now. */
  static <A> Slice<A> remaining(String what, ElementType<A> type, Buffer buffer) {
    if (Objects.requireNonNull(buffer, () -> what + ": the buffer is null").isReadOnly()) {
      throw Arguments.refusal("%s: the buffer is read-only", what);
    }
    boolean onArray = buffer.hasArray();
    return new Slice<>(
        type,
        onArray ? buffer.array() : buffer.duplicate(),
        onArray ? buffer.array() : buffer,
        buffer.position() + (onArray ? buffer.arrayOffset() : 0),
        buffer.remaining(),
        false);
  }

  private static int lengthOf(String what, Object array) {
    return Array.getLength(Objects.requireNonNull(array, () -> what + ": the array is null"));
  }

  Slice<A> negated() {
    return new Slice<>(type, memory, origin, start, length, !negated);
  }

  Extent extent() {
    return memory instanceof Buffer buffer
        ? Extent.ofBuffer(buffer)
        : new Extent(origin, start, length);
  }

  boolean inBuffer() {
    return memory instanceof Buffer;
  }

  /** One element, whatever its sign. */
  double peek(int at) {
    if (memory instanceof FloatBuffer floats) {
      return floats.get(start + at);
    } else if (memory instanceof DoubleBuffer doubles) {
      return doubles.get(start + at);
    }
    return memory instanceof float[] floats ? floats[start + at] : ((double[]) memory)[start + at];
  }

  /** Throws if the memory is a segment that is closed, or confined to another thread. */
  void touch() {
    if (length > 0 && memory instanceof FloatBuffer floats) {
      floats.get(start);
    } else if (length > 0 && memory instanceof DoubleBuffer doubles) {
      doubles.get(start);
    }
  }

  /** The array that holds a piece: the memory itself, or else the scratch tile with this number. */
  A open(int at, int count, Workspace workspace, int tile) {
    return array != null ? array : read(at, count, workspace.of(type).tile(tile));
  }

  /** Where the piece starts in the array that {@link #open} returns. */
  int offset(int at) {
    return array != null ? start + at : 0;
  }

  /** Stores a piece, unless {@code opened} is the memory itself. */
  void close(A opened, int at, int count) {
    if (opened != array) {
      write(opened, at, count);
    }
  }

  /** Copies a piece to the start of a tile, and returns the tile. */
  A read(int at, int count, A tile) {
    if (memory instanceof FloatBuffer floats) {
      floats.get(start + at, (float[]) tile, 0, count);
    } else if (memory instanceof DoubleBuffer doubles) {
      doubles.get(start + at, (double[]) tile, 0, count);
    } else {
      System.arraycopy(memory, start + at, tile, 0, count);
    }
    applySign(tile, count);
    return tile;
  }

  /** Stores the start of a tile as a piece, and may spoil the tile. */
  void write(A tile, int at, int count) {
    applySign(tile, count);
    store(tile, at, count);
  }

  /** Sets any run to zero. */
  void clear(int at, int count) {
    if (array != null) {
      Ops.of(type).get().fill(array, start + at, count, 0);
      return;
    }
    for (int left = count; left > 0; left -= Chunks.MAX) {
      store(Workspace.zeros(type), at + count - left, Math.min(left, Chunks.MAX));
    }
  }

  private void store(A tile, int at, int count) {
    if (memory instanceof FloatBuffer floats) {
      floats.put(start + at, (float[]) tile, 0, count);
    } else if (memory instanceof DoubleBuffer doubles) {
      doubles.put(start + at, (double[]) tile, 0, count);
    } else {
      System.arraycopy(tile, 0, memory, start + at, count);
    }
  }

  private void applySign(A tile, int count) {
    if (negated) {
      Ops.of(type).get().scale(tile, 0, tile, 0, -1, count);
    }
  }
}
