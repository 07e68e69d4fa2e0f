package dev.lanestep;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.concurrent.LinkedBlockingDeque;
import java.util.zip.CRC32C;
import org.jspecify.annotations.Nullable;

/**
 * Streams elements between arrays and a file, and checksums them on the way. Both directions have
 * one signature, so that the walk over a tensor is written once.
 */
abstract class Transfer implements AutoCloseable {
  /** Small enough to stay in cache from the system call to the checksum and the copy. */
  static final int BUFFER_BYTES = 1 << 18;

  static final int MAX_BUFFERS = 8;

  /** Kept, because only a garbage collection would give a direct buffer back. */
  private static final LinkedBlockingDeque<ByteBuffer> SPARE =
      new LinkedBlockingDeque<>(MAX_BUFFERS);

  final ByteBuffer buffer = borrow();
  final CRC32C crc = new CRC32C();
  private short @Nullable [] shortTile;

  /** Moves the file's next {@code length} elements to or from {@code array}. */
  final void move(Dtype dtype, Object array, int offset, int length) throws IOException {
    for (int done = 0; done < length; ) {
      if (buffer.remaining() < dtype.bytes) {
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

  /** Scratch space for a chunk of bfloat16 values. */
  final short[] shortTile() {
    if (shortTile == null) {
      shortTile = new short[Chunks.MAX];
    }
    return shortTile;
  }

  abstract boolean changesArrays();

  /** Empties or refills the buffer. */
  abstract void turnOver() throws IOException;

  @Override
  public final void close() {
    SPARE.offerFirst(buffer);
  }

  private static ByteBuffer borrow() {
    ByteBuffer spare = SPARE.pollFirst();
    return spare == null
        ? ByteBuffer.allocateDirect(BUFFER_BYTES).order(ByteOrder.LITTLE_ENDIAN)
        : spare.clear();
  }
}
