package dev.lanestep.weights;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.entry;

import com.sun.management.ThreadMXBean;
import dev.lanestep.LoadReport;
import dev.lanestep.Parameter;
import dev.lanestep.Weights;
import dev.lanestep.weights.Held.Storage;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.nio.ByteBuffer;
import java.nio.file.FileSystem;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Other tools' files load. Those in the resources are from tests/pytorch/weights.py. */
class WeightsLoadTest {
  static final Path RECORDED = Path.of("src/test/resources/dev/lanestep/weights");

  private Path file;

  @BeforeEach
  void nameFile(@TempDir Path folder) {
    file = folder.resolve("model.safetensors");
  }

  @ParameterizedTest
  @ValueSource(strings = {"torch.safetensors", "numpy.safetensors", "model.safetensors.index.json"})
  void whatTheSafetensorsLibraryWrote(String name) throws IOException {
    double[] expected = IntStream.range(0, 15).mapToDouble(i -> (i - 7) / 8.0).toArray();
    List<String> types = TensorFile.TYPES.subList(0, name.startsWith("numpy") ? 3 : 4);
    for (String type : types) {
      Held matrix = Held.floats(type, 3, 5);
      Held scalar = Held.floats("scalar");
      Held empty = Held.floats("empty", 0, 4);
      LoadReport report =
          Weights.load(
              RECORDED.resolve(name),
              List.of(matrix.parameter(), scalar.parameter(), empty.parameter()));
      matrix.assertHolds(expected);
      scalar.assertHolds(2.5);
      assertThat(report.unused())
          .contains("integers", "flags")
          .doesNotContain(type, "scalar", "empty");
      assertThat(report.missing()).isEmpty();
    }
  }

  /** Several tiles and an odd tail; for the short types, every pattern of bits. */
  @ParameterizedTest
  @EnumSource
  void everyTypeIntoEitherPrecision(Storage storage) throws IOException {
    int rows = 263;
    int width = 251;
    for (String type : TensorFile.TYPES) {
      Random random = new Random(1);
      byte[] array = new byte[rows * width * TensorFile.width(type)];
      ByteBuffer bytes = TensorFile.littleEndian(array);
      for (int i = 0; bytes.hasRemaining(); i++) {
        switch (type) {
          case "F64" -> bytes.putDouble(Math.scalb(random.nextGaussian(), i % 280 - 160));
          case "F32" -> bytes.putInt(random.nextInt());
          default -> bytes.putShort((short) i);
        }
      }
      TensorFile tensors =
          new TensorFile().add("odd", "U8", new byte[3], 3).add("w", type, array, rows, width);
      tensors.write(file);
      for (boolean isDouble : List.of(false, true)) {
        Held held = Held.of("w", storage, isDouble, rows, width);
        Weights.load(file, List.of(held.parameter()));
        held.assertHolds(tensors.values("w"));
      }
    }
  }

  /** MLX sorts the keys, pads nothing, and writes null if there is no metadata. */
  @Test
  void theHeadersOfOtherWriters() throws IOException {
    String entry = "\"w\":{\"data_offsets\":[0,8],\"dtype\":\"F32\",\"shape\":[2]";
    for (String header :
        List.of(
            "{\"__metadata__\":null," + entry + "}}",
            "{" + entry + "},\"__metadata__\":{}}     ",
            " \n{" + entry + "}}",
            "{" + entry + ",\"note\":{\"a\":[1]}}}",
            // Its length starts with the two bytes that a pickle does.
            String.format("%-640s", "{" + entry + "}}"))) {
      Files.write(file, new TensorFile().counting("w", 1, 2).withHeader(header));
      Held held = Held.floats("w", 2);
      assertThat(Weights.load(file, List.of(held.parameter())).metadata()).isEmpty();
      held.assertHolds(1, 2);
    }
  }

  @Test
  void theReportHasTheMetadataAndWhatWasSkipped() throws IOException {
    TensorFile tensors =
        new TensorFile()
            .add("packed", "F4", new byte[3], 6)
            .add("future", "F3_E1M1", new byte[5], 13)
            .add("checksum", "U8", new byte[4], 4)
            .counting("w", 1, 2);
    String thumbnail = "x".repeat(1_000_000);
    tensors.header.putObject("__metadata__").put("format", "pt").put("thumbnail", thumbnail);
    LoadReport report = Weights.load(tensors.write(file), List.of(Held.floats("w", 2).parameter()));
    assertThat(report.unused()).containsExactly("packed", "future", "checksum");
    assertThat(report.metadata())
        .containsOnly(entry("format", "pt"), entry("thumbnail", thumbnail));
  }

  @Test
  void aParameterWithoutAShapeTakesAnyOfItsSize() throws IOException {
    float[] weights = new float[6];
    new TensorFile().counting("w", 1, 2, 1, 3).write(file);
    Weights.load(file, List.of(Parameter.of("w", weights, new float[6])));
    assertThat(weights).containsExactly(1, 2, 3, 4, 5, 6);
  }

  @Test
  void namesAreMappedAndTwoMayShareATensor() throws IOException {
    new TensorFile().counting("module.a", 1, 2).counting("a", 5, 2).write(file);
    Held a = Held.floats("a", 2);
    Held copy = Held.floats("b", 2);
    LoadReport report =
        Weights.load(file, List.of(a.parameter(), copy.parameter()), name -> "module.a");
    a.assertHolds(1, 2);
    copy.assertHolds(1, 2);
    assertThat(report.unused()).containsExactly("a");
  }

  @Test
  void shardsInAnArchive() throws IOException {
    Path archive = file.resolveSibling("model.zip");
    try (FileSystem zip = FileSystems.newFileSystem(archive, Map.of("create", "true"))) {
      new TensorFile().counting("w", 1, 2).write(zip.getPath("one"));
      Path index = Files.writeString(zip.getPath("index.json"), "{\"weight_map\":{\"w\":\"one\"}}");
      Held held = Held.floats("w", 2);
      Weights.load(index, List.of(held.parameter()));
      held.assertHolds(1, 2);
    }
  }

  @Test
  void anInterruptWaits() throws IOException {
    Held saved = Held.floats("w", 2);
    float[] loaded = new float[2];
    Thread.currentThread().interrupt();
    try {
      Weights.save(file, List.of(saved.parameter()));
      Weights.load(file, List.of(Parameter.of("w", loaded, new float[2])));
    } finally {
      assertThat(Thread.interrupted()).isTrue();
    }
    assertThat(loaded).containsOnly(Held.UNTOUCHED);
  }

  @Test
  void theHeapDoesNotGrowWithTheTensors() throws IOException {
    var threads = (ThreadMXBean) ManagementFactory.getThreadMXBean();
    long[] allocated = new long[3];
    int[] lengths = {1, 1, 4_000_000}; // The first round loads the classes.
    for (int i = 0; i < lengths.length; i++) {
      List<Parameter> parameters = List.of(Held.floats("w", lengths[i]).parameter());
      long before = threads.getCurrentThreadAllocatedBytes();
      Weights.save(file, parameters);
      Weights.load(file, parameters);
      allocated[i] = threads.getCurrentThreadAllocatedBytes() - before;
    }
    assertThat(allocated[2]).isLessThan(allocated[1] + 100_000);
  }
}
