package dev.lanestep.contract;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.withinPercentage;

import dev.lanestep.NAdam;
import dev.lanestep.Updater;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The product of momenta is right at any step, with no memory of the steps before. */
class NAdamTest {
  /** A decay of 0.378 keeps the product and the ramp both in play for longest. */
  @ParameterizedTest
  @CsvSource({"0.9, 0.004", "0.9, 0", "0.999, 0.378", "0.9999, 2", "0.9999, 1e30", "0, 1"})
  void itEqualsARunningProduct(double beta1, double decay) {
    Updater updater = updater(beta1, decay);
    double product = 1;
    for (int t = 1; t <= 50_000; t++) {
      double mu = beta1 * (1 - 0.5 * Math.pow(0.96, t * decay));
      double nextMu = beta1 * (1 - 0.5 * Math.pow(0.96, (t + 1) * decay));
      product *= mu;
      if (t < 100 || t % 97 == 0) {
        double expected = (1 - mu) / (1 - product) + nextMu * (1 - beta1) / (1 - product * nextMu);
        assertThat(update(updater, t)).as("step %d", t).isCloseTo(expected, withinPercentage(1e-9));
      }
    }
  }

  @Test
  @Timeout(value = 300, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
  void itIsNotMultipliedUpAtAHugeStepCount() {
    double beta1 = 1 - 0x1p-40;
    Updater updater = updater(beta1, 1e30);
    for (long t : new long[] {1L << 31, 1L << 40, Long.MAX_VALUE}) {
      double product = Math.exp((double) t * Math.log1p(beta1 - 1));
      double expected = (1 - beta1) * (1 / (1 - product) + beta1 / (1 - product * beta1));
      assertThat(update(updater, t)).as("step %d", t).isCloseTo(expected, withinPercentage(1e-9));
    }
  }

  /** With a beta2 of 0 and next to no epsilon, a gradient of 1 is divided by 1. */
  private static Updater updater(double beta1, double decay) {
    return Updater.of(
        NAdam.defaults().withBetas(beta1, 0).withMomentumDecay(decay).withEpsilon(1e-30));
  }

  private static double update(Updater updater, long step) {
    double[] gradient = {1};
    updater.update(step, 1, gradient, new double[1], new double[1]);
    return gradient[0];
  }
}
