package dev.lanestep.kernel;

import static dev.lanestep.kernel.Samples.toDoubles;
import static dev.lanestep.kernel.Twins.MAX_LENGTH;
import static dev.lanestep.kernel.Twins.ROOM;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.withinPercentage;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;

import java.util.Arrays;
import java.util.function.DoubleBinaryOperator;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** The rule-free loops of both back ends against their definitions, bit for bit. */
class ArrayOpsTest {
  private static final String TYPES = "dev.lanestep.kernel.Samples#types";

  /** Two blocks of four rows of partial sums, three single rows, and a tail. */
  private static final int LONGEST_SUM = 11 * ArrayOps.PARTIALS + 5;

  private interface Loop<A> {
    void run(A target, int targetAt, A source, int sourceAt, int length);
  }

  @ParameterizedTest
  @MethodSource(TYPES)
  <A> void scalarLoopsFollowTheirDefinitions(ElementType<A> type) {
    checkElementwise(type, scalar(type));
  }

  @ParameterizedTest
  @MethodSource(TYPES)
  <A> void vectorLoopsFollowTheirDefinitions(ElementType<A> type) {
    checkElementwise(type, vector(type));
    checkSums(type, vector(type));
  }

  @Tag("slow")
  @ParameterizedTest
  @MethodSource(TYPES)
  <A> void vectorLoopsGiveTheSameBitsOnceCompiled(ElementType<A> type) {
    ArrayOps<A> ops = vector(type);
    A source = type.allocate(LONGEST_SUM + 1);
    A target = type.allocate(LONGEST_SUM);
    A partials = type.allocate(ArrayOps.PARTIALS);
    Twins.compile(
        () -> {
          for (int length = 0; length <= LONGEST_SUM; length++) {
            ops.scale(target, 0, source, length % 2, 0.5, length);
            ops.addScaled(target, 0, source, length % 2, 0.5, length);
            ops.clamp(target, 0, source, length % 2, 0.5, length);
            ops.fill(target, 0, length, 0);
            ops.flush(target, 0, length, length % 2);
            ops.sumSquares(source, 0, length, partials);
          }
        });
    checkElementwise(type, ops);
    checkSums(type, ops);
  }

  @ParameterizedTest
  @MethodSource(TYPES)
  <A> void sumOfSquaresCountsEachElementOnce(ElementType<A> type) {
    A values = new Samples<>(type, 1).ordinary(LONGEST_SUM + 5);
    A partials = type.allocate(ArrayOps.PARTIALS);
    for (int length = 0; length <= LONGEST_SUM; length++) {
      double exact = Arrays.stream(toDoubles(values), 3, 3 + length).map(x -> x * x).sum();
      assertThat(scalar(type).sumSquares(values, 3, length, partials))
          .isCloseTo(exact, withinPercentage(type == ElementType.FLOAT ? 1e-4 : 1e-12));
    }
  }

  @ParameterizedTest
  @MethodSource(TYPES)
  <A> void searchesSeeTheirRunAndNothingElse(ElementType<A> type) {
    ArrayOps<A> ops = Kernels.ops(type).get();
    int at = 3;
    int length = 2500;
    for (int index : new int[] {2, 3, 4, 1026, 1027, 2051, 2502, 2503}) {
      boolean inside = index >= at && index < at + length;
      for (double value : new double[] {-2, Double.NaN, Double.POSITIVE_INFINITY}) {
        double[] values = new double[at + length + 1];
        values[index] = value;
        A array = new Samples<>(type, 1).of(values);
        assertThat(ops.isZero(array, at, length)).isEqualTo(!inside);
        assertThat(ops.indexPast(array, at, length, 1.9)).isEqualTo(inside ? index : -1);
        assertThat(ops.indexPast(array, at, length, 2))
            .isEqualTo(inside && value != -2 ? index : -1);
      }
    }
  }

  private static <A> void checkElementwise(ElementType<A> type, ArrayOps<A> ops) {
    Samples<A> samples = new Samples<>(type, 1);
    double factor = samples.round(0.3);
    double threshold = type.minNormal();
    check(
        samples,
        (target, at, source, from, n) -> ops.scale(target, at, source, from, 0.3, n),
        (target, source) -> source * factor);
    check(
        samples,
        (target, at, source, from, n) -> ops.scale(target, at, target, at, 0.3, n),
        (target, source) -> target * factor);
    check(
        samples,
        (target, at, source, from, n) -> ops.addScaled(target, at, source, from, 0.3, n),
        (target, source) -> target + samples.round(source * factor));
    check(
        samples,
        (target, at, source, from, n) -> ops.flush(target, at, n, threshold),
        (target, source) -> Math.abs(target) < threshold ? 0 : target);
    check(
        samples,
        (target, at, source, from, n) -> ops.fill(target, at, n, 0.3),
        (target, source) -> factor);
    check(
        samples,
        (target, at, source, from, n) -> ops.clamp(target, at, source, from, 0.3, n),
        (target, source) -> Math.abs(source) > factor ? Math.copySign(factor, source) : source);
  }

  /** One operation on floats, done in double and then rounded, is that operation in float. */
  private static <A> void check(Samples<A> samples, Loop<A> loop, DoubleBinaryOperator definition) {
    for (int[] at : new int[][] {{0, 0}, {5, 5}, {1, 12}, {7, 0}}) {
      for (int length = 0; length <= MAX_LENGTH; length++) {
        A target = samples.signed(ROOM);
        A source = samples.signed(ROOM);
        double[] expected = toDoubles(target);
        double[] given = toDoubles(source);
        for (int i = 0; i < length; i++) {
          expected[at[0] + i] =
              samples.round(definition.applyAsDouble(expected[at[0] + i], given[at[1] + i]));
        }
        loop.run(target, at[0], source, at[1], length);
        assertArrayEquals(expected, toDoubles(target), "length " + length);
        assertArrayEquals(given, toDoubles(source));
      }
    }
  }

  private static <A> void checkSums(ElementType<A> type, ArrayOps<A> vector) {
    Samples<A> samples = new Samples<>(type, 2);
    ArrayOps<A> scalar = scalar(type);
    A partials = samples.signed(ArrayOps.PARTIALS);
    for (int length = 0; length <= LONGEST_SUM; length++) {
      int at = length % 7;
      A values = samples.ordinary(at + length + ArrayOps.PARTIALS);
      // Ordinary squares, then subnormal ones, then ones whose sum overflows.
      for (double factor : new double[] {1, Math.sqrt(type.minNormal()), type.max() / 8}) {
        scalar.scale(values, at, values, at, factor, length);
        assertThat(vector.sumSquares(values, at, length, partials))
            .as("length %d", length)
            .isEqualTo(scalar.sumSquares(values, at, length, partials));
      }
    }
  }

  @SuppressWarnings("unchecked") // It is loaded by the type's name.
  private static <A> ArrayOps<A> scalar(ElementType<A> type) {
    return (ArrayOps<A>) Twins.scalar(type.className() + "Ops");
  }

  @SuppressWarnings("unchecked") // It is loaded by the type's name.
  private static <A> ArrayOps<A> vector(ElementType<A> type) {
    return (ArrayOps<A>) Twins.vector(type.className() + "Ops");
  }
}
