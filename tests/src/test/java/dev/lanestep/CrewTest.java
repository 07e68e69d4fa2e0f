package dev.lanestep;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicIntegerArray;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** The interleavings of threads that a test through the optimizer meets only by luck. */
@Timeout(value = 60, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
class CrewTest {
  private static final long MUCH_WORK = 1L << 40;

  private static Crew.Load much(int tasks) {
    return new Crew.Load(tasks, MUCH_WORK, () -> true);
  }

  @Test
  void everyTaskRunsOnceHoweverManySeatsThereAre() {
    for (int threads : new int[] {1, 2, 3, 7}) {
      Crew crew = new Crew(threads);
      for (int tasks : new int[] {0, 1, 2, 5, 100}) {
        AtomicIntegerArray runs = new AtomicIntegerArray(tasks);
        crew.run(much(tasks), (task, workspace) -> runs.incrementAndGet(task));
        assertThat(IntStream.range(0, tasks).map(runs::get)).allMatch(count -> count == 1);
      }
    }
  }

  @Test
  void aHelperHasItsOwnWorkspaceIsWaitedForAndComesBack() {
    Crew crew = new Crew(2);
    Thread caller = Thread.currentThread();
    for (int pass = 0; pass < 3; pass++) {
      Semaphore[] begun = {new Semaphore(0), new Semaphore(0)};
      Map<Thread, Workspace> finished = new ConcurrentHashMap<>();
      crew.run(
          much(2),
          (task, workspace) -> {
            begun[task].release();
            begun[1 - task].acquireUninterruptibly();
            if (!Thread.currentThread().equals(caller)) {
              LockSupport.parkNanos(20_000_000);
            }
            finished.put(Thread.currentThread(), workspace);
          });
      assertThat(finished.values()).hasSize(2).doesNotHaveDuplicates();
      awaitIdlePool();
    }
  }

  @Test
  void aHelperThatIsNotAdmittedLeavesEveryTaskToTheCaller() {
    Semaphore asked = new Semaphore(0);
    Map<Integer, Thread> ranOn = new ConcurrentHashMap<>();
    Crew.Load confined =
        new Crew.Load(
            8,
            MUCH_WORK,
            () -> {
              asked.release();
              return false;
            });
    new Crew(2)
        .run(
            confined,
            (task, workspace) -> {
              asked.acquireUninterruptibly(task == 0 ? 1 : 0);
              ranOn.put(task, Thread.currentThread());
            });
    assertThat(ranOn.values()).hasSize(8).containsOnly(Thread.currentThread());
  }

  @Test
  void aFailureInATaskReachesTheCaller() {
    Error failure = new OutOfMemoryError("no room for a tile");
    Crew.Job failing =
        (task, workspace) -> {
          if (task == 9) {
            throw failure;
          }
        };
    assertThatIllegalStateException()
        .isThrownBy(() -> new Crew(2).run(much(10), failing))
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
    Crew crew =
        new Crew(
            2,
            helper -> {
              throw new OutOfMemoryError("unable to create native thread");
            });
    AtomicIntegerArray runs = new AtomicIntegerArray(10);
    crew.run(much(10), (task, workspace) -> runs.incrementAndGet(task));
    assertThat(IntStream.range(0, 10).map(runs::get)).containsOnly(1);
  }
}
