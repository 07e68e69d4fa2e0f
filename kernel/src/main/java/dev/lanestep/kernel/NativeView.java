package dev.lanestep.kernel;

import java.nio.Buffer;

/**
 * Two views of the same native memory, in the native byte order.
 *
 * @param elements a float or double buffer, for single elements
 * @param bytes what this JDK loads vectors from: a {@code ByteBuffer}, or a {@code MemorySegment}
 */
public record NativeView(Buffer elements, Object bytes) {
  /** Whether vectors are loaded from segments. */
  public static final boolean USES_SEGMENTS = Runtime.version().feature() >= 19;
}
