package dev.lanestep;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatNullPointerException;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The caller's own strings in a checkpoint. */
class CheckpointMetadataTest {
  private final Optimizer optimizer = optimizer();
  private Path file;

  @BeforeEach
  void nameFile(@TempDir Path directory) {
    file = directory.resolve("run.safetensors");
  }

  @Test
  void anyKeyAndValueSurvive() throws IOException {
    Map<String, String> metadata = new HashMap<>();
    for (String text :
        List.of(
            "", "step", "format", "weights/w", "metadata.0", "\"\\%\0\r\n", "\ud83d", "\u007f")) {
      metadata.put(text, text);
    }
    metadata.put("\ud83d\ude00".repeat(40_000), "\"".repeat(300_000));
    optimizer.step();
    optimizer.save(file, metadata);

    Optimizer resumed = optimizer();
    assertThat(resumed.load(file).metadata()).isEqualTo(metadata);
    assertThat(resumed.stepCount()).isEqualTo(1);
    resumed.save(file);
    assertThat(resumed.loadMatching(file).metadata()).isEmpty();
  }

  @Test
  void theOrderOfTheMapDoesNotShowInTheFile() throws IOException {
    Map<String, String> backwards = new LinkedHashMap<>(Map.of("b", "2"));
    backwards.put("a", "1");
    optimizer.save(file, backwards);
    assertThat(new CheckpointEditor(file).metadata.get("metadata.0").asText())
        .isEqualTo("{\"a\":\"1\",\"b\":\"2\"}");
  }

  @Test
  void whatWouldNotLoadIsRefusedAndLeavesTheFile() throws IOException {
    String longest = "x".repeat(2_000_000 - "{\"\":\"\"}".length());
    optimizer.save(file, Map.of("", longest));
    byte[] before = Files.readAllBytes(file);

    assertThatIllegalArgumentException()
        .isThrownBy(() -> optimizer.save(file, Map.of("k", longest)))
        .withMessageContaining("2000001 characters");
    assertThatNullPointerException()
        .isThrownBy(() -> optimizer.save(file, Collections.singletonMap("epoch", null)))
        .withMessageContaining("\"epoch\"");
    assertThat(file).hasBinaryContent(before);
    assertThat(optimizer.load(file).metadata().get("")).isEqualTo(longest);
  }

  /** The manual's reduce-on-plateau, stopped and resumed at every epoch. */
  @Test
  void reduceOnPlateauSurvivesAResume() throws IOException {
    double[] losses = {5, 4, 4, 4, 4, 4, 3, 3, 3, 3};
    double[] rates = new double[losses.length];
    for (int epoch = 0; epoch < losses.length; epoch++) {
      Optimizer optimizer = optimizer();
      Map<String, String> saved = Files.exists(file) ? optimizer.load(file).metadata() : Map.of();
      double best = Double.parseDouble(saved.getOrDefault("best", "Infinity"));
      int stale = Integer.parseInt(saved.getOrDefault("stale", "0"));

      double loss = losses[epoch];
      stale = loss < best ? 0 : stale + 1;
      best = loss < best ? loss : best;
      if (stale > 2) {
        optimizer.setRateScale(optimizer.rateScale() / 2);
        stale = 0;
      }
      optimizer.save(file, Map.of("best", "" + best, "stale", "" + stale));
      rates[epoch] = optimizer.step().learningRate();
    }
    assertThat(rates).containsExactly(1, 1, 1, 1, 0.5, 0.5, 0.5, 0.5, 0.5, 0.25);
  }

  private static Optimizer optimizer() {
    return Optimizer.builder(Sgd.defaults())
        .learningRate(1)
        .add(Parameter.of("w", new float[1], new float[1]))
        .build();
  }
}
