package dev.lanestep;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;
import static org.assertj.core.api.Assertions.within;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.FloatBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Files so large that their tensors take many tiles. */
class CheckpointTilesTest {
  private record Large(Optimizer optimizer, FloatBuffer weights) {}

  private Path file;

  @BeforeEach
  void nameFile(@TempDir Path directory) {
    file = directory.resolve("run.safetensors");
  }

  /** Every array is longer than a tile; a width of 0 means a buffer. */
  @ParameterizedTest
  @CsvSource({"FULL, 0", "BFLOAT16, 0", "BFLOAT16, 9001", "BFLOAT16, 2", "FULL, 7"})
  void everyArrayComesBackWhereverItIsCut(StatePrecision precision, int width) throws IOException {
    Large original = large(precision, width, 1);
    original.optimizer.step();
    original.optimizer.accumulate(1);
    original.optimizer.save(file);
    Path again = file.resolveSibling("again");

    Large resumed = large(precision, width, 2);
    resumed.optimizer.load(file);
    resumed.optimizer.save(again);

    assertThat(Files.mismatch(file, again)).isEqualTo(-1);
    assertThat(resumed.optimizer.step()).isEqualTo(original.optimizer.step());
    assertThat(resumed.weights.mismatch(original.weights)).isEqualTo(-1);
    // Two steps of Adam on a constant gradient, from the first number of the seed.
    assertThat(resumed.weights.get(0)).isCloseTo(new Random(1).nextFloat() - 0.2f, within(0.01f));
  }

  @Test
  void aFlippedBitInAnyTileIsRefused() throws IOException {
    CheckpointRun run =
        new CheckpointRun(AdamW.defaults(), StatePrecision.FULL, 300_000).save(file);
    byte[] bytes = Files.readAllBytes(file);
    for (int at = bytes.length - 5; at > 10_000; at -= 500_001) {
      bytes[at] ^= 1;
      Files.write(file, bytes);
      assertThatIOException().isThrownBy(() -> run.load(file)).withMessageContaining("checksum");
      bytes[at] ^= 1;
    }
  }

  private static Large large(StatePrecision precision, int width, int seed) {
    int rows = 150_001 / Math.max(1, width);
    float[] values = new float[rows * Math.max(1, width)];
    Random random = new Random(seed);
    for (int i = 0; i < values.length; i++) {
      values[i] = random.nextFloat();
    }
    FloatBuffer weights = width == 0 ? direct(values) : FloatBuffer.wrap(values);
    Parameter parameter;
    if (width == 0) {
      parameter = Parameter.of("w", weights, direct(values));
    } else {
      RowGradient<float[]> gradient = RowGradient.ofFloats(rows, width);
      gradient.add(IntStream.range(0, rows).map(row -> rows - 1 - row).toArray(), values);
      parameter = Parameter.ofRows("w", values, gradient);
    }
    Parameter odd = Parameter.of("odd", Arrays.copyOf(values, 3), Arrays.copyOf(values, 3));
    Optimizer optimizer =
        Optimizer.builder(Adam.defaults())
            .learningRate(0.1)
            .statePrecision(precision)
            .add(List.of(odd, parameter))
            .build();
    return new Large(optimizer, weights);
  }

  private static FloatBuffer direct(float[] values) {
    return ByteBuffer.allocateDirect(Float.BYTES * values.length).asFloatBuffer().put(0, values);
  }
}
