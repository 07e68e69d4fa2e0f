package dev.lanestep.weights;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.assertThatIOException;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import dev.lanestep.Parameter;
import dev.lanestep.Weights;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A load that cannot work names its cause, and changes nothing. */
class WeightsRefusalTest {
  /** Comes first in the list and in the file, and fits, so that a hasty load would change it. */
  private final Held first = Held.floats("first", 2);

  private final TensorFile tensors = new TensorFile().counting("first", 1, 2);
  private Path file;

  @BeforeEach
  void nameFile(@TempDir Path folder) {
    file = folder.resolve("model.safetensors");
  }

  @AfterEach
  void nothingHasChanged() {
    first.assertUntouched();
  }

  @Test
  void aTransposedMatrix() throws IOException {
    tensors.counting("fc.weight", 0, 5, 7).write(file);
    assertRefused(Held.floats("fc.weight", 7, 5), "fc.weight", "[5, 7]", "[7, 5]", "transposed");
    assertRefused(Held.of("fc.weight", Held.Storage.ROWS, false, 7, 5), "[5, 7]", "[7, 5]");
    assertRefused(Held.of("fc.weight", Held.Storage.TABLE, true, 7, 5), "[5, 7]", "[7, 5]");
  }

  @Test
  void otherShapesAndSizes() throws IOException {
    tensors.counting("matrix", 0, 5, 7).counting("vector", 0, 35).write(file);
    assertRefused(Held.floats("matrix", 35), "[5, 7]", "[35]");
    assertRefused(Held.floats("vector", 5, 7), "[35]", "[5, 7]");
    assertRefused(Held.of("matrix", Held.Storage.ARRAY, false, 1, 34), "[5, 7]", "[34]");
  }

  @Test
  void aMissingNameComesWithTheNearest() throws IOException {
    for (String name : List.of("fc2.bias", "fc2.weight", "base_model.model.fc1.weight", "other")) {
      tensors.counting(name, 0, 1);
    }
    tensors.write(file);
    assertRefused(
        Held.floats("fc1.weight", 1),
        "no tensor for parameter \"fc1.weight\"",
        "\"base_model.model.fc1.weight\", \"fc2.weight\"");
    assertThatIOException()
        .isThrownBy(() -> Weights.load(file, List.of(first.parameter()), name -> name + "s"))
        .withMessageContainingAll("\"first\" (as \"firsts\")", "names are \"first\"");
  }

  @Test
  void integersAsWeights() throws IOException {
    tensors.add("w", "I32", new byte[8], 2).write(file);
    assertRefused(Held.floats("w", 2), "\"w\" is I32");
  }

  @Test
  void aDoubleThatNoFloatHolds() throws IOException {
    byte[] bytes = TensorFile.littleEndian(new byte[16]).putDouble(8, -1e39).array();
    tensors.add("w", "F64", bytes, 2).write(file);
    assertRefused(Held.floats("w", 2), "-1.0E39 at index 1", "too large for a float");
  }

  @Test
  void aFileThatIsCutAnywhereOrGoesOn() throws IOException {
    byte[] whole = tensors.counting("w", 0, 2).add("skipped", "I8", new byte[2], 2).bytes();
    for (int length = 0; length < whole.length; length++) {
      Files.write(file, Arrays.copyOf(whole, length));
      assertRefused(Held.floats("w", 2), "truncated");
    }
    Files.write(file, Arrays.copyOf(whole, whole.length + 1));
    assertRefused(Held.floats("w", 2), "1 bytes follow");
  }

  @Test
  void aHeaderThatContradictsItself() throws IOException {
    String good = tensors.counting("w", 0, 2).counting("x", 0, 1).header.toString();
    for (String bad :
        List.of(
            good.replace("[8,16]", "[4,12]"),
            good.replace("[8,16]", "[16,8]"),
            good.replace("[1]", "[2]"),
            good.replace("[1]", "[4294967296,4294967296]"),
            good.replace("\"x\"", "\"w\""))) {
      Files.write(file, tensors.withHeader(bad));
      assertRefused(Held.floats("w", 2), "header is damaged");
    }
  }

  @Test
  void otherKindsOfFile() throws IOException {
    for (Map.Entry<String, String> kind :
        Map.of(
                "PK\3\4\0\0\10\10\0\0\0\0\0\0", "pickle from torch.save",
                "\200\2\212\nl\374\234F\371 j\250P\31.", "a Python pickle",
                "\200\4\225\12\0\0\0\0\0\0\0}\224.", "a Python pickle",
                "\223NUMPY\1\0v\0{'descr'", ".npy",
                "GGUF\3\0\0\0#\1\0\0", "GGUF",
                "<!DOCTYPE html><html>", "web page",
                "{\n  \"weight_map\": {}}", "ends in .json",
                "version https://git-lfs.example/spec/v1\nsize 1\n", "git lfs pull",
                "plain words, and no tensors", "not a safetensors file")
            .entrySet()) {
      Files.writeString(file, kind.getKey(), ISO_8859_1);
      assertRefused(Held.floats("w", 2), kind.getValue());
    }
  }

  @Test
  void noFile() {
    assertThatExceptionOfType(NoSuchFileException.class)
        .isThrownBy(() -> Weights.load(file, List.of(first.parameter())));
    file = file.getParent();
    assertRefused(Held.floats("w", 2), "directory");
  }

  @Test
  void listsThatMakeNoModel() throws IOException {
    tensors.counting("a", 0, 2).counting("b", 2, 2).write(file);
    float[] tied = new float[2];
    Parameter a = Parameter.of("a", tied, new float[2]);
    Parameter b = Parameter.of("b", tied, new float[2]);
    Map.of(
            List.<Parameter>of(), "empty",
            List.of(first.parameter(), a, a), "listed twice",
            List.of(first.parameter(), a, b), "tied weights once")
        .forEach(
            (list, cause) ->
                assertThatIllegalArgumentException()
                    .isThrownBy(() -> Weights.load(file, list))
                    .withMessageContaining(cause));
  }

  @Test
  void aReplacedRow() throws IOException {
    tensors.counting("w", 0, 2, 2).write(file);
    float[][] rows = new float[2][2];
    List<Parameter> list = List.of(first.parameter(), Parameter.of("w", rows, new float[2][2]));
    rows[1] = new float[2];
    assertThatIllegalStateException()
        .isThrownBy(() -> Weights.load(file, list))
        .withMessageContaining("row 1 has been replaced");
    assertThatIllegalStateException().isThrownBy(() -> Weights.save(file, list));
  }

  private void assertRefused(Held second, String... causes) {
    assertThatIOException()
        .isThrownBy(() -> Weights.load(file, List.of(first.parameter(), second.parameter())))
        .withMessageContaining(file.toString())
        .withMessageContainingAll(causes);
    second.assertUntouched();
  }
}
