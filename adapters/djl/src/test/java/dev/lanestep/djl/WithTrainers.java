package dev.lanestep.djl;

import static org.assertj.core.api.Assertions.assertThat;

import ai.djl.ndarray.types.DataType;
import ai.djl.nn.Block;
import dev.lanestep.AdamW;
import dev.lanestep.Optimizer;
import dev.lanestep.Parameter;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.io.TempDir;

/** What the tests of {@link LanestepTrainer} share. */
abstract class WithTrainers {
  interface Description extends Function<List<Parameter>, Optimizer.Builder> {}

  static final Description ADAM_W =
      all -> Optimizer.builder(AdamW.defaults()).learningRate(0.02).clipNorm(0.5).add(all);

  @TempDir Path folder;

  private final List<Network> networks = new ArrayList<>();

  @AfterEach
  void closeNetworks() {
    networks.forEach(Network::close);
  }

  Path file() {
    return folder.resolve("run.safetensors");
  }

  Network closedLater(Network network) {
    networks.add(network);
    return network;
  }

  Network network(Description description, Block block, DataType type) {
    return closedLater(
        new Network(
            model -> LanestepTrainer.of(model, Network.config(), description),
            block,
            type,
            16,
            12));
  }

  Network network(Description description, Block block) {
    return network(description, block, DataType.FLOAT32);
  }

  /** Its parameters are a matrix of 16 by 12, a bias, a matrix of 4 by 16 and a bias. */
  Network perceptron(Description description) {
    return network(description, Network.perceptron(1, 16));
  }

  static void assertSameWeights(Network actual, Network expected) {
    assertThat(actual.weights()).containsExactly(expected.weights());
  }
}
