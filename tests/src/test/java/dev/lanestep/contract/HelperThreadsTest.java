package dev.lanestep.contract;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lanestep.Adam;
import dev.lanestep.Operands;
import dev.lanestep.Optimizer;
import dev.lanestep.Parameter;
import dev.lanestep.Span;
import dev.lanestep.Updater;
import java.lang.management.ManagementFactory;
import java.lang.ref.Reference;
import java.lang.ref.WeakReference;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ForkJoinPool;
import java.util.concurrent.Semaphore;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/**
 * The threads that help with a step need nothing of the common pool, and keep nothing alive. Each
 * case has a JVM of its own, which must also end by itself.
 */
@Tag("slow")
class HelperThreadsTest {
  @TempDir private Path directory;

  @ParameterizedTest
  @CsvSource({"IDLE, 3", "FREE, 3", "BLOCKED, 3", "FREE, 0"})
  void aSweepEndsAndLeavesNothingBehind(CommonPool pool, int workers) throws Exception {
    ChildJvm run =
        ChildJvm.run(
            directory,
            Sweep.class,
            "-XX:ActiveProcessorCount=4",
            "-Djava.util.concurrent.ForkJoinPool.common.parallelism=" + workers,
            "-Dpool=" + pool);
    assertThat(run.exitCode()).as("%s", run.err()).isZero();
    assertThat(run.out()).containsExactly("8 runs were collected");
  }

  enum CommonPool {
    /** The sweep is sequential, so any work in the pool would be the library's. */
    IDLE,
    FREE,
    BLOCKED
  }

  /** Builds, steps and drops eight optimizers. */
  static final class Sweep {
    private static final int WEIGHTS = 200_000;

    /** It outlives the tensors that it has stepped. */
    private static final Updater UPDATER = Updater.of(Adam.defaults());

    private Sweep() {}

    public static void main(String[] args) throws InterruptedException {
      CommonPool use = CommonPool.valueOf(System.getProperty("pool"));
      ForkJoinPool pool = ForkJoinPool.commonPool();
      if (use == CommonPool.BLOCKED) {
        block(pool);
      }
      long threadsBefore = threadsStarted();
      IntStream runs = IntStream.range(0, 8);
      List<Reference<float[]>> dropped =
          (use == CommonPool.IDLE ? runs : runs.parallel()).mapToObj(run -> train()).toList();
      if (use == CommonPool.IDLE) {
        assertThat(threadsStarted()).as("helpers").isGreaterThan(threadsBefore);
        assertThat(pool.getPoolSize() + pool.getStealCount()).as("use of the pool").isZero();
        assertThat(pool.hasQueuedSubmissions()).isFalse();
      }
      for (int i = 0; i < 100 && dropped.stream().anyMatch(each -> !each.refersTo(null)); i++) {
        System.gc();
        Thread.sleep(50);
      }
      long collected = dropped.stream().filter(each -> each.refersTo(null)).count();
      System.out.println(collected + " runs were collected");
    }

    private static Reference<float[]> train() {
      float[] weights = new float[WEIGHTS];
      float[] gradient = new float[WEIGHTS];
      Arrays.fill(gradient, 1);
      Optimizer optimizer =
          Optimizer.builder(Adam.defaults())
              .learningRate(0.1)
              .add(Parameter.of("w", weights, gradient))
              .build();
      for (int step = 0; step < 9; step++) {
        optimizer.step();
      }
      Span[] state = {Span.of(new float[WEIGHTS]), Span.of(new float[WEIGHTS])};
      UPDATER.apply(1, 0.1, Operands.of("w", Span.of(weights), Span.of(gradient), state));
      Numbers.assertAll(IntStream.range(0, WEIGHTS).mapToDouble(i -> weights[i]).toArray(), -1);
      return new WeakReference<>(weights);
    }

    private static void block(ForkJoinPool pool) throws InterruptedException {
      CountDownLatch blocked = new CountDownLatch(pool.getParallelism());
      for (int i = 0; i < pool.getParallelism(); i++) {
        pool.execute(
            () -> {
              blocked.countDown();
              new Semaphore(0).acquireUninterruptibly();
            });
      }
      blocked.await();
    }

    private static long threadsStarted() {
      return ManagementFactory.getThreadMXBean().getTotalStartedThreadCount();
    }
  }
}
