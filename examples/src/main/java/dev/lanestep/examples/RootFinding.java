package dev.lanestep.examples;

import dev.lanestep.minimize.RobbinsMonro;
import java.awt.Color;
import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;
import java.util.function.DoubleUnaryOperator;
import java.util.stream.DoubleStream;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;

/**
 * Finds the upper quartile of a stream of exponential waiting times without storing any: it is the
 * {@code x} at which "the next one is at most {@code x}" has a mean of 0.75.
 */
@Command(name = "root-finding", description = "Finds a quantile of a stream by Robbins-Monro.")
final class RootFinding implements Runnable {
  private static final double SHARE = 0.75;
  private static final double QUARTILE = -Math.log(1 - SHARE);

  /** The slope of the distribution function at the quartile. */
  private static final double DENSITY = 1 - SHARE;

  private static final double BEST_C = 1 / DENSITY;
  private static final double START = 0;
  private static final int STREAMS = 400;
  private static final int STEPS = 4096;

  @Mixin private Pictures pictures = new Pictures();

  private static double estimate(long seed, double c, long steps) {
    SplittableRandom stream = new SplittableRandom(seed);
    DoubleUnaryOperator nextIsAtMost = x -> -StrictMath.log(1 - stream.nextDouble()) <= x ? 1 : 0;
    return RobbinsMonro.solve(nextIsAtMost, SHARE, START, c, steps).point()[0];
  }

  /** The root-mean-square error over many streams. */
  private static double error(double c, long steps) {
    double sum = 0;
    for (int seed = 0; seed < STREAMS; seed++) {
      sum += Math.pow(estimate(seed, c, steps) - QUARTILE, 2);
    }
    return Math.sqrt(sum / STREAMS);
  }

  /**
   * The same error in the limit of many steps; not finite unless {@code c} is past half the best.
   */
  private static double theory(double c, double steps) {
    return c * Math.sqrt(SHARE * (1 - SHARE) / (2 * c * DENSITY - 1) / steps);
  }

  @Override
  public void run() {
    System.out.printf(
        "upper quartile: %.4f after a million observations, %.4f in truth%n%n",
        estimate(1, BEST_C, 1_000_000), QUARTILE);
    Chart bySteps =
        new Chart(
            "The error falls as 1/sqrt(k)",
            Chart.logAxis("observations k, with c = 4", 10, 25_000, 1),
            Chart.logAxis("root-mean-square error", 0.008, 1.2, 1));
    compare(
        bySteps,
        "k",
        k -> error(BEST_C, (long) k),
        k -> theory(BEST_C, k),
        16,
        64,
        256,
        1024,
        4096,
        16_384);
    Chart byC =
        new Chart(
            "It is least near c = 1/g'(x*) = 4",
            Chart.logAxis("c, with k = 4,096", 0.8, 40, Math.log10(2)),
            Chart.linearAxis("root-mean-square error", 0, 0.1, 0.02));
    compare(byC, "c", c -> error(c, STEPS), c -> theory(c, STEPS), 1, 2, 3, 4, 6, 8, 16, 32);
    pictures.save("root-finding", List.of(bySteps, byC), 2, 600, 430);
  }

  /** Prints and draws the measured error at some values of a variable, beside the theory. */
  private static void compare(
      Chart chart,
      String variable,
      DoubleUnaryOperator error,
      DoubleUnaryOperator theory,
      double... values) {
    System.out.printf("%6s %7s %7s%n", variable, "error", "theory");
    List<double[]> measured = new ArrayList<>();
    for (double value : values) {
      double found = error.applyAsDouble(value);
      double expected = theory.applyAsDouble(value);
      measured.add(new double[] {value, found});
      System.out.printf(
          "%6.0f %7.4f %7s%n",
          value, found, Double.isFinite(expected) ? "%.4f".formatted(expected) : "-");
    }
    System.out.println();
    List<double[]> curve =
        DoubleStream.iterate(values[0], v -> v <= values[values.length - 1], v -> v * 1.01)
            .mapToObj(v -> new double[] {v, theory.applyAsDouble(v)})
            .filter(point -> Double.isFinite(point[1]))
            .toList();
    chart.line("theory, for large k", Color.GRAY, 1.6f, curve);
    chart.dots("measured over " + STREAMS + " streams", Chart.COLOURS.get(0), measured);
  }
}
