package dev.lanestep.kernel;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.withinPercentage;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;

import dev.lanestep.internal.backend.Loop;
import dev.lanestep.internal.memory.ElementType;
import dev.lanestep.internal.memory.Memory;
import dev.lanestep.internal.memory.Tiles;
import dev.lanestep.kernel.derived.AddScaledStep;
import dev.lanestep.kernel.derived.SumSquaresStep;
import java.util.Arrays;
import java.util.function.DoubleBinaryOperator;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** The loops that belong to no rule, against their definitions. */
class RuleFreeLoopsTest {
  private static final Step SUM = new SumSquaresStep();

  /** Eight rows of 16, four more, three single ones, and a tail. */
  private static final int LONGEST_SUM = 15 * 16 + 5;

  @ParameterizedTest
  @EnumSource
  void scaledSumsFollowTheirDefinition(ElementType type) {
    Samples samples = new Samples(type);
    check(samples, new AddScaledStep(false, 0.5, 0.375), (sum, g) -> g * 0.375);
    check(
        samples,
        new AddScaledStep(true, 0.625, 0.375),
        (sum, g) -> samples.round(sum * 0.625) + samples.round(g * 0.375));
  }

  @ParameterizedTest
  @EnumSource
  void aSumOfSquaresCountsEachElementOnceInTheScalarTwinsOrder(ElementType type) throws Throwable {
    Samples samples = new Samples(type);
    Tiles tiles = new Tiles();
    tiles.reserve(type, 14 * 19, 0);
    Memory columns = tiles.of(type).columns();
    // Ordinary squares, then subnormal ones, then ones whose sum overflows.
    for (double factor : new double[] {1, Math.sqrt(type.minNormal), type.max / 8}) {
      double[] values =
          Arrays.stream(samples.ordinary(14 * 19)).map(x -> samples.round(x * factor)).toArray();
      for (int kind : new int[] {Form.ARRAY, Form.NATIVE, Form.ROWS, Form.OPAQUE}) {
        Memory memory = samples.memory(kind, 0, values);
        Loop loop = Loop.of(SUM, Loop.layout(memory, columns, Memory.NONE));
        for (int length = 0; length <= LONGEST_SUM; length++) {
          int at = length % 7;
          double sum =
              loop.run(SUM, Adjustments.NONE, memory, at, columns, 0, Memory.NONE, length, tiles);
          assertThat(sum)
              .isEqualTo(
                  SUM.scalar(type.form)
                      .run(
                          SUM,
                          Adjustments.NONE,
                          samples.array(values),
                          at,
                          columns.base,
                          0,
                          Memory.NONE,
                          0,
                          length));
          if (factor == 1) {
            double exact = Arrays.stream(values, at, at + length).map(x -> x * x).sum();
            assertThat(sum)
                .isCloseTo(exact, withinPercentage(type == ElementType.FLOAT ? 1e-4 : 1e-12));
          }
        }
      }
    }
  }

  /** One operation on floats, done in double and then rounded, is that operation in float. */
  private static void check(Samples samples, Step step, DoubleBinaryOperator definition) {
    double[] first = samples.signed();
    double[] second = samples.signed();
    Object actual = samples.array(first);
    Loop.of(step, samples.type.form).run(step, actual, 0, samples.array(second), 0, first.length);
    Arrays.setAll(first, i -> samples.round(definition.applyAsDouble(first[i], second[i])));
    assertArrayEquals(first, Samples.read(Memory.ofArray("", actual)), step.toString());
  }
}
