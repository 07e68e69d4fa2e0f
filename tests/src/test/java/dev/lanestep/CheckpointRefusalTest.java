package dev.lanestep;

import static dev.lanestep.StatePrecision.FULL;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.node.ObjectNode;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** A load that is refused names the cause and changes nothing. */
class CheckpointRefusalTest {
  private final CheckpointRun victim = run().run(0, 7);
  private Path file;
  private byte[] good;

  @BeforeEach
  void saveWithinAnAccumulation(@TempDir Path directory) throws IOException {
    file = directory.resolve("run.safetensors");
    run().run(0, 5).save(file);
    good = Files.readAllBytes(file);
  }

  @AfterEach
  void theRunGoesOnUntouched() {
    assertThat(victim.run(7, 9).snapshot()).isEqualTo(run().run(0, 9).snapshot());
  }

  @Test
  void aMissingFileKeepsItsOwnException() {
    assertThatThrownBy(() -> victim.load(file.resolveSibling("absent")))
        .isInstanceOf(NoSuchFileException.class);
  }

  @Test
  void aDirectory() {
    assertThatIOException()
        .isThrownBy(() -> victim.load(file.getParent()))
        .withMessageContaining("directory");
  }

  @Test
  void truncationAnywhere() throws IOException {
    for (int length = 0; length < good.length; length += length < 40 ? 1 : 37) {
      Files.write(file, Arrays.copyOf(good, length));
      assertRefused("truncated");
    }
    Files.write(file, Arrays.copyOf(good, good.length - 1));
    assertRefused("truncated", "describes 1 more");
  }

  @Test
  void bytesAfterTheEnd() throws IOException {
    Files.write(file, Arrays.copyOf(good, good.length + 3));
    assertThatIOException()
        .isThrownBy(() -> victim.load(file))
        .withMessage("cannot load %s: it is damaged: 3 bytes follow its last tensor", file);
  }

  @Test
  void aKeyTwice() throws IOException {
    replace("parameter/empty", "parameter/dense");
    assertRefused("\"parameter/dense\" twice");
    replace("weights/empty", "weights/dense");
    assertRefused("\"weights/dense\" twice");
  }

  @Test
  void aTensorTooMany() throws IOException {
    CheckpointEditor editor = new CheckpointEditor(file);
    editor.header.set("accumulated_rows/dense", editor.header.get("weights/empty"));
    editor.write();
    assertRefused("cannot have \"accumulated_rows/dense\"");
  }

  @Test
  void aFlippedBitAnywhere() throws IOException {
    int dataStart = new CheckpointEditor(file).dataStart;
    for (int i = 0; i < good.length; i += i < 100 || i > good.length - 20 ? 1 : 7) {
      byte[] bad = good.clone();
      bad[i] ^= (byte) (1 << (i % 8));
      Files.write(file, bad);
      assertRefused(i < dataStart ? "" : "checksum");
    }
  }

  @Test
  void damageIsNotMistakenForAnotherRule() throws IOException {
    replace("0.999", "0.998");
    assertRefused("checksum");
  }

  @Test
  void convertedLineEndings() throws IOException {
    String[][] conversions = {{"\r\n", "\n"}, {"\n", "\r\n"}, {"(?<!\r)\n", "\r\n"}, {"\n", "\r"}};
    for (String[] conversion : conversions) {
      replace(conversion[0], conversion[1]);
      assertRefused("line endings");
    }
  }

  @Test
  void otherKindsOfFile() throws IOException {
    Files.writeString(file, "version https://git-lfs.github.com/spec/v1\noid sha256:0\nsize 1\n");
    assertRefused("Git LFS pointer");
    Files.writeString(file, "PK\3\4 as torch.save begins its archives");
    assertRefused("not a safetensors file");
    Files.write(file, good);
    CheckpointEditor editor = new CheckpointEditor(file);
    editor.metadata.removeAll().put("format", "pt");
    editor.write();
    assertRefused("not a Lanestep checkpoint");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          version            | 3                                    | format version 3
          version            | 1                                    | "accumulation_scale"
          version            | one                                  | "version"
          step               | -1                                   | "step"
          schedule_start     | 4                                    | "schedule_start"
          rate_scale         | -1                                   | "rate_scale"
          parameter/dense    | 0 1e3 0 trains 0                     | "parameter/dense"
          parameter/dense    | 0 99999999999999999999 0 trains 0    | "parameter/dense"
          parameter/dense    | 0 3 0 maybe                          | "parameter/dense"
          parameter/dense    | 0 3 0 trains                         | "parameter/dense"
          parameter/dense    | 0 3 0 trains 0 0 1                   | "parameter/dense"
          parameter/dense    | 0 3 0 trains 1                       | offsets
          parameter/dense    | 0 3 0 trains 999999999999999         | "accumulator/dense"
          parameter/dense    | 2 3 0 trains 0                       | "rule.2"
          accumulating       | false                                | accumulation
          accumulation_total | NaN                                  | "accumulation_total"
          accumulation_total | 0.5                                  | accumulation
          accumulation_scale | 0.3                                  | accumulation
          accumulation_scale | 0                                    | accumulation
          accumulation_unit  | 0                                    | accumulation
          rule.0             | [                                    | a rule
          rule.0             | {"name":                             | a rule
          rule.0             | {"name":"Lion"}                      | Lion in the file, but AdamW
          rule.0             | {"name":"AdamW","beta1":"high"}      | beta1 is high in the file
          rule.0             | {"name":"AdamW","amsGrad":true}      | amsGrad is true in the file
          rule.0             | {"name":"AdamW","cautious":true}     | [cautious]
          metadata.0         | {"a":1}                              | metadata
          metadata.0         | {"a":                                | metadata
          metadata.1         | {}                                   | metadata
          notes              | none                                 | the key "notes"
          velocity/dense     | 1                                    | the key "velocity/dense"
          /dense             | 1                                    | the key "/dense"
          """)
  void metadataThatCannotBeRight(String key, String value, String cause) throws IOException {
    new CheckpointEditor(file).set(key, value).write();
    assertRefused(cause);
  }

  @Test
  void anyMissingKey() throws IOException {
    CheckpointEditor whole = new CheckpointEditor(file);
    for (ObjectNode part : List.of(whole.metadata, whole.header)) {
      for (String key : part.properties().stream().map(entry -> entry.getKey()).toList()) {
        Files.write(file, good);
        CheckpointEditor editor = new CheckpointEditor(file);
        editor.metadata.remove(key);
        editor.header.remove(key);
        editor.write();
        assertRefused();
      }
    }
  }

  @Test
  void optionsAreComparedByValueAndDefaultWhenAbsent() throws IOException {
    new CheckpointEditor(file)
        .set("rule.0", "{\"epsilon\":0.00000001,\"name\":\"AdamW\",\"beta1\":9e-1}")
        .set("rule.1", "{\"name\":\"Sgd\",\"momentum\":0.50,\"weightDecay\":-0.0}")
        .write();
    assertThat(run().load(file).snapshot()).isEqualTo(run().run(0, 5).snapshot());
  }

  @Test
  void overlappingTensors() throws IOException {
    CheckpointEditor editor = new CheckpointEditor(file);
    editor.header.set("exp_avg/dense", editor.header.get("weights/dense"));
    editor.write();
    assertRefused("offsets");
  }

  @Test
  void accumulatedRowsOutOfRangeOrRepeatedOrTooMany() throws IOException {
    CheckpointEditor editor = new CheckpointEditor(file);
    ByteBuffer rows = editor.packed("I32", "table");
    for (int row : new int[] {-1, 11, rows.getInt(4)}) {
      rows.putInt(0, row);
      editor.write();
      assertRefused("\"table\"", "row " + row);
    }
    String[] line = editor.line("table");
    line[6] = String.valueOf(Integer.MAX_VALUE);
    editor.set("parameter/table", String.join(" ", line)).write();
    assertRefused("\"table\"");
  }

  @Test
  void anotherModel() throws IOException {
    Optimizer.Builder saved = builder().add(floats("w", 6).withShape(3, 2), floats("b", 2));
    saved.build().save(file);
    Parameter b = floats("b", 2);
    assertRefusedBy(builder().add(b), "\"w\"", "this optimizer lacks");
    assertRefusedBy(builder().add(b, floats("v", 6)), "no parameter \"v\"");
    assertRefusedBy(builder().add(b, floats("w", 7)), "\"w\"", "shape [3, 2]", "length 7");
    assertRefusedBy(
        builder().add(b, Parameter.of("w", new double[6], new double[6])), "\"w\"", "F32", "F64");
    assertRefusedBy(
        builder().add(b, Parameter.ofRows("w", new float[6], RowGradient.ofFloats(2, 3))),
        "\"w\"",
        "shape [3, 2]",
        "shape [2, 3]");
    assertRefusedBy(
        Optimizer.builder(AdamW.defaults()).learningRate(1).add(b, floats("w", 6)),
        "Adam in the file, but AdamW here");
  }

  private void assertRefused(String... causes) {
    assertThatIOException()
        .isThrownBy(() -> victim.load(file))
        .withMessageContaining(file.toString())
        .satisfies(e -> Arrays.stream(causes).forEach(c -> assertThat(e).hasMessageContaining(c)));
  }

  private void assertRefusedBy(Optimizer.Builder builder, String... causes) {
    assertThatIOException()
        .isThrownBy(() -> builder.build().load(file))
        .withMessageContainingAll(causes)
        .withMessageContainingAll("loadMatching", "Weights.load");
  }

  private void replace(String pattern, String replacement) throws IOException {
    String text = new String(good, ISO_8859_1);
    Files.writeString(file, text.replaceAll(pattern, replacement), ISO_8859_1);
  }

  private static CheckpointRun run() {
    return new CheckpointRun(AdamW.defaults(), FULL, 3);
  }

  private static Optimizer.Builder builder() {
    return Optimizer.builder(Adam.defaults()).learningRate(1);
  }

  private static Parameter floats(String name, int length) {
    return Parameter.of(name, new float[length], new float[length]);
  }
}
