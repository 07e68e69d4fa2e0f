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
    // The name stands five times, so these give every remainder.
    for (int length = 0; length < 8; length++) {
      optimizer("w".repeat(length)).save(file);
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

  /** A character of this name takes 6 bytes, in 5 keys, and in a sixth while it accumulates. */
  @Test
  void aModelWhoseHeaderCouldPassTheLimitIsRefusedWhenItIsBuilt() {
    assertThatIllegalArgumentException()
        .isThrownBy(() -> optimizer("\0".repeat(2_777_778)))
        .withMessageContainingAll("could not be saved", "join small parameters");
    assertThat(optimizer("\0".repeat(2_777_700)).step().applied()).isTrue();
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
