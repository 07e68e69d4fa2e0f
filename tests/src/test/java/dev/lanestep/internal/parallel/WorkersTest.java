package dev.lanestep.internal.parallel;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import dev.lanestep.internal.memory.Tiles;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicIntegerArray;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BiConsumer;
import java.util.function.BooleanSupplier;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** The interleavings of threads that a test through the optimizer meets only by luck. */
@Timeout(value = 60, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
class WorkersTest {
  private static final long MUCH_WORK = 1L << 40;

  private static void run(
      Workers workers, int tasks, BooleanSupplier admits, BiConsumer<Integer, Tiles> each) {
    Workers.Job job =
        new Workers.Job() {
          @Override
          public void run(int task, Tiles tiles) {
            each.accept(task, tiles);
          }

          @Override
          public boolean admitsHelper() {
            return admits.getAsBoolean();
          }
        };
    workers.run(job, tasks, MUCH_WORK);
  }

  @Test
  void everyTaskRunsOnceHoweverManySeatsThereAre() {
    for (int threads : new int[] {1, 2, 3, 7}) {
      Workers workers = new Workers(threads);
      for (int tasks : new int[] {0, 1, 2, 5, 100}) {
        AtomicIntegerArray runs = new AtomicIntegerArray(tasks);
        run(workers, tasks, () -> true, (task, tiles) -> runs.incrementAndGet(task));
        assertThat(IntStream.range(0, tasks).map(runs::get)).allMatch(count -> count == 1);
      }
    }
  }

  @Test
  void aHelperHasItsOwnTilesIsWaitedForAndComesBack() {
    Workers workers = new Workers(2);
    Thread caller = Thread.currentThread();
    for (int pass = 0; pass < 3; pass++) {
      Semaphore[] begun = {new Semaphore(0), new Semaphore(0)};
      Map<Thread, Tiles> finished = new ConcurrentHashMap<>();
      run(
          workers,
          2,
          () -> true,
          (task, tiles) -> {
            begun[task].release();
            begun[1 - task].acquireUninterruptibly();
            if (!Thread.currentThread().equals(caller)) {
              LockSupport.parkNanos(20_000_000);
            }
            finished.put(Thread.currentThread(), tiles);
          });
      assertThat(finished.values()).hasSize(2).doesNotHaveDuplicates();
      awaitIdlePool();
    }
  }

  @Test
  void aHelperThatIsNotAdmittedLeavesEveryTaskToTheCaller() {
    Semaphore asked = new Semaphore(0);
    Map<Integer, Thread> ranOn = new ConcurrentHashMap<>();
    BooleanSupplier confined =
        () -> {
          asked.release();
          return false;
        };
    run(
        new Workers(2),
        8,
        confined,
        (task, tiles) -> {
          asked.acquireUninterruptibly(task == 0 ? 1 : 0);
          ranOn.put(task, Thread.currentThread());
        });
    assertThat(ranOn.values()).hasSize(8).containsOnly(Thread.currentThread());
  }

  @Test
  void aFailureInATaskReachesTheCaller() {
    Error failure = new OutOfMemoryError("no room for a tile");
    BiConsumer<Integer, Tiles> failing =
        (task, tiles) -> {
          if (task == 9) {
            throw failure;
          }
        };
    assertThatIllegalStateException()
        .isThrownBy(() -> run(new Workers(2), 10, () -> true, failing))
        .withCause(failure);
  }

  /** A helper that is just leaving still holds its seat, and the next pass would go without it. */
  private static void awaitIdlePool() {
    while (Thread.getAllStackTraces().keySet().stream()
        .anyMatch(
            thread ->
                thread.getName().equals("lanestep-helper")
                    && thread.getState() == Thread.State.RUNNABLE)) {
      LockSupport.parkNanos(1_000_000);
    }
  }

  @Test
  void aPoolThatCannotStartAThreadCostsNoTask() {
    Workers workers =
        new Workers(
            2,
            helper -> {
              throw new OutOfMemoryError("unable to create native thread");
            });
    AtomicIntegerArray runs = new AtomicIntegerArray(10);
    run(workers, 10, () -> true, (task, tiles) -> runs.incrementAndGet(task));
    assertThat(IntStream.range(0, 10).map(runs::get)).containsOnly(1);
  }
}
