package dev.lanestep.contract;

import static dev.lanestep.contract.Numbers.noise;
import static org.assertj.core.api.Assertions.assertThat;

import dev.lanestep.Adam;
import dev.lanestep.Optimizer;
import dev.lanestep.reference.Algorithm;
import java.util.Arrays;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ForkJoinPool;
import java.util.concurrent.Semaphore;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Results do not depend on how the work is cut up, laid out or shared among threads. */
class SameBitsTest {
  /** Where the first two chunks of a tensor end. */
  private static final int[] BORDERS = {4108, 8204};

  /** Enough elements for a second thread. */
  private static final int LARGE = 60_003;

  @Test
  void aRecordedRunHasTheSameBitsOnThisJdkAndBackend() {
    assertThat(Fingerprint.of(() -> {})).isEqualTo(Fingerprint.EXPECTED);
  }

  @Test
  void elementsAtChunkBordersStepAsTheyWouldAnywhere() {
    Setup.forEach(
        setup -> setup.isElementwise() && !setup.storage().isCompact() && setup.storage().isSlice(),
        setup -> {
          for (int border : BORDERS) {
            double[] expected = lastWeights(setup, 16);
            for (int length = border - 1; length <= border + 2; length++) {
              assertThat(lastWeights(setup, length)).as("length %d", length).isEqualTo(expected);
            }
          }
        });
  }

  /** Steps a tensor whose last elements have the same inputs at any length. */
  private static double[] lastWeights(Setup setup, int length) {
    Layer layer = new Layer("w", setup.storage(), endingIn(noise(16, 1), length));
    Optimizer optimizer = setup.optimizer(layer).build();
    for (int step = 0; step < 2; step++) {
      layer.setGradient(endingIn(noise(16, 10 + step), length));
      optimizer.step();
    }
    return Arrays.copyOfRange(layer.weights(), length - 16, length);
  }

  private static double[] endingIn(double[] tail, int length) {
    double[] values = Layer.filled(length, 0.5);
    System.arraycopy(tail, 0, values, length - tail.length, tail.length);
    return values;
  }

  @Test
  void slicesStepAsWholeArraysDo() {
    Setup.forEach(
        setup -> setup.storage().isSlice(),
        setup -> {
          Setup whole = new Setup(setup.spec(), setup.storage().whole());
          assertThat(run(setup, BORDERS[0] + 21, 1)).isEqualTo(run(whole, BORDERS[0] + 21, 1));
        });
  }

  @Tag("slow")
  @Test
  void theThreadCountChangesNothingForAnyRule() {
    Setup.forEach(
        setup -> setup.storage().isSlice(),
        setup -> assertThat(run(setup, LARGE, 4)).isEqualTo(run(setup, LARGE, 1)));
  }

  @ParameterizedTest
  @EnumSource
  void theThreadCountChangesNothingForAnyStorage(Storage storage) {
    Setup setup = new Setup(Algorithm.ADAM.defaults(), storage);
    assertThat(run(setup, LARGE, 4)).isEqualTo(run(setup, LARGE, 1));
  }

  @Test
  @Timeout(value = 60, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
  void aStepDoesNotWaitForABusyCommonPool() throws InterruptedException {
    Setup setup = new Setup(Algorithm.ADAM_W.defaults(), Storage.FLOAT);
    int workers = ForkJoinPool.getCommonPoolParallelism();
    CountDownLatch blocked = new CountDownLatch(workers);
    Semaphore gate = new Semaphore(0);
    try {
      for (int i = 0; i < workers; i++) {
        ForkJoinPool.commonPool()
            .execute(
                () -> {
                  blocked.countDown();
                  gate.acquireUninterruptibly();
                });
      }
      blocked.await();
      assertThat(run(setup, LARGE, 4)).isEqualTo(run(setup, LARGE, 1));
    } finally {
      gate.release(workers);
    }
  }

  @Test
  void bfloat16RoundingFollowsAParametersNameAndNotItsPosition() {
    double[][] states = new double[3][];
    String[][] names = {{"a", "b"}, {"a"}, {"b"}};
    for (int i = 0; i < names.length; i++) {
      Layer last = new Layer(names[i][0], Storage.BFLOAT16, new double[100]);
      Optimizer.Builder builder =
          Optimizer.builder(Adam.defaults())
              .learningRate(1)
              .statePrecision(Storage.BFLOAT16.precision());
      if (names[i].length > 1) {
        builder.add(new Layer(names[i][1], Storage.BFLOAT16, new double[7]).parameter);
      }
      Optimizer optimizer = builder.add(last.parameter).build();
      last.fillGradient(1);
      optimizer.step();
      states[i] = optimizer.state(last.parameter, "exp_avg");
    }
    assertThat(states[0]).isEqualTo(states[1]).isNotEqualTo(states[2]);
  }

  /** A clipped step and an accumulated one, over a tensor of the given length and a small one. */
  private static double[] run(Setup setup, int length, int threads) {
    Layer large = new Layer("large", setup.storage(), noise(length, 1));
    Layer small = new Layer("small", setup.storage(), noise(5, 2));
    Optimizer optimizer =
        setup
            .optimizer(large)
            .add(small.parameter)
            .clipNorm(1)
            .zeroGradients(true)
            .threads(threads)
            .build();
    for (int batch = 0; batch < 3; batch++) {
      large.setGradient(noise(length, 10 + batch));
      small.setGradient(noise(5, 20 + batch));
      if (batch > 0) {
        optimizer.accumulate(batch);
      }
      if (batch != 1) {
        optimizer.step();
      }
      assertThat(large.isGradientClear()).isTrue();
    }
    return setup.snapshot(optimizer, large, small);
  }
}
