package dev.lanestep.contract;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import dev.lanestep.Optimizer;
import dev.lanestep.Parameter;
import dev.lanestep.RowGradient;
import dev.lanestep.Sgd;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** Each thread fills a gradient of its own, and one merges them. */
final class MergedRowsTest {
  private final RowGradient<float[]> merged = RowGradient.ofFloats(5, 1);

  @Test
  void partsAreSummedInTheOrderOfTheMerge() {
    float[] shared = {1e8f, 1, -1e8f, 1}; // The first 1 is lost in this order, and in few others.
    List<RowGradient<float[]>> parts =
        IntStream.range(0, shared.length)
            .parallel()
            .mapToObj(
                i -> {
                  RowGradient<float[]> part = RowGradient.ofFloats(5, 1);
                  part.add(new int[] {i, 4}, new float[] {(float) i, shared[i]});
                  return part;
                })
            .toList();
    parts.forEach(merged::addAll);

    float[] table = new float[5];
    Optimizer.builder(Sgd.defaults())
        .learningRate(1)
        .add(Parameter.ofRows("table", table, merged))
        .build()
        .step();
    assertThat(table).containsExactly(0, -1, -2, -3, -1);
    assertThat(parts).allMatch(part -> part.touchedRows() == 2);
  }

  @Test
  void anotherTableAndTheGradientItselfAreRefused() {
    assertThatIllegalArgumentException()
        .isThrownBy(() -> merged.addAll(RowGradient.ofFloats(1, 5)))
        .withMessageContainingAll("1 rows of 5 floats", "5 rows of 1 floats");
    assertThatIllegalArgumentException().isThrownBy(() -> merged.addAll(merged));
    merged.add(0, new float[1], 0);
    assertThat(merged.touchedRows()).isOne();
  }
}
