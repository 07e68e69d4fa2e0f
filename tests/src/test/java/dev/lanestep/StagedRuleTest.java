package dev.lanestep;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.within;

import dev.lanestep.internal.rule.Formula;
import dev.lanestep.internal.rule.Options;
import dev.lanestep.internal.rule.Stage;
import dev.lanestep.internal.rule.State;
import dev.lanestep.kernel.derived.AddScaledStep;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.SplittableRandom;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The engine's stages and kinds of state, on a rule of this test's own that uses them all. */
class StagedRuleTest {
  private static final int ROWS = 700;
  private static final int WIDTH = 401;
  private static final double CLAMP = 0.5;

  /**
   * Loop, fold, work on rows. With {@code m = m / 2 + g}, each row's state adds up the first column
   * of {@code m}, and {@code p = start - rate rowState m / norm(m)}.
   */
  private static final class Toy extends Rule {
    Toy() {
      super(new Options("Toy"));
    }

    @Override
    Formula declare() {
      return new Formula(
              options,
              (now, site) -> {
                double[] norm = new double[1];
                double[] p = (double[]) site.weights().base;
                double[] m = (double[]) site.state()[0].base;
                double[] start = (double[]) site.state()[1].base;
                double[] rows = (double[]) site.state()[2].base;
                int width = p.length / rows.length;
                return List.of(
                    new Stage.Elements(
                        new AddScaledStep(true, 0.5, now.gain()), site.state()[0], site.gradient()),
                    new Stage.Norm(site.state()[0], norm, 0),
                    new Stage.Tasks(
                        rows.length,
                        2L * p.length,
                        row -> {
                          rows[row] += m[row * width];
                          for (int i = row * width; i < (row + 1) * width; i++) {
                            p[i] = start[i] - now.rate * rows[row] * m[i] / norm[0];
                          }
                        }));
              })
          .keeps(State.linear("m"))
          .keeps(State.copyOfWeights("start"))
          .keeps(State.linear("rows").per(State.Extent.ROW))
          .keeps(State.linear("columns").per(State.Extent.COLUMN))
          .keeps(State.linear("whole").per(State.Extent.TENSOR));
    }
  }

  private static final class Run {
    final double[] weights = new SplittableRandom(1).doubles(ROWS * WIDTH).toArray();
    final double[] gradient = new double[weights.length];
    final Parameter matrix = Parameter.of("matrix", weights, gradient).withShape(ROWS, WIDTH);
    final float[] bias = {1};
    final Optimizer optimizer;

    Run(int threads) {
      optimizer =
          Optimizer.builder(new Toy())
              .learningRate(2)
              .clipValue(CLAMP)
              .zeroGradients(true)
              .threads(threads)
              .add(matrix)
              .add(
                  ParameterGroup.of(Parameter.of("bias", bias, new float[] {0.25f}))
                      .withRule(Sgd.defaults()))
              .build();
    }

    double[] step(int seed) {
      double[] values = new SplittableRandom(seed).doubles(gradient.length, -1, 1).toArray();
      System.arraycopy(values, 0, gradient, 0, values.length);
      optimizer.step();
      return values;
    }
  }

  @Test
  void stagesRunInOrderBesideOtherRulesWithTheSameBitsOnAnyThreads() {
    Run alone = new Run(1);
    Run shared = new Run(2);
    double[] start = alone.weights.clone();
    double[] m = new double[start.length];
    double[] rows = new double[ROWS];
    for (int step = 0; step < 3; step++) {
      double[] g = alone.step(step);
      shared.step(step);
      Arrays.setAll(m, i -> m[i] / 2 + Math.max(-CLAMP, Math.min(CLAMP, g[i])));
      Arrays.setAll(rows, row -> rows[row] + m[row * WIDTH]);
    }
    double norm = Math.sqrt(Arrays.stream(m).map(x -> x * x).sum());
    Arrays.setAll(start, i -> start[i] - 2 * rows[i / WIDTH] * m[i] / norm);
    assertThat(alone.weights).containsExactly(start, within(1e-12));
    assertThat(Arrays.equals(shared.weights, alone.weights)).isTrue();
    assertThat(Arrays.stream(alone.gradient).allMatch(g -> g == 0)).isTrue();
    assertThat(alone.bias).containsExactly(0.5f);
  }

  @Test
  void stateOfEveryExtentIsSavedAndResumed(@TempDir Path directory) throws IOException {
    Run whole = new Run(1);
    whole.step(0);
    assertThat(whole.optimizer.state(whole.matrix, "rows")).hasSize(ROWS);
    assertThat(whole.optimizer.state(whole.matrix, "columns")).hasSize(WIDTH);
    assertThat(whole.optimizer.state(whole.matrix, "whole")).hasSize(1);
    whole.optimizer.save(directory.resolve("run"));
    Run resumed = new Run(1);
    resumed.optimizer.load(directory.resolve("run"));
    whole.step(1);
    resumed.step(1);
    assertThat(Arrays.equals(resumed.weights, whole.weights)).isTrue();
  }

  @Test
  void whatHasNoWholeMatrixIsRefused() {
    Parameter table = Parameter.ofRows("table", new double[6], RowGradient.ofDoubles(2, 3));
    assertThatIllegalArgumentException()
        .isThrownBy(() -> Optimizer.builder(new Toy()).learningRate(1).add(table).build())
        .withMessageContaining("Toy needs all of the gradient of parameter \"table\"");
    assertThatIllegalArgumentException()
        .isThrownBy(() -> Updater.of(new Toy()))
        .withMessageContaining("only an Optimizer");
  }
}
