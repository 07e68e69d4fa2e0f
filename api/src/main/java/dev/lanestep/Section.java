package dev.lanestep;

import java.io.IOException;
import java.util.List;

/** One tensor of a safetensors file, and the way to its elements in memory. */
record Section(String key, Dtype dtype, List<Long> shape, Elements elements) {
  /** Moves all of a section's elements, in order. */
  interface Elements {
    void move(Transfer transfer) throws IOException;
  }

  /** Ends every file: the CRC32C of all bytes before it, which the transfer itself provides. */
  static final Section CHECKSUM = new Section("checksum", Dtype.U8, List.of(4L), transfer -> {});

  long bytes() {
    long bytes = dtype.bytes;
    for (long extent : shape) {
      bytes *= extent;
    }
    return bytes;
  }
}
