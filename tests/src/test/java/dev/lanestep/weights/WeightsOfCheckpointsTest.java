package dev.lanestep.weights;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;

import dev.lanestep.Adam;
import dev.lanestep.LoadReport;
import dev.lanestep.Optimizer;
import dev.lanestep.Parameter;
import dev.lanestep.Rule;
import dev.lanestep.Sgd;
import dev.lanestep.Weights;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** {@code Weights.load} takes the weights of a checkpoint, and nothing else. */
class WeightsOfCheckpointsTest {
  private final float[] weights = {1, 2};
  private final Parameter saved = Parameter.of("w", weights, new float[] {1, -1});
  private Path file;

  @BeforeEach
  void trainAndSave(@TempDir Path folder) throws IOException {
    file = folder.resolve("run.safetensors");
    Optimizer adam = optimizer(Adam.defaults(), saved, Held.floats("head", 5, 7).parameter());
    adam.step();
    adam.save(file, Map.of("position", "1200", "50%/\ud800", "x".repeat(10_000) + "%\ud800"));
  }

  @Test
  void weightsOnly() throws IOException {
    Held held = Held.floats("w", 2);
    LoadReport report = Weights.load(file, List.of(held.parameter()));
    held.assertHolds(weights[0], weights[1]);
    assertThat(weights[0]).isLessThan(1);
    assertThat(optimizer(Sgd.defaults(), held.parameter()).stepCount()).isZero();
    assertThat(report.unused()).containsExactly("head");
    assertThat(report.metadata())
        .isEqualTo(Map.of("position", "1200", "50%/\ud800", "x".repeat(10_000) + "%\ud800"));
  }

  @Test
  void itThawsNothingAndLeavesTheState() throws IOException {
    float[] loaded = new float[2];
    Parameter parameter = Parameter.of("w", loaded, new float[] {3, 3});
    Optimizer optimizer = optimizer(Adam.defaults(), parameter);
    optimizer.step();
    optimizer.step();
    double[] state = optimizer.state(parameter, "exp_avg");
    optimizer.freeze(parameter);

    assertThat(Weights.load(file, List.of(parameter)).changes()).isEmpty();

    assertThat(loaded).isEqualTo(weights);
    assertThat(optimizer.isFrozen(parameter)).isTrue();
    assertThat(optimizer.stepCount()).isEqualTo(2);
    assertThat(optimizer.state(parameter, "exp_avg")).isEqualTo(state);
  }

  @Test
  void shapesCount() {
    assertThatIOException()
        .isThrownBy(() -> Weights.load(file, List.of(Held.floats("head", 7, 5).parameter())))
        .withMessageContainingAll("\"head\"", "[5, 7]", "[7, 5]");
  }

  @ParameterizedTest
  @ValueSource(strings = {"full", "bfloat16"})
  void version1HadNoShapes(String state) throws IOException {
    Path old = WeightsLoadTest.RECORDED.resolveSibling("version1-" + state + ".safetensors");
    Held slice = Held.floats("slice", 3, 3);
    Held table = Held.of("table", Held.Storage.TABLE, true, 11, 3);
    LoadReport report = Weights.load(old, List.of(slice.parameter(), table.parameter()));
    slice.assertHolds(TensorFile.read(old).values("weights/slice"));
    table.assertHolds(TensorFile.read(old).values("weights/table"));
    assertThat(report.unused()).contains("dense", "empty", "late").noneMatch(n -> n.contains("/"));
    assertThat(report.metadata()).isEmpty();
  }

  @Test
  void anyNameSurvives() throws IOException {
    String name = "a/%0024$\\\ud800%\ud83d\ude00";
    optimizer(Sgd.defaults(), Parameter.of(name, weights, new float[2])).save(file);
    Held held = Held.floats(name, 2);
    assertThat(Weights.load(file, List.of(held.parameter())).unused()).isEmpty();
    held.assertHolds(weights[0], weights[1]);
  }

  @Test
  void aChangeOfAnyByteIsRefused() throws IOException {
    optimizer(Adam.defaults(), saved).save(file);
    byte[] good = Files.readAllBytes(file);
    Held held = Held.floats("w", 2);
    for (int at = 0; at < good.length; at++) {
      byte[] bad = good.clone();
      bad[at] ^= (byte) (1 << (at % 8));
      Files.write(file, bad);
      assertThatIOException().isThrownBy(() -> Weights.load(file, List.of(held.parameter())));
    }
    held.assertUntouched();
  }

  @Test
  void aNewerVersionIsRefused() throws IOException {
    String text = Files.readString(file, ISO_8859_1);
    Files.writeString(file, text.replaceFirst("(\"version\":\")\\d", "$19"), ISO_8859_1);
    assertThatIOException()
        .isThrownBy(() -> Weights.load(file, List.of(saved)))
        .withMessageContaining("version 9, newer");
  }

  private static Optimizer optimizer(Rule rule, Parameter... parameters) {
    return Optimizer.builder(rule).learningRate(0.1).add(parameters).build();
  }
}
