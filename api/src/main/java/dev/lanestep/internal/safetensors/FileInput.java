package dev.lanestep.internal.safetensors;

import java.io.IOException;
import java.io.InputStream;
import java.io.RandomAccessFile;
import java.util.zip.Checksum;
import org.jspecify.annotations.Nullable;

/** The bytes between two offsets of a file, which are added to any checksum as they are read. */
final class FileInput extends InputStream {
  private final RandomAccessFile file;
  private final long end;
  private final @Nullable Checksum checksum;
  private long position;

  FileInput(RandomAccessFile file, long begin, long end, @Nullable Checksum checksum) {
    this.file = file;
    this.position = begin;
    this.end = end;
    this.checksum = checksum;
  }

  static IOException endedEarly() {
    return new IOException("it is truncated: it ended while being read");
  }

  @Override
  public int read() throws IOException {
    byte[] one = new byte[1];
    return read(one, 0, 1) < 0 ? -1 : Byte.toUnsignedInt(one[0]);
  }

  @Override
  public int read(byte[] bytes, int offset, int length) throws IOException {
    if (position >= end) {
      return -1;
    }
    file.seek(position);
    int count = file.read(bytes, offset, (int) Math.min(length, end - position));
    if (count < 0) {
      throw endedEarly();
    }
    if (checksum != null) {
      checksum.update(bytes, offset, count);
    }
    position += count;
    return count;
  }

  /** Reads what is left, for the checksum alone. */
  void drain() throws IOException {
    byte[] bytes = new byte[1 << 16];
    while (position < end) {
      var unused = read(bytes, 0, bytes.length);
    }
  }
}
