package dev.lanestep.tribuo;

import java.util.Arrays;
import java.util.Random;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.BenchmarkMode;
import org.openjdk.jmh.annotations.Fork;
import org.openjdk.jmh.annotations.Level;
import org.openjdk.jmh.annotations.Measurement;
import org.openjdk.jmh.annotations.Mode;
import org.openjdk.jmh.annotations.OperationsPerInvocation;
import org.openjdk.jmh.annotations.OutputTimeUnit;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.annotations.Warmup;
import org.tribuo.math.StochasticGradientOptimiser;
import org.tribuo.math.la.Matrix;
import org.tribuo.math.la.Tensor;

/**
 * Times {@link StochasticGradientOptimiser#step}. A shape reads tensors x rows x columns, and for
 * sparse gradients ends in the entries of a row.
 */
@BenchmarkMode(Mode.AverageTime)
@OutputTimeUnit(TimeUnit.MICROSECONDS)
@Warmup(iterations = 2, time = 700, timeUnit = TimeUnit.MILLISECONDS)
@Measurement(iterations = 5, time = 200, timeUnit = TimeUnit.MILLISECONDS)
@Fork(1)
public class StepBenchmark {
  /** Steps that are too short to time singly go in runs of this many. */
  private static final int RUN = 64;

  @Benchmark
  public void large(Large steps) {
    steps.take();
  }

  @Benchmark
  @OperationsPerInvocation(RUN)
  @Warmup(iterations = 1, time = 700, timeUnit = TimeUnit.MILLISECONDS)
  public void small(Small steps) {
    steps.take();
  }

  @State(Scope.Thread)
  public static class Large extends Steps {
    @Param({"1x16x1024", "1x64x16384", "1x256x65536", "100x8x1280"})
    public String shape;

    @Setup
    public void start(Contender contender) {
      prepare(contender, shape, 1);
    }
  }

  @State(Scope.Thread)
  public static class Small extends Steps {
    @Param({"1x3x5", "1x10x100", "12x5x20", "1x10x100000/50"})
    public String shape;

    @Setup
    public void start(Contender contender) {
      prepare(contender, shape, RUN);
    }
  }

  /** An optimiser and the gradients for its next steps. */
  @State(Scope.Thread)
  public abstract static class Steps {
    private StochasticGradientOptimiser optimiser;
    private Tensor[][] originals;
    private Tensor[][] gradients;

    void prepare(Contender contender, String description, int count) {
      int[] numbers = Stream.of(description.split("[x/]")).mapToInt(Integer::parseInt).toArray();
      int[][] shapes = new int[numbers[0]][];
      Arrays.fill(shapes, new int[] {numbers[1], numbers[2]});
      Random random = new Random(1);
      originals = new Tensor[count][shapes.length];
      for (Tensor[] step : originals) {
        Arrays.setAll(
            step,
            i ->
                numbers.length == 3
                    ? Tensors.dense(random, shapes[i])
                    : Tensors.sparse(random, numbers[3], shapes[i]));
      }
      gradients = Stream.of(originals).map(Tensors::copy).toArray(Tensor[][]::new);
      optimiser = contender.optimiser();
      optimiser.initialise(Tensors.parameters(shapes));
    }

    /** A step overwrites its gradients. Copying arrays keeps this out of Tribuo's JIT profiles. */
    @Setup(Level.Invocation)
    public void refill() {
      for (int step = 0; step < gradients.length; step++) {
        for (int i = 0; i < gradients[step].length; i++) {
          for (int row = 0; row < ((Matrix) gradients[step][i]).getDimension1Size(); row++) {
            double[] values = values(originals[step][i], row);
            System.arraycopy(values, 0, values(gradients[step][i], row), 0, values.length);
          }
        }
      }
    }

    void take() {
      for (Tensor[] step : gradients) {
        optimiser.step(step, 1);
      }
    }

    private static double[] values(Tensor tensor, int row) {
      return Backing.isDense(tensor)
          ? Backing.denseRow(tensor, row)
          : Backing.values(Backing.sparseRow(tensor, row));
    }
  }
}
