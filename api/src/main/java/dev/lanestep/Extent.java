package dev.lanestep;

import java.lang.reflect.Method;
import java.nio.Buffer;
import java.nio.FloatBuffer;

/** The part of some memory that weights, a gradient or state occupy, and nothing else may. */
record Extent(Object memory, long offset, long length) {
  /** Stands for all native memory, in which offsets are addresses. */
  private static final Object NATIVE = new Object();

  /** The first JDK with a standard way to ask for the address of a buffer. */
  private static final boolean KNOWS_ADDRESSES = Runtime.version().feature() >= 22;

  /** The remaining elements of a buffer, which is a duplicate of {@code origin}. */
  static Extent ofBuffer(Object origin, Buffer buffer) {
    if (!KNOWS_ADDRESSES || !buffer.isDirect()) {
      return new Extent(origin, buffer.position(), buffer.remaining());
    }
    long bytes = buffer instanceof FloatBuffer ? Float.BYTES : Double.BYTES;
    return new Extent(NATIVE, Segments.address(buffer), bytes * buffer.remaining());
  }

  boolean overlaps(Extent other) {
    return memory == other.memory
        && Math.max(offset, other.offset) < Math.min(offset + length, other.offset + other.length);
  }

  /** {@code MemorySegment}, which code compiled for JDK 17 can reach only by reflection. */
  private static final class Segments {
    private static final Method OF_BUFFER = method("ofBuffer", Buffer.class);
    private static final Method ADDRESS = method("address");

    static long address(Buffer buffer) {
      try {
        return (long) ADDRESS.invoke(OF_BUFFER.invoke(null, buffer));
      } catch (ReflectiveOperationException e) {
        throw new LinkageError("MemorySegment gave no address for a direct buffer", e);
      }
    }

    private static Method method(String name, Class<?>... parameters) {
      try {
        return Class.forName("java.lang.foreign.MemorySegment").getMethod(name, parameters);
      } catch (ReflectiveOperationException e) {
        throw new LinkageError("MemorySegment lacks " + name, e);
      }
    }
  }
}
