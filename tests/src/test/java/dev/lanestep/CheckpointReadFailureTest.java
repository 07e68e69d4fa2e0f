package dev.lanestep;

import static dev.lanestep.StatePrecision.FULL;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.catchIOException;

import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.FutureTask;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/** Whenever a load fails, the optimizer is either untouched or refuses to go on. */
class CheckpointReadFailureTest {
  enum Mishap {
    DEVICE_ERROR,
    TRUNCATED_IN_PLACE,
    OVERWRITTEN_IN_PLACE
  }

  @TempDir Path directory;

  @ParameterizedTest
  @EnumSource
  void atEveryRead(Mishap mishap) throws IOException {
    Path good = directory.resolve("good");
    Path file = directory.resolve("file");
    run().run(0, 5).save(good);
    List<String> expected = run().run(0, 9).snapshot();
    int untouched = 0;
    int broken = 0;
    for (int read = 0; ; read++) {
      Files.write(file, Files.readAllBytes(good));
      CheckpointRun victim = run().run(0, 7);
      int number = read;
      IOException failure = catchIOException(() -> load(victim, file, number, mishap));
      if (failure == null) {
        assertThat(victim.run(5, 9).snapshot()).isEqualTo(expected);
        break;
      } else if (failure.getMessage().startsWith("cannot load")) {
        untouched++;
        assertThat(victim.run(7, 9).snapshot()).isEqualTo(expected);
      } else {
        broken++;
        assertRefusesToGoOn(victim);
        assertThat(victim.load(good).run(5, 9).snapshot()).isEqualTo(expected);
      }
    }
    assertThat(untouched).isPositive();
    assertThat(broken).isPositive();
  }

  /** The rows are read on their own as well, outside both checksums. */
  @ParameterizedTest
  @CsvSource({"1, needs another load", "99, out of range"})
  void aRowThatIsMisreadOnceIsNoticed(byte misread, String message) throws IOException {
    Path file = directory.resolve("file");
    RowGradient<float[]> gradient = RowGradient.ofFloats(2, 1);
    Parameter table = Parameter.ofRows("table", new float[2], gradient);
    Optimizer optimizer = Optimizer.builder(Sgd.defaults()).learningRate(1).add(table).build();
    gradient.add(0, new float[] {1}, 0);
    optimizer.accumulate(1);
    optimizer.save(file);
    long rowsAt = Files.size(file) - 2 * Integer.BYTES;
    try (RandomAccessFile flaky =
        new RandomAccessFile(file.toFile(), "r") {
          @Override
          public int read(byte[] bytes, int offset, int length) throws IOException {
            boolean rowsAlone = getFilePointer() == rowsAt;
            int count = super.read(bytes, offset, length);
            if (rowsAlone) {
              bytes[offset] = misread;
            }
            return count;
          }
        }) {
      assertThatIOException()
          .isThrownBy(() -> optimizer.load(flaky, file, true))
          .withMessageContaining(message);
    }
  }

  @Test
  void anInterruptAtAnyMomentWaitsUntilTheLoadIsDone() throws Exception {
    Path file = directory.resolve("file");
    CheckpointRun saved = new CheckpointRun(AdamW.defaults(), FULL, 100_000).run(0, 5).save(file);
    CheckpointRun victim = new CheckpointRun(AdamW.defaults(), FULL, 100_000).run(0, 7);
    FutureTask<CheckpointRun> load = new FutureTask<>(() -> victim.load(file));
    Thread loader = new Thread(load);
    loader.start();
    while (!load.isDone()) {
      loader.interrupt();
    }
    assertThat(load.get().run(5, 6).snapshot()).isEqualTo(saved.run(5, 6).snapshot());
  }

  @Test
  void anInterruptedThreadSavesAndLoadsAndStaysInterrupted() throws IOException {
    Path file = directory.resolve("file");
    CheckpointRun saved = run().run(0, 5);
    CheckpointRun loaded = run();
    Thread.currentThread().interrupt();
    try {
      saved.save(file);
      loaded.load(file);
    } finally {
      assertThat(Thread.interrupted()).isTrue();
    }
    assertThat(loaded.snapshot()).isEqualTo(saved.snapshot());
  }

  private void assertRefusesToGoOn(CheckpointRun victim) throws IOException {
    Path other = Files.writeString(directory.resolve("other"), "no checkpoint");
    assertThatIOException().isThrownBy(() -> victim.load(other));
    assertThatIllegalStateException().isThrownBy(victim.optimizer::step);
    assertThatIllegalStateException().isThrownBy(() -> victim.optimizer.accumulate(1));
    assertThatIllegalStateException().isThrownBy(() -> victim.save(other));
    assertThatIllegalStateException().isThrownBy(() -> Weights.save(other, victim.parameters));
    assertThat(other).hasContent("no checkpoint");
  }

  /** Loads a file to which the mishap happens just before the read with this number. */
  private static void load(CheckpointRun run, Path file, int read, Mishap mishap)
      throws IOException {
    AtomicInteger reads = new AtomicInteger();
    try (RandomAccessFile failing =
        new RandomAccessFile(file.toFile(), "r") {
          @Override
          public int read(byte[] bytes, int offset, int length) throws IOException {
            if (reads.getAndIncrement() == read) {
              strike(file, mishap);
            }
            return super.read(bytes, offset, length);
          }
        }) {
      run.optimizer.load(failing, file, true);
    }
  }

  private static void strike(Path file, Mishap mishap) throws IOException {
    switch (mishap) {
      case DEVICE_ERROR -> throw new IOException("Input/output error");
      case TRUNCATED_IN_PLACE -> Files.write(file, new byte[0]);
      case OVERWRITTEN_IN_PLACE -> {
        byte[] bytes = Files.readAllBytes(file);
        bytes[new CheckpointEditor(file).dataStart] ^= 1;
        Files.write(file, bytes);
      }
    }
  }

  private static CheckpointRun run() {
    return new CheckpointRun(AdamW.defaults(), FULL, 3);
  }
}
