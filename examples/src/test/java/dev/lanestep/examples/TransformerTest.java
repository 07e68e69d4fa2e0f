package dev.lanestep.examples;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import dev.lanestep.Weights;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/**
 * The forward and backward passes, on the tiny model that tests/pytorch/transformer.py recorded.
 */
final class TransformerTest {
  private static final Path RECORDING =
      Path.of("src/test/resources/pytorch-transformer.safetensors");
  private static final Transformer.Size TINY = new Transformer.Size(6, 6, 2, 2);
  private static final List<int[]> WINDOWS =
      List.of(new int[] {0, 3, 1, 4, 1, 2, 0}, new int[] {2, 2, 4, 0, 3, 3, 1});

  private final Transformer model = new Transformer(5, TINY, 1);
  private double recordedLoss;

  @BeforeEach
  void load() throws IOException {
    recordedLoss =
        Double.parseDouble(Weights.load(RECORDING, model.parameters).metadata().get("loss"));
  }

  @Test
  void everyGradientMatchesFiniteDifferences() {
    model.backward(WINDOWS);
    float step = 0x1p-9f;
    for (int m = 0; m < model.matrices.size(); m++) {
      Matrix matrix = model.matrices.get(m);
      for (int i = 0; i < matrix.rows; i++) {
        for (int j = 0; j < matrix.columns; j++) {
          double slope =
              (lossWith(matrix.value[i], j, step) - lossWith(matrix.value[i], j, -step))
                  / (2 * step);
          // The loss has a rounding error of about 2e-7, which the short step magnifies.
          assertThat((double) matrix.gradient[i][j])
              .as("%s at %d, %d", model.parameters.get(m), i, j)
              .isCloseTo(slope, within(1e-4));
        }
      }
    }
  }

  @Test
  void theLossAndGradientsArePyTorchs() throws IOException {
    Transformer gradients = new Transformer(5, TINY, 1);
    Weights.load(RECORDING, gradients.parameters, name -> "gradient." + name);

    assertThat(model.backward(WINDOWS)).isCloseTo(recordedLoss, within(1e-6));

    for (int m = 0; m < model.matrices.size(); m++) {
      for (int i = 0; i < model.matrices.get(m).rows; i++) {
        assertThat(model.matrices.get(m).gradient[i])
            .as("%s", model.parameters.get(m))
            .containsExactly(gradients.matrices.get(m).value[i], within(1e-6f));
      }
    }
  }

  private double lossWith(float[] row, int at, float change) {
    float original = row[at];
    row[at] += change;
    double loss = WINDOWS.stream().mapToDouble(model::loss).average().orElseThrow();
    row[at] = original;
    return loss;
  }
}
