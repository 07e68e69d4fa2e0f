package dev.lanestep;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import com.fasterxml.jackson.databind.JsonNode;
import java.io.IOException;
import java.nio.file.FileSystem;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/** What the manual says of the file and its limits, which a round trip would not show. */
class CheckpointFormatTest {
  private Path file;

  @BeforeEach
  void nameFile(@TempDir Path directory) {
    file = directory.resolve("run.safetensors");
  }

  @ParameterizedTest
  @EnumSource
  void everyTensorIsAligned(StatePrecision precision) throws IOException {
    new CheckpointRun(AdamW.defaults(), precision, 21).run(0, 5).save(file);
    CheckpointEditor editor = new CheckpointEditor(file);
    editor.header.remove("__metadata__");
    for (Map.Entry<String, JsonNode> tensor : editor.header.properties()) {
      int bits = Integer.parseInt(tensor.getValue().get("dtype").asText().replaceAll("\\D", ""));
      int begin = tensor.getValue().get("data_offsets").get(0).asInt();
      assertThat((editor.dataStart + begin) % (bits / 8)).as(tensor.getKey()).isZero();
    }
  }

  @Test
  void aHeaderOfAnyLengthIsPaddedToEightBytes() throws IOException {
    // The name stands three times, so these give every remainder.
    for (int length = 0; length < 8; length++) {
      Optimizer optimizer = optimizer("w".repeat(length));
      optimizer.step();
      optimizer.save(file);
      assertThat(new CheckpointEditor(file).dataStart % 8).isZero();
    }
  }

  @Test
  void onlyPercentSignsAndUnpairedSurrogatesAreEscaped() throws IOException {
    optimizer("a/%\ud800-\udfff\ud7ff\ue000\ud83d\ude00").save(file);
    assertThat(new CheckpointEditor(file).header.fieldNames())
        .toIterable()
        .contains("weights/a/%0025%D800-%DFFF\ud7ff\ue000\ud83d\ude00");
  }

  @ParameterizedTest
  @CsvSource({"100000000, truncated", "100000001, past a limit", "-1, past a limit"})
  void theSizeOfAHeaderIsLimited(long declared, String cause) throws IOException {
    byte[] bytes = new byte[64];
    CheckpointEditor.littleEndian(bytes).putLong(declared).put((byte) '{');
    Files.write(file, bytes);
    assertThatIOException()
        .isThrownBy(() -> optimizer("w").load(file))
        .withMessageContaining(cause);
  }

  @Test
  void aLongNameDoesNotRaiseTheLimitOnValues() throws IOException {
    Optimizer optimizer = optimizer("w".repeat(5000));
    optimizer.save(file);
    new CheckpointEditor(file).set("step", "0".repeat(4095) + 7).write();
    optimizer.load(file);
    assertThat(optimizer.stepCount()).isEqualTo(7);

    new CheckpointEditor(file).set("step", "0".repeat(4097)).write();
    assertThatIOException()
        .isThrownBy(() -> optimizer.load(file))
        .withMessageContaining("a value has 4097 characters");
  }

  @Test
  void aFileOfNothingButItsHeaderAndChecksumLoads() throws IOException {
    Parameter empty = Parameter.of("w", new float[0], new float[0]);
    Optimizer optimizer = Optimizer.builder(Adam.defaults()).learningRate(1).add(empty).build();
    optimizer.save(file);
    optimizer.step();
    optimizer.load(file);
    assertThat(optimizer.stepCount()).isZero();
  }

  /** A character of this name takes 6 bytes, in 3 keys. The metadata may take 4 MB. */
  @Test
  void aModelWhoseHeaderCouldPassTheLimitIsRefusedWhenItIsBuilt() {
    assertThatIllegalArgumentException()
        .isThrownBy(() -> optimizer("\0".repeat(5_333_334)))
        .withMessageContainingAll("could not be saved", "join small parameters");
    assertThat(optimizer("\0".repeat(5_332_000)).step().applied()).isTrue();
  }

  /** Version 1 took 5 keys for this name, and could just save it if it did not accumulate. */
  @Test
  void theLongestNameOfVersion1IsAccepted() {
    assertThat(optimizer("\0".repeat(3_333_333)).step().applied()).isTrue();
  }

  /**
   * Version 1 did best with short names and a short rule, at step 0 with nothing accumulated.
   * Tables that accumulate are the worst case now, which must leave 4% for the metadata.
   */
  @Test
  void aHeaderAtItsLargestIsSmallerThanVersion1WasAtItsSmallest() throws IOException {
    Optimizer.Builder builder = Optimizer.builder(NaturalGradient.defaults()).learningRate(1);
    int count = 900;
    for (int i = 0; i < count; i++) {
      RowGradient<float[]> rows = RowGradient.ofFloats(1, 1);
      rows.add(0, new float[1], 0);
      builder.add(Parameter.ofRows(String.valueOf(100 + i), new float[1], rows));
    }
    Optimizer optimizer = builder.build();
    optimizer.accumulate(1);
    optimizer.save(file);
    CheckpointEditor now = new CheckpointEditor(file);
    long largest = now.dataStart + (long) count * ("" + Long.MAX_VALUE).length();

    String rule = now.metadata.get("rule.0").asText();
    now.metadata.removeAll();
    for (int i = 0; i < count; i++) {
      now.set("rule/" + (100 + i), rule)
          .set("step/" + (100 + i), 0)
          .set("frozen/" + (100 + i), true);
    }
    assertThat(largest).isLessThan(now.header.toString().length() * 90L / 100);
  }

  @Test
  void aCheckpointInAnArchiveLoads() throws IOException {
    Optimizer saved = optimizer("w");
    saved.step();
    saved.save(file);
    Path archive = file.resolveSibling("run.zip");
    try (FileSystem zip = FileSystems.newFileSystem(archive, Map.of("create", "true"))) {
      Optimizer loaded = optimizer("w");
      loaded.load(Files.copy(file, zip.getPath("run")));
      assertThat(loaded.stepCount()).isEqualTo(1);
    }
  }

  private static Optimizer optimizer(String name) {
    return Optimizer.builder(Sgd.defaults().withMomentum(0.9))
        .learningRate(1)
        .add(Parameter.of(name, new float[1], new float[1]))
        .build();
  }
}
