package dev.lanestep.contract;

import static dev.lanestep.contract.Numbers.noise;
import static org.assertj.core.api.Assertions.assertThat;

import dev.lanestep.Optimizer;
import dev.lanestep.reference.Algorithm;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** A call that runs out of memory has changed nothing, so a retry gives the usual result. */
@Tag("slow")
class OutOfMemoryTest {
  @TempDir private Path directory;

  @ParameterizedTest
  @CsvSource({
    "ADAM, 'FLOAT,FLOAT_ROWS'",
    "ADAM, 'BFLOAT16,BFLOAT16_ROWS,FLOAT_DIRECT,DOUBLE_SWAPPED'",
    "LAMB, BFLOAT16",
    "ADAFACTOR, DOUBLE_SWAPPED"
  })
  void retriesGiveTheBitsOfAnUndisturbedRun(Algorithm rule, String storages) throws Exception {
    ChildJvm run =
        ChildJvm.run(
            directory,
            FullHeap.class,
            "-Xmx16m",
            "-XX:+UseSerialGC",
            "-XX:-UseTLAB",
            "-XX:TieredStopAtLevel=1",
            "-Drule=" + rule,
            "-Dstorages=" + storages);
    assertThat(run.exitCode()).as("%s", run.err()).isZero();
    assertThat(run.out()).containsExactly(storages.split(","));
  }

  /** Makes each call with no memory left, and again with ever more, until it succeeds. */
  static final class FullHeap {
    private static final int WIDTH = 64;
    private static final int ROWS = 130;

    private static final byte[][] ballast = new byte[1000][];
    private static final byte[][] spare = new byte[10][];
    private static int failures;

    private FullHeap() {}

    public static void main(String[] args) {
      for (String storage : System.getProperty("storages").split(",", -1)) {
        Setup setup =
            new Setup(
                Algorithm.valueOf(System.getProperty("rule")).defaults(), Storage.valueOf(storage));
        failures = 0;
        // The undisturbed run goes first, and loads the classes.
        double[] expected = train(setup, Runnable::run);
        boolean same = Arrays.equals(train(setup, FullHeap::untilItFits), expected);
        System.out.println(storage + (same ? "" : " differs") + (failures > 0 ? "" : " had room"));
      }
    }

    /** The parameter that needs memory stands between two that a failure would part. */
    private static double[] train(Setup setup, Consumer<Runnable> caller) {
      Layer first = new Layer("first", setup.storage().whole(), noise(5, 1));
      Layer large = new Layer("large", setup.storage(), noise(ROWS * WIDTH, 2), WIDTH);
      Layer last = new Layer("last", setup.storage().whole(), noise(5, 3));
      Optimizer optimizer =
          setup.optimizer(first).add(large.parameter, last.parameter).zeroGradients(true).build();
      List<Runnable> calls =
          List.of(optimizer::step, () -> optimizer.accumulate(1), () -> optimizer.accumulate(3));
      for (int call = 0; call < calls.size(); call++) {
        first.setGradient(noise(5, 10 + call));
        last.setGradient(noise(5, 20 + call));
        if (setup.storage().isRows()) {
          // The second micro-batch has more rows than the first, so the accumulator must grow.
          int rows = call == 1 ? 2 : ROWS;
          large.addRows(IntStream.range(0, rows).toArray(), noise(rows * WIDTH, 30 + call));
        } else {
          large.setGradient(noise(ROWS * WIDTH, 30 + call));
        }
        caller.accept(calls.get(call));
      }
      caller.accept(optimizer::step);
      return setup.snapshot(optimizer, first, large, last);
    }

    private static void untilItFits(Runnable call) {
      Arrays.setAll(spare, i -> new byte[16 << (2 * i)]);
      int pieces = 0;
      for (int size = 1 << 20; size > 0; size /= 16) {
        try {
          while (pieces < ballast.length) {
            ballast[pieces] = new byte[size - 1];
            pieces++;
          }
        } catch (OutOfMemoryError full) {
          // Smaller pieces may still fit.
        }
      }
      try {
        for (int freed = 0; !fits(call); freed++) {
          spare[freed] = null;
        }
      } finally {
        Arrays.fill(ballast, null);
      }
    }

    private static boolean fits(Runnable call) {
      try {
        call.run();
        return true;
      } catch (OutOfMemoryError full) {
        failures++;
        return false;
      }
    }
  }
}
