package dev.lanestep;

import java.lang.reflect.Field;
import java.nio.Buffer;
import java.nio.ByteBuffer;
import java.nio.FloatBuffer;
import java.util.Optional;

/**
 * Where a view of bytes begins, which shows whether two views share memory. JDK 22 tells through
 * {@code MemorySegment}; before that only the buffer's own fields do. Code compiled for JDK 17
 * reaches both by reflection.
 *
 * @param base the array of bytes, or one object that stands for all native memory
 * @param offset in bytes
 */
record Address(Object base, long offset) {
  private static final Object NATIVE = new Object();

  /** The address of a float or double buffer's position. */
  static Address of(Buffer view) {
    try {
      return Runtime.version().feature() >= 22 ? fromSegment(view) : fromFields(view);
    } catch (ReflectiveOperationException e) {
      throw new LinkageError("this JDK does not tell where a buffer lies", e);
    }
  }

  private static Address fromSegment(Buffer view) throws ReflectiveOperationException {
    Class<?> type = Class.forName("java.lang.foreign.MemorySegment");
    Object segment = type.getMethod("ofBuffer", Buffer.class).invoke(null, view);
    Optional<?> array = (Optional<?>) type.getMethod("heapBase").invoke(segment);
    return new Address(
        array.isPresent() ? array.get() : NATIVE, (long) type.getMethod("address").invoke(segment));
  }

  private static Address fromFields(Buffer view) throws ReflectiveOperationException {
    long start = (long) read("getLong", view, Buffer.class.getDeclaredField("address"));
    long offset =
        start + (long) view.position() * (view instanceof FloatBuffer ? Float.BYTES : Double.BYTES);
    if (view.isDirect()) {
      return new Address(NATIVE, offset);
    }
    Object bytes = read("getObject", view, view.getClass().getDeclaredField("bb"));
    return new Address(((ByteBuffer) bytes).array(), offset);
  }

  private static Object read(String getter, Buffer view, Field field)
      throws ReflectiveOperationException {
    Class<?> type = Class.forName("sun.misc.Unsafe");
    Field instance = type.getDeclaredField("theUnsafe");
    instance.setAccessible(true);
    Object unsafe = instance.get(null);
    Object offset = type.getMethod("objectFieldOffset", Field.class).invoke(unsafe, field);
    return type.getMethod(getter, Object.class, long.class).invoke(unsafe, view, offset);
  }
}
