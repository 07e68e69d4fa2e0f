package dev.lanestep;

import java.io.IOException;
import java.nio.ByteBuffer;

/** A transfer from a range of a file to arrays. */
final class FileInput extends Transfer {
  /** Reads as {@code FileChannel} does at a position, from any thread. */
  interface Reads {
    int read(ByteBuffer into, long position) throws IOException;
  }

  private final Reads reads;
  private final long end;
  private long position;

  FileInput(Reads reads, long begin, long end) {
    this.reads = reads;
    this.position = begin;
    this.end = end;
    buffer.limit(0);
  }

  @Override
  boolean changesArrays() {
    return true;
  }

  @Override
  void turnOver() throws IOException {
    int kept = buffer.compact().position(); // The start of an element that the last read split.
    buffer.limit((int) Math.min(BUFFER_BYTES, kept + end - position));
    while (buffer.hasRemaining()) {
      int count = reads.read(buffer, position);
      if (count < 0) {
        throw new IOException("it is truncated: it ended while being read");
      }
      position += count;
    }
    crc.update(buffer.position(kept));
    buffer.rewind();
  }

  /** Reads what is left, and returns the checksum of the whole range. */
  int finish() throws IOException {
    while (position < end) {
      buffer.limit(0);
      turnOver();
    }
    return (int) crc.getValue();
  }
}
