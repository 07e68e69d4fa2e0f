package dev.lanestep.spark;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Arrays;
import java.util.SplittableRandom;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class WireTest {
  @ParameterizedTest
  @CsvSource({
    "0, 1, 0",
    "1, 1, 8",
    "4099, 1, 32792",
    "4099, 3, 11968",
    "4099, 5, 7592",
    "4099, 100, 656"
  })
  void carriesDenseAndSparseVectorsExactly(int length, int stride, int bodyBytes) {
    SplittableRandom random = new SplittableRandom(1);
    double[] vector = new double[length];
    for (int i = length - 1; i >= 0; i -= stride) {
      vector[i] = i == 8 ? -0.0 : random.nextDouble(-1, 1);
    }
    byte[] bytes = Wire.encode(vector, 0);
    assertThat(bytes).hasSize(Integer.BYTES + bodyBytes);
    double[] decoded = new double[length];
    Arrays.fill(decoded, Double.NaN);
    Wire.decode(Wire.wrap(bytes), decoded);
    assertThat(Arrays.equals(decoded, vector)).isTrue();

    double[] sum = new double[length];
    Arrays.fill(sum, 1);
    Wire.addScaled(sum, Wire.wrap(bytes), 0.3);
    assertThat(sum).isEqualTo(Arrays.stream(vector).map(v -> 1 + 0.3 * v).toArray());
  }
}
