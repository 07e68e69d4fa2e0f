package dev.lanestep.bench.timing;

import dev.lanestep.Gradients;
import dev.lanestep.minimize.Differentiable;
import dev.lanestep.minimize.Lbfgs;
import dev.lanestep.minimize.LbfgsRun;
import java.util.Arrays;
import java.util.Locale;
import java.util.stream.IntStream;

/**
 * The median time of an L-BFGS step with a full history, less that of the function, which JMH could
 * not leave out. {@code bench/scipy/lbfgs.py} runs this, and times SciPy and PyTorch on the same
 * problem. The floor is a bare read of the history's 20 vectors, twice.
 */
public final class LbfgsBenchmark {
  private static final int PAIRS = 10;
  private static final int STEPS = 60;
  private static final long WARM_UP_NANOS = 2_500_000_000L;

  private final double[] curvatures;
  private final double[] centres;
  private long inFunction;

  private LbfgsBenchmark(int size) {
    curvatures =
        IntStream.range(0, size).mapToDouble(i -> Math.pow(1e4, i % 997 / 997.0)).toArray();
    centres = IntStream.range(0, size).mapToDouble(Math::sin).toArray();
  }

  /** Takes the number of coordinates. */
  public static void main(String[] arguments) {
    int size = Integer.parseInt(arguments[0]);
    LbfgsBenchmark benchmark = new LbfgsBenchmark(size);
    double[] lower = new double[size];
    double[] upper = new double[size];
    Arrays.fill(lower, -0.9);
    Arrays.fill(upper, Double.POSITIVE_INFINITY);
    Lbfgs plain = Lbfgs.defaults().withTolerance(0);
    benchmark.time("plain", plain);
    benchmark.time("with bounds", plain.withBounds(lower, upper));
    benchmark.time("with L1", plain.withL1(1));
    double[][] history = new double[2 * PAIRS][];
    Arrays.setAll(history, unused -> benchmark.centres.clone());
    report("floor", read(history, false), read(history, true));
  }

  private void time(String name, Lbfgs lbfgs) {
    for (long start = System.nanoTime(); System.nanoTime() - start < WARM_UP_NANOS; ) {
      step(lbfgs);
    }
    report(name, step(lbfgs.withThreads(1)), step(lbfgs));
  }

  private double step(Lbfgs lbfgs) {
    Differentiable function = this::quadratic;
    LbfgsRun run = lbfgs.newRun(function, new double[centres.length]);
    long[] nanos = new long[PAIRS + STEPS];
    for (int step = 0; step < nanos.length; step++) {
      inFunction = 0;
      long start = System.nanoTime();
      if (!run.step()) {
        throw new IllegalStateException("the run ended early: " + run.result());
      }
      nanos[step] = System.nanoTime() - start - inFunction;
    }
    return medianMillis(Arrays.copyOfRange(nanos, PAIRS, nanos.length));
  }

  private double quadratic(double[] x, double[] gradient) {
    long start = System.nanoTime();
    double sum = 0;
    for (int i = 0; i < x.length; i++) {
      gradient[i] = curvatures[i] * (x[i] - centres[i]);
      sum += gradient[i] * (x[i] - centres[i]);
    }
    inFunction += System.nanoTime() - start;
    return sum / 2;
  }

  private static double read(double[][] history, boolean parallel) {
    long[] nanos = new long[3 * STEPS];
    for (int step = 0; step < nanos.length; step++) {
      var vectors = parallel ? Arrays.stream(history).parallel() : Arrays.stream(history);
      long start = System.nanoTime();
      vectors.forEach(Gradients::norm);
      nanos[step] = 2 * (System.nanoTime() - start);
    }
    return medianMillis(Arrays.copyOfRange(nanos, 2 * STEPS, nanos.length));
  }

  private static double medianMillis(long[] nanos) {
    Arrays.sort(nanos);
    return nanos[nanos.length / 2] / 1e6;
  }

  private static void report(String name, double alone, double together) {
    System.out.printf(
        Locale.ROOT,
        "Lanestep %-12s %8.3f ms on one thread, %8.3f on all%n",
        name,
        alone,
        together);
  }
}
