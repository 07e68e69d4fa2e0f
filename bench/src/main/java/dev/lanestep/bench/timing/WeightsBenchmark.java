package dev.lanestep.bench.timing;

import static java.nio.file.StandardOpenOption.WRITE;

import dev.lanestep.LoadReport;
import dev.lanestep.Parameter;
import dev.lanestep.Weights;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.channels.FileChannel;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;
import java.util.StringJoiner;
import java.util.concurrent.TimeUnit;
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
 * {@link Weights#load} of as many weights as GPT-2 small has, into float arrays, beside plain reads
 * of the same file. It is read from the page cache, where a load's extra work shows most.
 */
@State(Scope.Benchmark)
@BenchmarkMode(Mode.AverageTime)
@OutputTimeUnit(TimeUnit.MILLISECONDS)
@Fork(value = 1, jvmArgsAppend = "-Xmx2g")
@Warmup(iterations = 2, time = 1)
@Measurement(iterations = 5, time = 1)
@SuppressWarnings("NullAway.Init") // JMH sets the parameters and calls the set-up.
public class WeightsBenchmark {
  private static final int TENSORS = 148;
  private static final int LENGTH = 840_000;

  @Param({"F32", "BF16"})
  public String dtype;

  private final List<Parameter> parameters = new ArrayList<>();
  private final ByteBuffer window = ByteBuffer.allocateDirect(1 << 18);
  private Path file;
  private ByteBuffer whole;
  private byte[] array;

  @Setup
  public void writeFile() throws IOException {
    int bytes = LENGTH * (dtype.equals("F32") ? 4 : 2);
    float[] gradient = new float[LENGTH];
    StringJoiner header = new StringJoiner(",", "{", "}");
    for (int i = 0; i < TENSORS; i++) {
      parameters.add(Parameter.of("w" + i, new float[LENGTH], gradient));
      header.add(
          "\"w%s\":{\"dtype\":\"%s\",\"shape\":[%s],\"data_offsets\":[%s,%s]}"
              .formatted(i, dtype, LENGTH, i * bytes, (i + 1) * bytes));
    }
    byte[] json = header.toString().getBytes(StandardCharsets.US_ASCII);
    array = new byte[Long.BYTES + json.length + TENSORS * bytes];
    new SplittableRandom(1).nextBytes(array);
    ByteBuffer.wrap(array).order(ByteOrder.LITTLE_ENDIAN).putLong(json.length).put(json);
    whole = ByteBuffer.allocateDirect(array.length);
    file = Files.write(Files.createTempFile("lanestep", ".safetensors"), array);
    try (FileChannel channel = FileChannel.open(file, WRITE)) {
      channel.force(true); // Or the kernel would write it out during the measurement.
    }
  }

  @TearDown
  public void removeFile() throws IOException {
    Files.delete(file);
  }

  @Benchmark
  public LoadReport load() throws IOException {
    return Weights.load(file, parameters);
  }

  /** System calls and nothing else. */
  @Benchmark
  public void readIntoNativeMemory() throws IOException {
    try (FileChannel channel = FileChannel.open(file)) {
      for (whole.clear(); whole.hasRemaining(); ) {
        channel.read(whole);
      }
    }
  }

  /** Through a window that stays in cache, which on some machines is faster. */
  @Benchmark
  public void readIntoArray() throws IOException {
    try (FileChannel channel = FileChannel.open(file)) {
      for (int at = 0, count; (count = channel.read(window.clear())) >= 0; at += count) {
        window.get(0, array, at, count);
      }
    }
  }
}
