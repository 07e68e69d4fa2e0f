package dev.lanestep;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;

import java.io.IOException;
import java.util.Arrays;
import java.util.Random;
import java.util.zip.CRC32C;
import org.junit.jupiter.api.Test;

/** Reading through a buffer, or in parts, gives what one plain read would. */
class FileInputTest {
  private static final int BUFFER = Transfer.BUFFER_BYTES;

  private final byte[] file = new byte[4 * BUFFER];

  FileInputTest() {
    new Random(1).nextBytes(file);
  }

  @Test
  void elementsAndChecksumAtAnyAlignment() throws IOException {
    for (int buffers : new int[] {1, 3}) {
      for (int excess = -9; excess <= 9; excess++) {
        int size = buffers * BUFFER + excess;
        int start = size % Integer.BYTES;
        int[] expected = new int[size / Integer.BYTES];
        CheckpointEditor.littleEndian(file).position(start).asIntBuffer().get(expected);

        try (FileInput input = new FileInput(endingAt(file.length), 0, size)) {
          int[] actual = new int[expected.length];
          input.move(Dtype.U8, new byte[start], 0, start);
          input.move(Dtype.I32, actual, 0, actual.length);
          assertThat(Arrays.mismatch(actual, expected)).isEqualTo(-1);
          assertThat(input.finish()).isEqualTo(checksum(0, size));
        }
      }
    }
  }

  @Test
  void aFileThatEndsEarlyIsTruncated() {
    for (int size : new int[] {0, 100, BUFFER, file.length - 1}) {
      try (FileInput input = new FileInput(endingAt(size), 0, file.length)) {
        assertThatIOException().isThrownBy(input::finish).withMessageContaining("truncated");
      }
    }
  }

  @Test
  void theSharesOfPartsAddUpToTheChecksum() {
    for (int cut : new int[] {0, 1, 77_777, file.length}) {
      int first = Crc32c.share(checksum(0, cut), file.length - cut);
      int second = Crc32c.share(checksum(cut, file.length), 0);
      assertThat(first ^ second).isEqualTo(checksum(0, file.length));
    }
    int far = Crc32c.share(1, 3L << 30);
    assertThat(Crc32c.share(far, 3L << 30)).as("past 4 GB").isEqualTo(Crc32c.share(1, 6L << 30));
  }

  private int checksum(int from, int to) {
    CRC32C crc = new CRC32C();
    crc.update(file, from, to - from);
    return (int) crc.getValue();
  }

  /** A file that gives short reads. */
  private FileInput.Reads endingAt(int size) {
    return (into, position) -> {
      int count = Math.min(Math.min(into.remaining(), 100_003), size - (int) position);
      if (count <= 0) {
        return -1;
      }
      into.put(file, (int) position, count);
      return count;
    };
  }
}
