package dev.lanestep.minimize;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.fail;
import static org.assertj.core.api.Assertions.within;

import com.sun.management.ThreadMXBean;
import dev.lanestep.LoadReport;
import dev.lanestep.Parameter;
import dev.lanestep.Weights;
import dev.lanestep.internal.backend.BackendChoice;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Assumptions;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class LbfgsRunTest {
  private static final Problem PLAIN = Problems.logistic(1, 20, 1e-3, 1);
  private static final Problem EDGED =
      PLAIN.penalized("with L1", i -> 0.01).within("in a box", i -> -0.1, i -> 0.5);

  private static LbfgsRun after(int steps, Problem problem) {
    LbfgsRun run = problem.lbfgs().newRun(problem.function(), problem.start());
    for (int step = 0; step < steps; step++) {
      assertThat(run.step()).isTrue();
    }
    return run;
  }

  @Test
  void resumesToTheSameBitsFromAnyStep(@TempDir Path folder) throws IOException {
    Path file = folder.resolve("run");
    for (Problem problem : List.of(PLAIN, EDGED)) {
      Result whole = problem.solve();
      for (int steps : new int[] {0, 1, 4, (int) whole.steps() - 3, (int) whole.steps()}) {
        after(steps, problem).save(file, Map.of("epoch", "é"));
        LbfgsRun resumed = after(steps % 3, problem);
        assertThat(resumed.load(file))
            .isEqualTo(new LoadReport(Map.of("epoch", "é"), List.of(), List.of(), List.of()));
        assertThat(resumed.finish()).usingRecursiveComparison().isEqualTo(whole);
      }
    }
  }

  @Test
  void resumesWithOtherOptionsAndNamesThem(@TempDir Path folder) throws IOException {
    Path file = folder.resolve("run");
    after(12, PLAIN).save(file);
    LbfgsRun shorter = PLAIN.lbfgs().withHistory(3).newRun(PLAIN.function(), PLAIN.start());
    assertThat(shorter.load(file).changes()).containsExactly("history: was 10, and is 3");
    assertThat(shorter.finish().value()).isCloseTo(PLAIN.solve().value(), within(1e-9));
    after(3, PLAIN.within("in a smaller box", i -> -0.05, i -> 0.4)).save(file);
    LbfgsRun edged = after(0, EDGED);
    assertThat(edged.load(file).changes()).hasSize(3).contains("L1 penalty: was none, and is 0.01");
    assertThat(edged.finish().value()).isCloseTo(EDGED.solve().value(), within(1e-9));
  }

  @Test
  void refusesAnotherRunsFileAndChangesNothing(@TempDir Path folder) throws IOException {
    Path file = folder.resolve("run");
    LbfgsRun run = after(2, PLAIN);
    after(0, Problems.logistic(2, 20, 1e-3, 1)).save(file); // Its value is the same, ln 2.
    assertThatIOException().isThrownBy(() -> run.load(file)).withMessageContaining("gradient");
    after(3, Problems.logistic(1, 20, 1e-2, 1)).save(file);
    assertThatIOException().isThrownBy(() -> run.load(file)).withMessageContaining("its value");
    after(1, Problems.curve()).save(file);
    assertThatIOException().isThrownBy(() -> run.load(file)).withMessageContaining("2 coordinates");
    after(5, PLAIN).save(file);
    byte[] bytes = Files.readAllBytes(file);
    bytes[bytes.length - 20] ^= 1;
    Files.write(file, bytes);
    assertThatIOException().isThrownBy(() -> run.load(file)).withMessageContaining("checksum");
    Weights.save(file, List.of(Parameter.of("x", new double[20], new double[20])));
    assertThatIOException().isThrownBy(() -> run.load(file)).withMessageContaining("L-BFGS");
    assertThat(run.finish()).usingRecursiveComparison().isEqualTo(PLAIN.solve());
  }

  @Test
  void refusesAPointOutsideTheBoundsWhereItCannotCompareTheFunction(@TempDir Path folder)
      throws IOException {
    Path file = folder.resolve("run");
    after(5, MoreGarbowHillstrom.rosenbrock(2)).save(file);
    LbfgsRun run = after(0, Problems.curve().within("", i -> 2 * i, i -> Problem.INFINITY));
    assertThatIOException()
        .isThrownBy(() -> run.load(file))
        .withMessageContainingAll("outside the bounds", "widen the bounds", "another file");
    assertThat(run.point()).containsExactly(1, 2);
  }

  @Test
  void aDivergedRunLeavesItsLastSoundCheckpoint(@TempDir Path folder) throws IOException {
    Path file = folder.resolve("run");
    Differentiable falling =
        (x, gradient) -> {
          gradient[0] = -1;
          return -x[0];
        };
    Lbfgs watched = Lbfgs.defaults().withProgress((steps, x) -> fail("reported a diverged point"));
    LbfgsRun run = watched.newRun(falling, new double[1]);
    run.save(file);
    assertThat(run.step()).isFalse();
    assertThat(run.result().reason()).isEqualTo(Result.Reason.DIVERGED);
    assertThatIllegalStateException()
        .isThrownBy(() -> run.save(file))
        .withMessageContaining("diverged");
    run.load(file);
    assertThat(run.point()).containsExactly(0);
    run.save(file);
  }

  @Test
  void aFunctionThatThrowsLeavesTheRunAtItsLastStep() {
    int[] calls = {0};
    Differentiable failing =
        (x, gradient) -> {
          double value = EDGED.function().evaluate(x, gradient);
          if (++calls[0] == 1 || calls[0] == 6) {
            throw new IllegalStateException("lost");
          }
          return value;
        };
    LbfgsRun run = EDGED.lbfgs().newRun(failing, EDGED.start());
    assertThatIllegalStateException().isThrownBy(run::finish).withMessage("lost");
    assertThatIllegalStateException().isThrownBy(run::finish).withMessage("lost");
    assertThatIllegalStateException().isThrownBy(run::result).withMessageContaining("not ended");
    assertThat(run.finish().point()).isEqualTo(EDGED.solve().point());
  }

  @Test
  void anInterruptedThreadStepsAndSaves(@TempDir Path folder) throws IOException {
    Thread.currentThread().interrupt();
    try {
      after(3, PLAIN).save(folder.resolve("run"));
      after(0, PLAIN).load(folder.resolve("run"));
    } finally {
      assertThat(Thread.interrupted()).isTrue();
    }
  }

  @Test
  void aStepLeavesNoGarbageThatGrowsWithTheSize() {
    BackendChoice backend = BackendChoice.get();
    Assumptions.assumeFalse(backend.forced() && backend.vector(), "uncompiled vectors are objects");
    ThreadMXBean threads = (ThreadMXBean) ManagementFactory.getThreadMXBean();
    LbfgsRun run = after(15, Problems.obstacle(400).penalized("with L1", i -> 1e-6));
    long least = Long.MAX_VALUE;
    for (int step = 0; step < 5; step++) {
      long before = threads.getCurrentThreadAllocatedBytes();
      run.step();
      least = Math.min(least, threads.getCurrentThreadAllocatedBytes() - before);
    }
    assertThat(least).as("bytes, where a vector has 1,280,000").isLessThan(60_000);
  }
}
