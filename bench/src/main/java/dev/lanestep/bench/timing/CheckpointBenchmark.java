package dev.lanestep.bench.timing;

import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.TRUNCATE_EXISTING;
import static java.nio.file.StandardOpenOption.WRITE;

import dev.lanestep.AdamW;
import dev.lanestep.Optimizer;
import dev.lanestep.Parameter;
import dev.lanestep.StatePrecision;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Random;
import java.util.concurrent.TimeUnit;
import java.util.zip.CRC32C;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.BenchmarkMode;
import org.openjdk.jmh.annotations.Fork;
import org.openjdk.jmh.annotations.Measurement;
import org.openjdk.jmh.annotations.Mode;
import org.openjdk.jmh.annotations.OutputTimeUnit;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.annotations.TearDown;
import org.openjdk.jmh.annotations.Warmup;

/**
 * Saving and loading, beside plain I/O of the same bytes. Files go in {@code java.io.tmpdir}, and
 * are read from the page cache, where a load's extra work shows most.
 */
@State(Scope.Benchmark)
@BenchmarkMode(Mode.AverageTime)
@OutputTimeUnit(TimeUnit.MILLISECONDS)
@Fork(value = 1, jvmArgsAppend = "--add-modules=jdk.incubator.vector")
@Warmup(iterations = 2, time = 1)
@Measurement(iterations = 5, time = 1)
@SuppressWarnings("NullAway.Init") // JMH sets the parameters and calls the set-up.
public class CheckpointBenchmark {
  private static final int WEIGHTS = 1 << 24;

  @Param("16")
  public int tensors;

  @Param("FULL")
  public StatePrecision precision;

  private Optimizer optimizer;
  private Path checkpoint;
  private Path plain;

  /** Native memory for the whole file, so that plain I/O is system calls and nothing else. */
  private ByteBuffer bytes;

  private final ByteBuffer window = ByteBuffer.allocateDirect(1 << 18);

  @Setup
  public void trainAndSave() throws IOException {
    Optimizer.Builder builder =
        Optimizer.builder(AdamW.defaults()).learningRate(1e-3).statePrecision(precision);
    Random random = new Random(1);
    for (int tensor = 0; tensor < tensors; tensor++) {
      float[] gradient = new float[WEIGHTS / tensors];
      for (int i = 0; i < gradient.length; i++) {
        gradient[i] = random.nextFloat();
      }
      builder.add(Parameter.of("layers." + tensor + ".weight", gradient.clone(), gradient));
    }
    optimizer = builder.build();
    optimizer.step();
    checkpoint = Files.createTempFile("lanestep", ".safetensors");
    plain = Files.createTempFile("lanestep", ".bytes");
    save();
    bytes = ByteBuffer.allocateDirect(Math.toIntExact(Files.size(checkpoint)));
    plainRead();
  }

  @TearDown
  public void removeFiles() throws IOException {
    Files.delete(checkpoint);
    Files.delete(plain);
  }

  @Benchmark
  public void save() throws IOException {
    optimizer.save(checkpoint);
  }

  @Benchmark
  public void plainWrite() throws IOException {
    try (FileChannel channel = FileChannel.open(plain, CREATE, TRUNCATE_EXISTING, WRITE)) {
      for (bytes.clear(); bytes.hasRemaining(); ) {
        channel.write(bytes);
      }
      channel.force(true);
    }
  }

  @Benchmark
  public void load() throws IOException {
    optimizer.load(checkpoint);
  }

  /** Brings the file into memory. */
  @Benchmark
  public void plainRead() throws IOException {
    try (FileChannel channel = FileChannel.open(checkpoint)) {
      for (bytes.clear(); bytes.hasRemaining(); ) {
        channel.read(bytes);
      }
    }
  }

  /** Checksums the file on one thread and keeps nothing. A load does this twice, and more. */
  @Benchmark
  public long readAndChecksum() throws IOException {
    CRC32C crc = new CRC32C();
    try (FileChannel channel = FileChannel.open(checkpoint)) {
      while (channel.read(window.clear()) >= 0) {
        crc.update(window.flip());
      }
    }
    return crc.getValue();
  }
}
