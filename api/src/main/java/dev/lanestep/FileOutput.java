package dev.lanestep;

import java.io.IOException;
import java.nio.channels.WritableByteChannel;

/** A transfer from arrays to a file. */
final class FileOutput extends Transfer {
  private final WritableByteChannel channel;

  FileOutput(WritableByteChannel channel) {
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
