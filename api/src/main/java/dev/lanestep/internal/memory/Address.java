package dev.lanestep.internal.memory;

import dev.lanestep.kernel.NativeView;
import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.nio.Buffer;
import java.nio.ByteBuffer;
import java.nio.FloatBuffer;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Where the bytes behind a float or double buffer are. JDK 22 tells through {@code MemorySegment};
 * before that only the buffer's own fields do. Code compiled for JDK 17 reaches both by reflection.
 *
 * @param memory the array of bytes, or one object that stands for all native memory
 * @param offset in bytes
 * @param bytes for a {@link NativeView}, if there can be one
 */
record Address(Object memory, long offset, @Nullable Object bytes) {
  private static final Object NATIVE = new Object();

  /** Takes a buffer whose position is 0. */
  static Address of(Buffer view) {
    try {
      return Runtime.version().feature() >= 22 ? Segments.address(view) : Fields.address(view);
    } catch (ReflectiveOperationException e) {
      throw new LinkageError("this JDK does not tell where a buffer lies", e);
    }
  }

  private static Method method(String type, String name, Class<?>... parameters) {
    try {
      return Class.forName(type).getMethod(name, parameters);
    } catch (ReflectiveOperationException e) {
      throw new LinkageError("this JDK lacks " + type + "." + name, e);
    }
  }

  private static final class Segments {
    private static final String TYPE = "java.lang.foreign.MemorySegment";
    private static final Method OF_BUFFER = method(TYPE, "ofBuffer", Buffer.class);

    static Address address(Buffer view) throws ReflectiveOperationException {
      Object segment = OF_BUFFER.invoke(null, view);
      Object memory =
          view.isDirect()
              ? NATIVE
              : ((Optional<?>) method(TYPE, "heapBase").invoke(segment)).orElseThrow();
      return new Address(memory, (long) method(TYPE, "address").invoke(segment), segment);
    }
  }

  /** Reads fields, and nothing else: all access to the memory itself stays checked. */
  private static final class Fields {
    private static final String TYPE = "sun.misc.Unsafe";
    private static final Method OFFSET = method(TYPE, "objectFieldOffset", Field.class);
    private static final Method GET_LONG = method(TYPE, "getLong", Object.class, long.class);
    private static final Method GET_OBJECT = method(TYPE, "getObject", Object.class, long.class);

    static Address address(Buffer view) throws ReflectiveOperationException {
      long offset = (long) read(GET_LONG, view, Buffer.class, "address");
      if (!view.isDirect()) {
        Object array = ((ByteBuffer) read(GET_OBJECT, view, view.getClass(), "bb")).array();
        return new Address(array, offset, null);
      }
      Object bytes =
          NativeView.USES_SEGMENTS ? Segments.OF_BUFFER.invoke(null, view) : bytes(view, offset);
      return new Address(NATIVE, offset, bytes);
    }

    /** A direct view is attached to the buffer that it came from, which keeps the memory alive. */
    private static @Nullable ByteBuffer bytes(Buffer view, long offset)
        throws ReflectiveOperationException {
      if (!(read(GET_OBJECT, view, view.getClass(), "att") instanceof ByteBuffer whole)) {
        return null;
      }
      long start = offset - (long) read(GET_LONG, whole, Buffer.class, "address");
      long length =
          (long) view.capacity() * (view instanceof FloatBuffer ? Float.BYTES : Double.BYTES);
      return start < 0 || start + length > whole.capacity()
          ? null
          : whole.duplicate().clear().slice((int) start, (int) length);
    }

    private static Object read(Method getter, Buffer buffer, Class<?> declarer, String field)
        throws ReflectiveOperationException {
      Field instance = getter.getDeclaringClass().getDeclaredField("theUnsafe");
      instance.setAccessible(true);
      Object unsafe = instance.get(null);
      return getter.invoke(unsafe, buffer, OFFSET.invoke(unsafe, declarer.getDeclaredField(field)));
    }
  }
}
