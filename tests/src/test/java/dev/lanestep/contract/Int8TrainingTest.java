package dev.lanestep.contract;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.withinPercentage;

import dev.lanestep.Adam;
import dev.lanestep.Optimizer;
import dev.lanestep.Parameter;
import dev.lanestep.Rule;
import dev.lanestep.StatePrecision;
import java.util.Arrays;
import java.util.SplittableRandom;
import java.util.function.IntToDoubleFunction;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Adam with 8-bit state beside full state, on gradients that are hard for a shared scale. */
class Int8TrainingTest {
  /** The elements before the first block, and a sheet of 16 blocks. */
  private static final int HEAD = 12;

  private static final int SHEET = 512;

  private final SplittableRandom random = new SplittableRandom(16);

  /** Whether an element is in the first row of a sheet, which has one of each block. */
  private static boolean leadsABlock(int i) {
    return i < HEAD || (i - HEAD) % SHEET < 16;
  }

  @ParameterizedTest
  @ValueSource(doubles = {1, 30, 1e4, 1e9})
  void aSlowDecayDoesNotStallBesideAnOutlier(double outlier) {
    Pair pair = new Pair(Adam.defaults(), HEAD + 16 * SHEET);
    pair.step(i -> leadsABlock(i) ? outlier : 1);
    for (int step = 0; step < 1000; step++) {
      pair.step(i -> leadsABlock(i) ? outlier / 100 : 0);
    }
    assertThat(meanOfNeighbours(pair.squares(1)))
        .isCloseTo(0.001 * Math.pow(0.999, 1000), withinPercentage(2));
  }

  /** Up to 1e9 the neighbours move as they should. Past that they slow down, and never speed up. */
  @ParameterizedTest
  @ValueSource(doubles = {1e2, 1e4, 1e8, 1e10, 1e12, 1e17})
  void anOutlierDoesNotMakeItsNeighboursStepsExplode(double outlier) {
    Pair pair = new Pair(Adam.defaults(), HEAD + 4 * SHEET);
    for (int step = 0; step < 400; step++) {
      double spike = step == 50 || step > 300 ? outlier : 1;
      pair.step(i -> (leadsABlock(i) ? spike : 1) * (1 + random.nextGaussian()));
      assertThat(Arrays.stream(pair.squares(1)).min().orElseThrow()).isPositive();
    }
    assertThat(pair.longest[1]).isLessThan(3 * pair.longest[0]);
    double speed = meanOfNeighbours(pair.moved[1]) / meanOfNeighbours(pair.moved[0]);
    assertThat(speed).isBetween(outlier < 1e9 ? 0.97 : 0, 1.03);
  }

  @Test
  void heavyTailsGiveTheSameSteps() {
    Pair pair = new Pair(Adam.defaults(), HEAD + 4 * SHEET);
    for (int step = 0; step < 2000; step++) {
      // Cauchy, on scales that span four powers of ten.
      pair.step(i -> Math.pow(10, i % 5) * Math.tan(Math.PI * random.nextDouble()));
    }
    pair.assertAlike(0.02, 0.25);
  }

  @Test
  void rareGradientsGiveTheSameSteps() {
    Pair pair = new Pair(Adam.defaults(), HEAD + 4 * SHEET);
    for (int step = 0; step < 3000; step++) {
      pair.step(i -> random.nextInt(1 << (i % 11)) == 0 ? random.nextGaussian() : 0);
    }
    pair.assertAlike(0.02, 0.25);
  }

  /** One run has gradients throughout, and in the other a single one decays by 2^-19 a step. */
  @Tag("slow")
  @Test
  void aMillionStepsNeitherDriftNorStall() {
    Pair pair = new Pair(Adam.defaults().withBetas(0.9, 0.999), HEAD + 64);
    Pair slow = new Pair(Adam.defaults().withBetas(0.9, 1 - 0x1p-19), HEAD + 256);
    slow.step(i -> 1 + i % 7);
    slow.step(i -> 0);
    for (int step = 0; step < 1_000_000; step++) {
      pair.step(i -> (1 + i % 7) * (random.nextDouble() - 0.4));
      slow.optimizers[0].step();
      slow.optimizers[1].step();
    }
    pair.assertAlike(0.01, 0.1);
    double[] full = slow.squares(0);
    double[] compact = slow.squares(1);
    assertThat(full[0]).isCloseTo(0x1p-19 * Math.exp(-1e6 * 0x1p-19), withinPercentage(2));
    assertThat(
            IntStream.range(0, full.length)
                .mapToDouble(i -> compact[i] / full[i])
                .average()
                .orElseThrow())
        .isCloseTo(1, withinPercentage(10));
  }

  private static double meanOfNeighbours(double[] values) {
    return IntStream.range(0, values.length)
        .filter(i -> !leadsABlock(i))
        .mapToDouble(i -> values[i])
        .average()
        .orElseThrow();
  }

  /** Full state and then 8-bit state, on the same gradients, with sums over all their updates. */
  private static final class Pair {
    final Optimizer[] optimizers = new Optimizer[2];
    final double[][] moved;
    final double[] longest = new double[2];

    private final Parameter[] parameters = new Parameter[2];
    private final float[][] weights;
    private final float[] gradient;
    private double squares;
    private double errorAlong;
    private double errorSquares;

    Pair(Rule rule, int length) {
      weights = new float[2][length];
      moved = new double[2][length];
      gradient = new float[length];
      for (int k = 0; k < 2; k++) {
        parameters[k] = Parameter.of("w", weights[k], gradient);
        optimizers[k] =
            Optimizer.builder(rule)
                .learningRate(1)
                .statePrecision(k == 0 ? StatePrecision.FULL : StatePrecision.INT8)
                .add(parameters[k])
                .build();
      }
    }

    void step(IntToDoubleFunction gradients) {
      for (int i = 0; i < gradient.length; i++) {
        gradient[i] = (float) gradients.applyAsDouble(i);
      }
      for (int k = 0; k < 2; k++) {
        Arrays.fill(weights[k], 0);
        optimizers[k].step();
        for (int i = 0; i < gradient.length; i++) {
          moved[k][i] += weights[k][i];
          longest[k] = Math.abs(weights[k][i]) > longest[k] ? Math.abs(weights[k][i]) : longest[k];
        }
      }
      for (int i = 0; i < gradient.length; i++) {
        double full = weights[0][i];
        double error = weights[1][i] - full;
        squares += full * full;
        errorAlong += error * full;
        errorSquares += error * error;
      }
    }

    double[] squares(int k) {
      return optimizers[k].state(parameters[k], "exp_avg_sq");
    }

    /** The bias is the error along full state's updates, as a wrong learning rate would give. */
    void assertAlike(double bias, double deviation) {
      assertThat(Math.abs(errorAlong / squares)).as("bias").isLessThan(bias);
      assertThat(Math.sqrt(errorSquares / squares)).as("deviation").isLessThan(deviation);
      assertThat(longest[1]).as("longest step").isLessThan(3 * longest[0]);
    }
  }
}
