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
      throw unknown(e);
    }
  }

  private static LinkageError unknown(ReflectiveOperationException cause) {
    return new LinkageError("this JDK does not tell where a buffer lies", cause);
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

    /** JDK 19 has segments, but only from 22 on are they asked for this. */
    private static final class Since22 {
      static final Method HEAP_BASE = method(TYPE, "heapBase");
      static final Method ADDRESS = method(TYPE, "address");
    }

    static Address address(Buffer view) throws ReflectiveOperationException {
      Object segment = OF_BUFFER.invoke(null, view);
      Object memory =
          view.isDirect()
              ? NATIVE
              : ((Optional<?>) Since22.HEAP_BASE.invoke(segment)).orElseThrow();
      return new Address(memory, (long) Since22.ADDRESS.invoke(segment), segment);
    }
  }

  /** Reads fields, and nothing else: all access to the memory itself stays checked. */
  private static final class Fields {
    private static final String TYPE = "sun.misc.Unsafe";
    private static final Method OFFSET = method(TYPE, "objectFieldOffset", Field.class);
    private static final Method GET_LONG = method(TYPE, "getLong", Object.class, long.class);
    private static final Method GET_OBJECT = method(TYPE, "getObject", Object.class, long.class);
    private static final Object UNSAFE = unsafe();

    // Finding a field takes longer than a small step, and an adapter makes buffers for each.
    private static final Long ADDRESS = offset(Buffer.class, "address");
    private static final ClassValue<Long> ORIGIN =
        new ClassValue<>() {
          @Override
          protected Long computeValue(Class<?> view) {
            return offset(view, view.getSimpleName().startsWith("Direct") ? "att" : "bb");
          }
        };

    static Address address(Buffer view) throws ReflectiveOperationException {
      long offset = (long) GET_LONG.invoke(UNSAFE, view, ADDRESS);
      if (!view.isDirect()) {
        Object array = ((ByteBuffer) origin(view)).array();
        return new Address(array, offset, null);
      }
      Object bytes =
          NativeView.USES_SEGMENTS ? Segments.OF_BUFFER.invoke(null, view) : bytes(view, offset);
      return new Address(NATIVE, offset, bytes);
    }

    /** A direct view is attached to the buffer that it came from, which keeps the memory alive. */
    private static @Nullable ByteBuffer bytes(Buffer view, long offset)
        throws ReflectiveOperationException {
      if (!(origin(view) instanceof ByteBuffer whole)) {
        return null;
      }
      long start = offset - (long) GET_LONG.invoke(UNSAFE, whole, ADDRESS);
      long length =
          (long) view.capacity() * (view instanceof FloatBuffer ? Float.BYTES : Double.BYTES);
      return start < 0 || start + length > whole.capacity()
          ? null
          : whole.duplicate().clear().slice((int) start, (int) length);
    }

    /** The buffer that the view was made from. */
    private static Object origin(Buffer view) throws ReflectiveOperationException {
      return GET_OBJECT.invoke(UNSAFE, view, ORIGIN.get(view.getClass()));
    }

    private static Long offset(Class<?> declarer, String field) {
      try {
        return (Long) OFFSET.invoke(UNSAFE, declarer.getDeclaredField(field));
      } catch (ReflectiveOperationException e) {
        throw unknown(e);
      }
    }

    private static Object unsafe() {
      try {
        Field instance = OFFSET.getDeclaringClass().getDeclaredField("theUnsafe");
        instance.setAccessible(true);
        return instance.get(null);
      } catch (ReflectiveOperationException e) {
        throw unknown(e);
      }
    }
  }
}
