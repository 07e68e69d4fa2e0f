package dev.lanestep.weights;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import dev.lanestep.Parameter;
import dev.lanestep.Weights;
import dev.lanestep.weights.Held.Storage;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

class WeightsSaveTest {
  private final float[] weights = new float[40_000];
  private final List<Parameter> model = List.of(Parameter.of("w", weights, weights.clone()));
  @TempDir private Path folder;
  private Path file;

  @BeforeEach
  void nameFile() {
    file = folder.resolve("model.safetensors");
  }

  @Test
  void theFileHasPlainNamesAndShapesAndNothingElse() throws IOException {
    Weights.save(
        file,
        List.of(
            Held.floats("fc.weight", 3, 1).parameter(),
            Held.floats("checksum").parameter(),
            Held.of("50%/é", Storage.ARRAY, true, 1, 2).parameter()));
    assertThat(TensorFile.read(file).header)
        .isEqualTo(
            TensorFile.JSON.readTree(
                """
                {"__metadata__": {"format": "pt"},
                 "50%/é": {"dtype": "F64", "shape": [2], "data_offsets": [0, 16]},
                 "fc.weight": {"dtype": "F32", "shape": [3, 1], "data_offsets": [16, 28]},
                 "checksum": {"dtype": "F32", "shape": [], "data_offsets": [28, 32]}}
                """));
    long headerBytes = TensorFile.littleEndian(Files.readAllBytes(file)).getLong();
    assertThat(headerBytes % 8).isZero();
    assertThat(file).hasSize(8 + headerBytes + 32);
    Weights.load(file, List.of(Held.floats("checksum").parameter()));
  }

  @ParameterizedTest
  @EnumSource
  void everyStorage(Storage storage) throws IOException {
    TensorFile source = new TensorFile().counting("w", 1, 131, 127);
    for (boolean isDouble : List.of(false, true)) {
      List<Parameter> list = List.of(Held.of("w", storage, isDouble, 131, 127).parameter());
      Weights.load(source.write(file), list);
      Weights.save(file, list);
      assertThat(TensorFile.read(file).values("w")).isEqualTo(source.values("w"));
    }
  }

  /** PyTorch's strict load wants both names. */
  @Test
  void tiedWeightsAreSavedUnderEachName() throws IOException {
    Weights.save(file, List.of(model.get(0), Parameter.of("head", weights, weights.clone())));
    assertThat(TensorFile.read(file).header.fieldNames()).toIterable().contains("w", "head");
  }

  @ParameterizedTest
  @ValueSource(floats = {Float.NaN, Float.POSITIVE_INFINITY, Float.NEGATIVE_INFINITY})
  void divergedWeightsDoNotReplaceASoundFile(float bad) throws IOException {
    Weights.save(file, model);
    weights[39_999] = bad;
    assertKeepsTheFile("diverged", "\"w\" at index 39999 is " + bad);

    new TensorFile().counting("other", 0, 2).write(file);
    assertKeepsTheFile("diverged");
    Files.writeString(file, "of a format that Lanestep cannot judge");
    assertKeepsTheFile("diverged");
  }

  @Test
  void aMaskIsSavedAgainButHidesNothing() throws IOException {
    weights[7] = Float.NEGATIVE_INFINITY;
    Weights.save(file, model);
    weights[8] = 1;
    Weights.save(file, model);
    assertThat(TensorFile.read(file).values("w")[8]).isEqualTo(1);
    weights[20_000] = Float.NEGATIVE_INFINITY;
    assertKeepsTheFile("index 20000");
  }

  @Test
  void whatCouldNotBeLoadedIsNotSaved() {
    for (String name : List.of("__metadata__", "lone \ud800")) {
      assertThatIllegalArgumentException()
          .isThrownBy(() -> Weights.save(file, List.of(Held.floats(name, 1).parameter())))
          .withMessageContaining("rename it");
    }
    assertThatIllegalArgumentException().isThrownBy(() -> Weights.save(file, List.of()));
    assertThatIllegalArgumentException()
        .isThrownBy(() -> Weights.save(folder.resolve("model.safetensors.index.json"), model));
    assertThat(folder).isEmptyDirectory();
  }

  @Test
  void loadsAndSavesOfOneParameterTakeTurns() throws Exception {
    Path[] sources = {folder.resolve("zeros"), folder.resolve("ones")};
    for (int i = 0; i < 2; i++) {
      Arrays.fill(weights, (float) i);
      Weights.save(sources[i], model);
    }
    CompletableFuture<Void> done = new CompletableFuture<>();
    var pool = Executors.newSingleThreadExecutor();
    Future<?> loads =
        pool.submit(
            () -> {
              for (int i = 0; !done.isDone(); i++) {
                Weights.load(sources[i % 2], model);
              }
              return null;
            });
    try {
      for (int i = 0; i < 30; i++) {
        Weights.save(file, model);
        assertThat(Arrays.stream(TensorFile.read(file).values("w")).distinct()).hasSize(1);
      }
    } finally {
      done.complete(null);
      pool.shutdown();
    }
    loads.get();
  }

  private void assertKeepsTheFile(String... causes) throws IOException {
    byte[] before = Files.readAllBytes(file);
    assertThatIOException()
        .isThrownBy(() -> Weights.save(file, model))
        .withMessageContainingAll(causes);
    assertThat(file).hasBinaryContent(before);
    assertThat(folder.toFile().list()).hasSize(1);
  }
}
