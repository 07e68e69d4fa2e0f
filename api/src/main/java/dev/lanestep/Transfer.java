package dev.lanestep;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.concurrent.LinkedBlockingDeque;

/**
 * Streams elements between arrays and a file, and checksums them on the way. Both directions have
 * one signature, so that the walk over a tensor is written once.
 */
abstract class Transfer {
  /** Small enough to stay in cache from the system call to the checksum and the copy. */
  static final int BUFFER_BYTES = 1 << 18;

  static final int MAX_BUFFERS = 8;

  /** Kept, because only a garbage collection would give a direct buffer back. */
  private static final LinkedBlockingDeque<ByteBuffer> SPARE =
      new LinkedBlockingDeque<>(MAX_BUFFERS);

  ByteBuffer buffer = ByteBuffer.allocate(0);

  /** Moves the file's next {@code length} elements to or from {@code array}. */
  final void move(Dtype dtype, Object array, int offset, int length) throws IOException {
    for (int done = 0; done < length; ) {
      while (buffer.remaining() < dtype.bytes) {
        turnOver();
      }
      int count = Math.min(length - done, buffer.remaining() / dtype.bytes);
      if (changesArrays()) {
        dtype.get(buffer, array, offset + done, count);
      } else {
        dtype.put(buffer, array, offset + done, count);
      }
      buffer.position(buffer.position() + count * dtype.bytes);
      done += count;
    }
  }

  abstract boolean changesArrays();

  /** Empties or refills the buffer. */
  abstract void turnOver() throws IOException;

  /** A buffer with room for {@code bytes}; a small one is not worth recycling. */
  static ByteBuffer borrow(int bytes) {
    ByteBuffer lent = bytes < BUFFER_BYTES / 4 ? ByteBuffer.allocate(bytes) : SPARE.pollFirst();
    if (lent == null) {
      lent = ByteBuffer.allocateDirect(BUFFER_BYTES);
    }
    return lent.clear().limit(bytes).order(ByteOrder.LITTLE_ENDIAN);
  }

  /** Gives the buffer up. One that a failure strands is left to the garbage collector. */
  final void recycle() {
    if (buffer.isDirect()) {
      SPARE.offerFirst(buffer);
    }
    buffer = ByteBuffer.allocate(0);
  }
}
