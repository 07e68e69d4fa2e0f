package dev.lanestep;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.within;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.FloatBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Files so large that threads share them. */
class CheckpointStripesTest {
  private record Large(Optimizer optimizer, FloatBuffer weights) {}

  private Path file;

  @BeforeEach
  void nameFile(@TempDir Path directory) {
    file = directory.resolve("run.safetensors");
  }

  /** Every array is longer than a stripe, so a cut falls in each; a width of 0 means a buffer. */
  @ParameterizedTest
  @CsvSource({"FULL, 0, 2", "BFLOAT16, 0, 1", "BFLOAT16, 9001, 2", "BFLOAT16, 2, 2", "FULL, 7, 1"})
  void everyArrayComesBackWhereverItIsCut(StatePrecision precision, int width, int threads)
      throws IOException {
    Large original = large(precision, width, threads, 1);
    original.optimizer.step();
    original.optimizer.accumulate(1);
    original.optimizer.save(file);
    Path again = file.resolveSibling("again");

    Large resumed = large(precision, width, threads, 2);
    resumed.optimizer.load(file);
    resumed.optimizer.save(again);

    assertThat(Files.mismatch(file, again)).isEqualTo(-1);
    assertThat(resumed.optimizer.step()).isEqualTo(original.optimizer.step());
    assertThat(resumed.weights.mismatch(original.weights)).isEqualTo(-1);
    // Two steps of Adam on a constant gradient, from the first number of the seed.
    assertThat(resumed.weights.get(0)).isCloseTo(new Random(1).nextFloat() - 0.2f, within(0.01f));
  }

  @Test
  void aFlippedBitInAnyStripeIsRefused() throws IOException {
    CheckpointRun run =
        new CheckpointRun(AdamW.defaults(), StatePrecision.FULL, 300_000).save(file);
    byte[] bytes = Files.readAllBytes(file);
    for (int at = bytes.length - 5; at > 10_000; at -= Stripes.BYTES) {
      bytes[at] ^= 1;
      Files.write(file, bytes);
      assertThatIOException().isThrownBy(() -> run.load(file)).withMessageContaining("checksum");
      bytes[at] ^= 1;
    }
  }

  @Test
  void aBadHeaderStopsTheReading() throws IOException {
    new CheckpointRun(AdamW.defaults(), StatePrecision.FULL, 3).save(file);
    Optimizer optimizer = large(StatePrecision.FULL, 0, 1, 1).optimizer;
    try (FileChannel channel = FileChannel.open(file)) {
      AtomicInteger reads = new AtomicInteger();
      FileInput.Reads endless =
          (into, position) -> {
            assertThat(reads.incrementAndGet()).isLessThan(10);
            return channel.read(into, position < channel.size() ? position : 0);
          };
      assertThatIOException()
          .isThrownBy(() -> optimizer.load(endless, 1L << 40, file))
          .withMessageContaining("bytes follow");
    }
  }

  @Test
  void anUncheckedFailureIsThrownAsItIs() {
    IllegalStateException closed = new IllegalStateException("Already closed");
    Stripes.Job job =
        (stripe, workspace) -> {
          throw closed;
        };
    assertThatThrownBy(() -> twoThreads().read(2, () -> true, job)).isSameAs(closed);
  }

  @Test
  void aHelpersFailureReachesTheCallerAndStopsIt() {
    Thread caller = Thread.currentThread();
    AtomicInteger read = new AtomicInteger();
    Stripes.Job job =
        (stripe, workspace) -> {
          if (!Thread.currentThread().equals(caller)) {
            throw new IOException("Input/output error");
          }
          LockSupport.parkNanos(1_000_000);
          return read.incrementAndGet();
        };
    assertThatIOException()
        .isThrownBy(() -> twoThreads().read(20_000, () -> true, job))
        .withMessage("Input/output error");
    assertThat(read).hasValueLessThan(19_999);
  }

  @Test
  void noHelperWritesOnAfterTheCallerHasFailed() {
    Thread caller = Thread.currentThread();
    CountDownLatch begun = new CountDownLatch(1);
    AtomicBoolean busy = new AtomicBoolean();
    Stripes.Job job =
        (stripe, workspace) -> {
          if (Thread.currentThread().equals(caller)) {
            await(begun);
            throw new IOException();
          }
          busy.set(true);
          begun.countDown();
          LockSupport.parkNanos(20_000_000);
          busy.set(false);
          return 0;
        };
    assertThatIOException().isThrownBy(() -> twoThreads().read(1000, () -> true, job));
    assertThat(busy).isFalse();
  }

  @Test
  void aHelperThatIsNotAdmittedReadsNothing() throws IOException {
    CountDownLatch asked = new CountDownLatch(1);
    Set<Thread> readers = ConcurrentHashMap.newKeySet();
    twoThreads()
        .read(
            100,
            () -> {
              asked.countDown();
              return false;
            },
            (stripe, workspace) -> {
              readers.add(Thread.currentThread());
              await(asked);
              return 0;
            });
    assertThat(readers).containsExactly(Thread.currentThread());
  }

  private static Stripes twoThreads() {
    return new Stripes(Stripes.BYTES, 2);
  }

  private static void await(CountDownLatch helper) {
    try {
      assertThat(helper.await(5, TimeUnit.MINUTES)).as("a helper came").isTrue();
    } catch (InterruptedException e) {
      throw new AssertionError(e);
    }
  }

  private static Large large(StatePrecision precision, int width, int threads, int seed) {
    int rows = 550_001 / Math.max(1, width);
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
            .threads(threads)
            .add(List.of(odd, parameter))
            .build();
    return new Large(optimizer, weights);
  }

  private static FloatBuffer direct(float[] values) {
    return ByteBuffer.allocateDirect(Float.BYTES * values.length).asFloatBuffer().put(0, values);
  }
}
