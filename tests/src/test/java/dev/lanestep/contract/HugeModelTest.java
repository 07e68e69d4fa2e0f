package dev.lanestep.contract;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.lanestep.Optimizer;
import dev.lanestep.Parameter;
import dev.lanestep.Sgd;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Needs a heap of 17 GB, so it runs only on request; docs/testing.md has the command. */
@Tag("huge")
class HugeModelTest {
  /** Close to the longest array there can be, where sums of an index and a length overflow. */
  private static final int LONGEST = Integer.MAX_VALUE - 8;

  @Test
  void theLastOfMoreThanTwoToThe31ElementsIsUpdated() {
    float[][] weights = {new float[LONGEST], new float[10_000]};
    float[][] gradients = {new float[LONGEST], new float[10_000]};
    Optimizer optimizer =
        Optimizer.builder(Sgd.defaults())
            .learningRate(1)
            .add(Parameter.of("first", weights[0], gradients[0]))
            .add(Parameter.of("last", weights[1], gradients[1]))
            .zeroGradients(true)
            .build();

    gradients[0][LONGEST - 1] = 3;
    gradients[1][9_999] = 4;
    assertThat(optimizer.step().gradientNorm()).isEqualTo(5);
    assertThat(weights[0][LONGEST - 1]).isEqualTo(-3);
    assertThat(weights[1][9_999]).isEqualTo(-4);
    assertThat(gradients[0][LONGEST - 1]).isZero();

    gradients[0][LONGEST - 1] = Float.NaN;
    assertThatThrownBy(optimizer::step).hasMessageContaining("index " + (LONGEST - 1) + " is NaN");
  }
}
