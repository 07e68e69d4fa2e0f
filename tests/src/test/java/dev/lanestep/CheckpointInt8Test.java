package dev.lanestep;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.Arrays;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What a file with 8-bit state holds, read by the documented format. */
class CheckpointInt8Test {
  private final float[] gradient = new float[600];
  private final Parameter parameter = Parameter.of("w", new float[gradient.length], gradient);
  private final Optimizer optimizer =
      Optimizer.builder(Adam.defaults())
          .learningRate(1)
          .statePrecision(StatePrecision.INT8)
          .add(parameter)
          .build();
  private Path file;

  @BeforeEach
  void stepAndSave(@TempDir Path folder) throws IOException {
    for (int i = 0; i < gradient.length; i++) {
      gradient[i] = i - 300;
    }
    optimizer.step();
    file = folder.resolve("run.safetensors");
    optimizer.save(file);
  }

  @Test
  void itsValuesAreBfloat16InElementOrder() throws IOException {
    CheckpointEditor saved = new CheckpointEditor(file);
    assertThat(saved.metadata.get("state_precision").asText()).isEqualTo("INT8");
    assertThat(saved.header.get("exp_avg/w").get("dtype").asText()).isEqualTo("BF16");
    ByteBuffer bytes = saved.tensor("exp_avg/w");
    double[] means = new double[gradient.length];
    Arrays.setAll(means, i -> Float.intBitsToFloat(bytes.getShort(2 * i) << 16));
    assertThat(means).isEqualTo(optimizer.state(parameter, "exp_avg"));
  }

  @Test
  void anUnknownPrecisionIsRefusedWithNothingChanged() throws IOException {
    new CheckpointEditor(file).set("state_precision", "INT4").write();
    optimizer.step();
    double[] means = optimizer.state(parameter, "exp_avg");
    assertThatIOException()
        .isThrownBy(() -> optimizer.load(file))
        .withMessageContaining("\"state_precision\" cannot be \"INT4\"");
    assertThat(optimizer.state(parameter, "exp_avg")).isEqualTo(means);
  }
}
