package dev.lanestep;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.channels.SeekableByteChannel;
import java.nio.channels.WritableByteChannel;
import java.util.zip.CRC32C;

/**
 * Streams elements between arrays and a file, and checksums them on the way. Both directions have
 * one signature, so that the walk over a tensor is written once. A thread runs one at a time.
 */
abstract class Transfer {
  /** Small enough to stay in cache from the system call to the checksum and the copy. */
  private static final int BUFFER_BYTES = 1 << 18;

  /** Kept, because only a garbage collection would give a direct buffer back. */
  private static final ThreadLocal<ByteBuffer> BUFFER =
      ThreadLocal.withInitial(
          () -> ByteBuffer.allocateDirect(BUFFER_BYTES).order(ByteOrder.LITTLE_ENDIAN));

  final ByteBuffer buffer = BUFFER.get().clear();
  final CRC32C crc = new CRC32C();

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

  /** From arrays to a file. */
  static final class Out extends Transfer {
    private final WritableByteChannel channel;

    Out(WritableByteChannel channel) {
      this.channel = channel;
    }

    @Override
    boolean changesArrays() {
      return false;
    }

    @Override
    void turnOver() throws IOException {
      crc.update(buffer.flip());
      buffer.rewind();
      while (buffer.hasRemaining()) {
        channel.write(buffer);
      }
      buffer.clear();
    }

    /** Ends the file with the checksum of all before it. */
    void finish() throws IOException {
      turnOver();
      buffer.putInt((int) crc.getValue());
      turnOver();
    }
  }

  /** From a range of a file to arrays. */
  static final class In extends Transfer {
    private final SeekableByteChannel channel;
    private long unread;

    In(SeekableByteChannel channel, long begin, long end) throws IOException {
      this.channel = channel.position(begin);
      this.unread = end - begin;
      buffer.limit(0);
    }

    @Override
    boolean changesArrays() {
      return true;
    }

    @Override
    void turnOver() throws IOException {
      int kept = buffer.compact().position();
      int read = channel.read(buffer.limit(kept + (int) Math.min(buffer.remaining(), unread)));
      if (read <= 0) {
        throw new IOException("it is truncated: it ended while being read");
      }
      unread -= read;
      crc.update(buffer.flip().position(kept));
      buffer.rewind();
    }

    void skip(long bytes) throws IOException {
      long left = bytes;
      while (left > buffer.remaining()) {
        left -= buffer.remaining();
        buffer.position(buffer.limit());
        turnOver();
      }
      buffer.position(buffer.position() + (int) left);
    }

    /** Reads what is left, and returns the checksum of the whole range. */
    int finish() throws IOException {
      skip(buffer.remaining() + unread);
      return (int) crc.getValue();
    }
  }
}
