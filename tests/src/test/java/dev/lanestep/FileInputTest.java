package dev.lanestep;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;

import java.io.IOException;
import java.util.Arrays;
import java.util.Random;
import java.util.zip.CRC32C;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Reading in blocks, with helpers, gives what one sequential read would. */
class FileInputTest {
  private static final int BLOCK = Transfer.BUFFER_BYTES - Long.BYTES;

  private final byte[] file = new byte[20 * BLOCK];

  FileInputTest() {
    new Random(1).nextBytes(file);
  }

  @ParameterizedTest
  @ValueSource(ints = {1, 2, 64})
  void elementsAndChecksumAtAnyAlignment(int threads) throws IOException {
    for (int blocks : new int[] {1, 19}) {
      for (int excess = -9; excess <= 9; excess++) {
        int size = blocks * BLOCK + excess;
        int start = size % Integer.BYTES;
        int[] expected = new int[size / Integer.BYTES];
        CheckpointEditor.littleEndian(file).position(start).asIntBuffer().get(expected);
        CRC32C crc = new CRC32C();
        crc.update(file, 0, size);

        FileInput input = new FileInput(source(file.length, threads), 0, size);
        int[] actual = new int[expected.length];
        input.skip(start);
        input.move(Dtype.I32, actual, 0, actual.length);
        assertThat(Arrays.mismatch(actual, expected)).isEqualTo(-1);
        assertThat(input.finish()).isEqualTo((int) crc.getValue());
      }
    }
  }

  @ParameterizedTest
  @ValueSource(ints = {1, 2, 64})
  void aFailureInAnyThreadReachesTheCaller(int threads) {
    for (int block = 0; block < 20; block++) {
      FileInput input = new FileInput(source(block * BLOCK + 100, threads), 0, file.length);
      assertThatIOException().isThrownBy(input::finish).withMessageContaining("truncated");
    }
  }

  /** A file that gives short reads, and ends at {@code size}. */
  private FileInput.Source source(int size, int threads) {
    FileInput.Reads reads =
        (into, position) -> {
          int count = Math.min(Math.min(into.remaining(), 100_003), size - (int) position);
          if (count <= 0) {
            return -1;
          }
          into.put(file, (int) position, count);
          return count;
        };
    return new FileInput.Source(reads, size, threads);
  }
}
