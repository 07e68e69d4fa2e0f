package dev.lanestep;

import java.nio.Buffer;
import java.nio.FloatBuffer;

/** The part of some memory that weights, a gradient or state occupy, and nothing else may. */
record Extent(Object memory, long offset, long length) {
  /** The remaining elements of a buffer that is not backed by an array of its own type. */
  static Extent ofBuffer(Buffer buffer) {
    long bytes = buffer instanceof FloatBuffer ? Float.BYTES : Double.BYTES;
    Address address = Address.of(buffer);
    return new Extent(address.base(), address.offset(), bytes * buffer.remaining());
  }

  boolean overlaps(Extent other) {
    return memory == other.memory
        && Math.max(offset, other.offset) < Math.min(offset + length, other.offset + other.length);
  }
}
