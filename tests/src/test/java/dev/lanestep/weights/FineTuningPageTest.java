package dev.lanestep.weights;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lanestep.LoadReport;
import dev.lanestep.manual.Page;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Compiles and runs the snippets of the page on fine-tuning. */
public class FineTuningPageTest {
  /** What the snippets leave to the reader: three linear layers that learn to copy two inputs. */
  public abstract static class Reader {
    final List<Double> losses = new ArrayList<>();
    final List<Integer> lowerHashes = new ArrayList<>();
    final List<Integer> upperHashes = new ArrayList<>();
    float[][] lower;

    protected final Path pretrained;
    protected final Path tuned;

    protected Reader(Path folder) {
      pretrained = folder.resolve("pretrained.safetensors");
      tuned = folder.resolve("tuned.safetensors");
    }

    protected void backward(float[][]... weightsAndGradients) {
      lower = weightsAndGradients[0];
      lowerHashes.add(Arrays.deepHashCode(lower));
      upperHashes.add(Arrays.deepHashCode(weightsAndGradients[1]));
      double loss = 0;
      for (int example = 0; example < 8; example++) {
        float[][] x = {new float[8], new float[32], new float[16], new float[2]};
        x[0][example] = 1;
        for (int layer = 0; layer < 3; layer++) {
          for (int i = 0; i < x[layer + 1].length; i++) {
            for (int j = 0; j < x[layer].length; j++) {
              x[layer + 1][i] += weightsAndGradients[layer][i][j] * x[layer][j];
            }
          }
        }
        float[] error = {x[3][0] - x[0][0], x[3][1] - x[0][1]};
        loss += (error[0] * error[0] + error[1] * error[1]) / 2;
        for (int layer = 2; layer >= 0; layer--) {
          float[] below = new float[x[layer].length];
          for (int i = 0; i < error.length; i++) {
            for (int j = 0; j < below.length; j++) {
              weightsAndGradients[3 + layer][i][j] += error[i] * x[layer][j];
              below[j] += error[i] * weightsAndGradients[layer][i][j];
            }
          }
          error = below;
        }
      }
      losses.add(loss);
    }
  }

  @Test
  void theSnippetsLoadABackboneAndUnfreezeItGradually(@TempDir Path folder) throws Exception {
    new TensorFile()
        .add("encoder.fc1.weight", "F32", gaussian(32 * 8), 32, 8)
        .add("encoder.fc2.weight", "F32", gaussian(16 * 32), 16, 32)
        .counting("classifier.weight", 0, 10, 16)
        .write(folder.resolve("pretrained.safetensors"));

    List<?> outcome =
        (List<?>)
            new Page("docs/fine-tuning.md").run(folder, Reader.class, "List.of(this, report)");

    Reader page = (Reader) outcome.get(0);
    assertThat(((LoadReport) outcome.get(1)).unused()).containsExactly("classifier.weight");
    assertThat(page.upperHashes.lastIndexOf(page.upperHashes.get(0))).isEqualTo(100);
    assertThat(page.lowerHashes.lastIndexOf(page.lowerHashes.get(0))).isEqualTo(200);
    assertThat(page.losses.get(299)).isLessThan(page.losses.get(0) / 1000);
    TensorFile saved = TensorFile.read(page.tuned);
    assertThat(saved.header.fieldNames())
        .toIterable()
        .contains("encoder.fc2.weight", "head.weight");
    assertThat(saved.values("encoder.fc1.weight")[9]).isEqualTo(page.lower[1][1]);
  }

  private static byte[] gaussian(int count) {
    Random random = new Random(count);
    ByteBuffer bytes = ByteBuffer.allocate(4 * count).order(ByteOrder.LITTLE_ENDIAN);
    while (bytes.hasRemaining()) {
      bytes.putFloat((float) (0.25 * random.nextGaussian()));
    }
    return bytes.array();
  }
}
