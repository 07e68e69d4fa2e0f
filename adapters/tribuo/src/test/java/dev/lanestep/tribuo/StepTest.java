package dev.lanestep.tribuo;

import static dev.lanestep.tribuo.Tensors.copy;
import static dev.lanestep.tribuo.Tensors.flatten;
import static dev.lanestep.tribuo.Tensors.parameters;
import static dev.lanestep.tribuo.Tensors.relativeError;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.withinPercentage;

import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.tribuo.math.StochasticGradientOptimiser;
import org.tribuo.math.la.DenseMatrix;
import org.tribuo.math.la.DenseSparseMatrix;
import org.tribuo.math.la.DenseVector;
import org.tribuo.math.la.Matrix;
import org.tribuo.math.la.SGDVector;
import org.tribuo.math.la.SparseVector;
import org.tribuo.math.la.Tensor;
import org.tribuo.math.optimisers.AdaGrad;
import org.tribuo.math.optimisers.Adam;
import org.tribuo.math.optimisers.RMSProp;
import org.tribuo.math.optimisers.util.ShrinkingMatrix;

/** Calls {@code step} directly, with what no trainer on good data would pass. */
class StepTest {
  /** Vectors and matrices, small and large, with short rows and long ones. */
  private static final int[][] SHAPES = {{5}, {3, 7}, {2, 1031}, {1027}, {40, 13}};

  private static final double[] WEIGHTS = {1, 0.25, 0, 3};

  private final Random random = new Random(3);

  static Stream<Twins> all() {
    return Stream.concat(Twins.rules().stream(), Twins.variants().stream());
  }

  @ParameterizedTest
  @MethodSource("all")
  void matchesTribuoOnAnyMixOfTensors(Twins twins) {
    StochasticGradientOptimiser ours = started(twins.ours(), SHAPES);
    StochasticGradientOptimiser reference = started(twins.reference(), SHAPES);
    for (int step = 0; step < 70; step++) {
      Tensor[] gradients = gradients(step < 15 || step > 60 ? 0.5 : 0);
      double weight = WEIGHTS[step % WEIGHTS.length];
      Tensor[] expected = reference.step(copy(gradients), weight);

      assertThat(ours.step(gradients, weight)).isSameAs(gradients);
      assertThat(relativeError(flatten(gradients), flatten(expected)))
          .as("the error at step %d", step)
          .isLessThan(1e-12);
    }
  }

  @ParameterizedTest
  @MethodSource("dev.lanestep.tribuo.Twins#rules")
  void aRefusedStepChangesNothing(Twins twins) {
    StochasticGradientOptimiser ours = started(twins.ours(), SHAPES);
    StochasticGradientOptimiser undisturbed = started(ours.copy(), SHAPES);
    for (int step = 0; step < 24; step++) {
      Tensor[] bad = gradients(0.5);
      boolean misshapen = step % 4 == 0;
      int spoiled = step % SHAPES.length;
      bad[spoiled].scalarAddInPlace(step % 3 == 0 ? Double.NaN : Double.NEGATIVE_INFINITY);
      bad[spoiled] = misshapen ? Tensors.zeros(1) : bad[spoiled];
      double[] before = flatten(bad);
      if (Arrays.stream(before).allMatch(Double::isFinite) && !misshapen) {
        continue; // It was sparse, and had no entry to spoil.
      }
      assertThatThrownBy(() -> ours.step(bad, 1))
          .isInstanceOf(misshapen ? IllegalArgumentException.class : ArithmeticException.class)
          .hasMessageStartingWith("tensor " + spoiled + ": ");
      assertThat(Arrays.equals(flatten(bad), before)).isTrue();

      Tensor[] good = gradients(0.3);
      assertThat(flatten(ours.step(copy(good), 1))).isEqualTo(flatten(undisturbed.step(good, 1)));
    }
  }

  @Test
  void namesTheBadElement() {
    assertRefused(
        g -> ((SGDVector) g[0]).set(4, Double.NaN), "tensor 0: the gradient at index 4 is NaN");
    assertRefused(
        g -> ((Matrix) g[2]).set(1, 1030, Double.POSITIVE_INFINITY),
        "tensor 2: the gradient at row 1, column 1030 is Infinity");
    assertRefused(
        g -> g[1] = lastRow(6, -1e200),
        "tensor 1: the gradient at row 2, column 6 is -1.0E200, so large that state could overflow");
  }

  @Test
  void refusesTensorsThatDoNotFit() {
    assertRefused(
        g -> g[1] = new DenseMatrix(7, 3),
        "tensor 1: the gradient has the shape [7, 3], but the weights have [3, 7]");
    assertRefused(g -> g[1] = lastRow(7, 1), "tensor 1: the index 7 is outside a row of 7");
    assertRefused(g -> g[1] = lastRow(-1, 1), "tensor 1: the index -1 is outside a row of 7");
    assertRefused(
        g -> g[1] = new ShrinkingMatrix((DenseMatrix) g[1], 0.1, false),
        "tensor 1: the gradient is a " + ShrinkingMatrix.class.getName());
  }

  @Test
  void refusesAnIndexThatComesTwice() {
    assertRefused(
        g -> g[0] = new SparseVector(5, new int[] {2, 2}, 1), "tensor 0: the index 2 follows 2");
  }

  @Test
  void refusesARowOrTensorThatComesTwiceAndLeavesItAlone() {
    SparseVector row = new SparseVector(7, new int[] {2}, 3);
    assertRefused(
        g -> g[1] = new DenseSparseMatrix(List.of(row, row.copy(), row)),
        "tensor 1: row 2 of the gradient is also an earlier row");
    assertThat(row.get(2)).isEqualTo(3);

    int[] shape = {2, 3};
    Tensor twice = Tensors.dense(random, shape);
    double[] before = flatten(twice);
    assertThatThrownBy(
            () -> started(new LanestepAdam(), shape, shape).step(new Tensor[] {twice, twice}, 1))
        .hasMessageStartingWith("tensor 1: row 0 of the gradient is also an earlier row or tensor");
    assertThat(flatten(twice)).isEqualTo(before);
  }

  @ParameterizedTest
  @ValueSource(ints = {3, 600})
  void refusesAVectorThatIsAlsoARowOfAMatrix(int columns) {
    StochasticGradientOptimiser ours =
        started(new LanestepAdam(), new int[] {2, columns}, new int[] {columns});
    DenseMatrix matrix = (DenseMatrix) Tensors.dense(random, 2, columns);
    ours.step(new Tensor[] {matrix, matrix.getRow(1).copy()}, 1);

    assertThatThrownBy(() -> ours.step(new Tensor[] {matrix, matrix.getRow(1)}, 1))
        .hasMessageStartingWith("tensor 1: row 0 of the gradient is also an earlier row");
  }

  @Test
  void refusesABadCountOrWeight() {
    StochasticGradientOptimiser ours = started(new LanestepAdam(), SHAPES);
    assertThatThrownBy(() -> ours.step(new Tensor[0], 1))
        .hasMessage("there are 0 gradients for 5 tensors");
    for (double weight : new double[] {Double.NaN, -1, 2e9, Double.POSITIVE_INFINITY}) {
      assertThatThrownBy(() -> ours.step(gradients(1), weight))
          .hasMessage("an example's weight must be from 0 to 1e9, but is " + weight);
    }
  }

  @Test
  void aHugeGradientSurvivesALongDecay() {
    StochasticGradientOptimiser ours = started(new LanestepRMSProp(1, 0.01), new int[] {3, 7});
    for (int step = 0; step < 40; step++) {
      ours.step(new Tensor[] {lastRow(0, 1)}, 1);
    }
    ours.step(new Tensor[] {lastRow(6, 1e150)}, 1);

    assertThat(lastUpdate(ours, lastRow(6, 1e150)))
        .isCloseTo(1 / Math.sqrt(0.99 * 1.01), withinPercentage(1e-10));
  }

  @Test
  void aCopyAndAResetOptimiserStartAfresh() {
    LanestepOptimiser ours = started(new LanestepAdam(), SHAPES);
    Tensor[] gradients = gradients(0.5);
    double[] first = flatten(ours.step(copy(gradients), 1));
    ours.step(gradients(1), 1);

    LanestepOptimiser copy = ours.copy();
    assertThatIllegalStateException().isThrownBy(() -> copy.step(gradients, 1));
    assertThat(flatten(started(copy, SHAPES).step(copy(gradients), 1))).isEqualTo(first);
    assertThat(flatten(ours.step(copy(gradients), 1))).isNotEqualTo(first);

    ours.reset();
    assertThatIllegalStateException().isThrownBy(() -> ours.step(gradients, 1));
    assertThat(flatten(started(ours, SHAPES).step(gradients, 1))).isEqualTo(first);
  }

  @Test
  void threadsDoNotChangeTheResult() {
    int[] shape = {3, 200_003};
    Tensor[] gradients = {Tensors.dense(random, shape)};
    LanestepOptimiser ours = new LanestepAdaGrad(0.1);

    assertThat(flatten(started(ours.withThreads(2), shape).step(copy(gradients), 1)))
        .isEqualTo(flatten(started(ours.withThreads(1), shape).step(gradients, 1)));
  }

  // The rest pin each difference that docs/tribuo.md lists, on both sides.

  @Test
  void adamDividesByTheRootWhereTribuoMultiplies() {
    assertThat(firstUpdate(new LanestepAdam(), 2, 1)).isCloseTo(1e-3, withinPercentage(0.01));
    assertThat(firstUpdate(new LanestepAdam(), 200, 1)).isCloseTo(1e-3, withinPercentage(0.01));
    assertThat(firstUpdate(new Adam(), 2, 1)).isCloseTo(4e-6, withinPercentage(0.01));
    assertThat(firstUpdate(new Adam(), 200, 1)).isCloseTo(4e-2, withinPercentage(0.01));
  }

  @Test
  void adamHeedsTheWeightWhereTribuoDoesNot() {
    assertThat(firstUpdate(new LanestepAdam(), 2, 0)).isZero();
    assertThat(firstUpdate(new Adam(), 2, 0)).isEqualTo(firstUpdate(new Adam(), 2, 1));
  }

  @Test
  void aCopyOfAdaGradKeepsTheInitialValueWhereTribuoDropsIt() {
    assertThat(firstUpdate(new LanestepAdaGrad(1, 1e-9, 16).copy(), 3, 1))
        .isCloseTo(0.6, withinPercentage(1e-6));
    assertThat(firstUpdate(new AdaGrad(1, 1e-9, 16).copy(), 3, 1))
        .isCloseTo(1, withinPercentage(1e-6));
  }

  @Test
  void sparseRmsPropKeepsItsStepSizeWhereTribuosFades() {
    assertThat(steadyUpdate(new LanestepRMSProp(1, 0.9))).isCloseTo(1, withinPercentage(0.01));
    assertThat(steadyUpdate(new RMSProp(1, 0.9)))
        .isCloseTo(Math.pow(0.9, 131 / 2.0), withinPercentage(0.01));
  }

  private static double firstUpdate(
      StochasticGradientOptimiser optimiser, double gradient, double weight) {
    Tensor[] gradients = {new DenseVector(1, gradient)};
    return flatten(started(optimiser, new int[] {1}).step(gradients, weight))[0];
  }

  /** The update at the 131st step on one sparse gradient. */
  private static double steadyUpdate(StochasticGradientOptimiser optimiser) {
    started(optimiser, new int[] {3, 7});
    for (int step = 0; step < 130; step++) {
      optimiser.step(new Tensor[] {lastRow(6, 1)}, 1);
    }
    return lastUpdate(optimiser, lastRow(6, 1));
  }

  private static double lastUpdate(StochasticGradientOptimiser optimiser, Tensor gradient) {
    return ((Matrix) optimiser.step(new Tensor[] {gradient}, 1)[0]).get(2, 6);
  }

  /** A sparse matrix of 3 by 7 with one entry. */
  private static Tensor lastRow(int column, double value) {
    SparseVector empty = new SparseVector(7, new int[0], 0);
    return new DenseSparseMatrix(
        List.of(empty, empty, new SparseVector(7, new int[] {column}, value)));
  }

  private void assertRefused(Consumer<Tensor[]> spoil, String message) {
    Tensor[] gradients = gradients(1);
    spoil.accept(gradients);
    assertThatThrownBy(() -> started(new LanestepAdaGrad(1), SHAPES).step(gradients, 1))
        .hasMessageStartingWith(message);
  }

  private Tensor[] gradients(double shareOfDense) {
    return Arrays.stream(SHAPES)
        .map(
            shape ->
                random.nextDouble() < shareOfDense
                    ? Tensors.dense(random, shape)
                    : Tensors.sparse(random, random.nextInt(5), shape))
        .toArray(Tensor[]::new);
  }

  private static <T extends StochasticGradientOptimiser> T started(T optimiser, int[]... shapes) {
    optimiser.initialise(parameters(shapes));
    return optimiser;
  }
}
