package dev.lanestep.tribuo;

import static dev.lanestep.tribuo.Tensors.copy;
import static dev.lanestep.tribuo.Tensors.flatten;
import static dev.lanestep.tribuo.Tensors.parameters;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import java.util.stream.DoubleStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.tribuo.math.la.Tensor;

/** An optimiser that several threads use is right, or refuses. */
class ThreadsTest {
  private static final int[][] SHAPES = {{3, 7}, {40, 13}};

  private final Random random = new Random(5);
  private final Tensor[] gradients = {
    Tensors.sparse(random, 3, SHAPES[0]), Tensors.dense(random, SHAPES[1])
  };

  @Test
  void stepsFromSeveralThreadsTakeTurns() {
    LanestepOptimiser shared = started();
    List<CompletableFuture<double[]>> threads =
        Stream.generate(() -> onNewThread(() -> updateSums(shared, 1000))).limit(4).toList();

    // The gradient is always the same, so the updates are those of one thread, in another order.
    assertThat(threads.stream().flatMapToDouble(t -> Arrays.stream(t.join())).sorted().toArray())
        .isEqualTo(Arrays.stream(updateSums(started(), 4000)).sorted().toArray());
  }

  @Test
  void aSecondThreadCannotStartAnotherModelUntilTheFirstIsDone() {
    LanestepOptimiser shared = started();
    LanestepOptimiser undisturbed = started();
    Supplier<double[]> secondModel =
        () -> {
          shared.initialise(parameters(SHAPES));
          return updateSums(shared, 2);
        };
    double[] fromTheStart = updateSums(shared, 2);
    updateSums(undisturbed, 2);

    assertThatThrownBy(onNewThread(secondModel)::join)
        .hasCauseInstanceOf(IllegalStateException.class)
        .hasMessageContaining("copy()");

    assertThat(updateSums(shared, 2)).isEqualTo(updateSums(undisturbed, 2));
    shared.reset();
    assertThat(onNewThread(secondModel).join()).isEqualTo(fromTheStart);
  }

  @Test
  void anInterruptedThreadTakesAWholeStepAndStaysInterrupted() {
    int[] shape = {3, 200_003};
    Tensor[] large = {Tensors.dense(random, shape)};
    LanestepOptimiser interrupted = new LanestepAdam().withThreads(2);
    LanestepOptimiser calm = interrupted.copy();
    Stream.of(interrupted, calm).forEach(optimiser -> optimiser.initialise(parameters(shape)));
    Tensor[] expected = calm.step(copy(large), 1);

    Thread.currentThread().interrupt();
    interrupted.step(large, 1);

    assertThat(Thread.interrupted()).isTrue();
    assertThat(flatten(large)).isEqualTo(flatten(expected));
  }

  private static LanestepOptimiser started() {
    LanestepOptimiser optimiser = new LanestepAdaGrad(0.1);
    optimiser.initialise(parameters(SHAPES));
    return optimiser;
  }

  private double[] updateSums(LanestepOptimiser optimiser, int steps) {
    return DoubleStream.generate(
            () -> Arrays.stream(flatten(optimiser.step(copy(gradients), 1))).sum())
        .limit(steps)
        .toArray();
  }

  private static <T> CompletableFuture<T> onNewThread(Supplier<T> task) {
    return CompletableFuture.supplyAsync(task, job -> new Thread(job).start());
  }
}
