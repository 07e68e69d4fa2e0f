package dev.lanestep.minimize;

import static dev.lanestep.minimize.MinimizerTest.BOWL;
import static dev.lanestep.minimize.MinimizerTest.assertEnded;
import static org.assertj.core.api.Assertions.assertThat;

import dev.lanestep.AdamW;
import dev.lanestep.Optimizer;
import dev.lanestep.Parameter;
import dev.lanestep.Rule;
import dev.lanestep.Sgd;
import dev.lanestep.minimize.Result.Reason;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

final class DivergenceTest {
  /** Its gradient is finite even at infinity. */
  private static final Objective SLOPE = (x, gradient) -> gradient[0] = 1;

  @Test
  void tooHighARateEndsAtTheLastPointReached() {
    Result result = Minimizer.of(Sgd.defaults(), 3).minimize(BOWL, new double[] {1});
    assertEnded(result, Reason.DIVERGED, 466, 0x1p466); // The first power of two past 1e140.
  }

  @ParameterizedTest
  @ValueSource(doubles = {Double.NaN, Double.POSITIVE_INFINITY, -1e308})
  void aBadGradientIsNeverSteppedOnNorTakenForFlat(double bad) {
    Objective cliff = (x, gradient) -> gradient[1] = x[1] > -25 ? 1 : bad;
    Minimizer minimizer = Minimizer.of(Sgd.defaults(), 10);
    assertEnded(minimizer.minimize(cliff, new double[2]), Reason.DIVERGED, 3, 0, -30);
    assertEnded(
        minimizer.withTolerance(0).minimize(cliff, new double[2]), Reason.DIVERGED, 3, 0, -30);
  }

  @Test
  void oneBadExampleEndsASampledRun() {
    FiniteSum sum = new FiniteSum(9, (i, x, total) -> total[0] += i == 4 ? Double.NaN : 0);
    Minimizer minimizer = Minimizer.of(Sgd.defaults(), 1);
    double[] start = {2};
    assertEnded(minimizer.minimize(sum, Sampling.online(1), start), Reason.DIVERGED, 0, 2);

    Result untested = minimizer.withTolerance(0).minimize(sum, Sampling.shuffled(1, 1), start);
    assertThat(untested.reason()).isEqualTo(Reason.DIVERGED);
    assertThat(untested.steps()).isLessThan(9);
    assertThat(untested.point()).containsExactly(2);
  }

  @Test
  void unstableWeightDecayIsCaughtUnderABoundedGradient() {
    double[] last = new double[1];
    Result result =
        Minimizer.of(AdamW.defaults().withWeightDecay(10), 1)
            .withProgress(
                (steps, x) -> {
                  last[0] = x[0];
                  return true;
                })
            .minimize(SLOPE, new double[] {1});
    assertThat(result.reason()).isEqualTo(Reason.DIVERGED);
    assertThat(result.point()[0]).isFinite().isEqualTo(-9 * last[0]);
  }

  @ParameterizedTest
  @ValueSource(longs = {25, 1000})
  void aPointThatOverflowsBetweenChecksGivesWayToTheLastOneChecked(long maxSteps) {
    Result result =
        Minimizer.of(Sgd.defaults().withWeightDecay(1e30), step -> step < 17 ? 0 : 1e30)
            .withMaxSteps(maxSteps)
            .minimize(SLOPE, new double[] {5});
    assertEnded(result, Reason.DIVERGED, 16, 5);
  }

  @Test
  void theLastPointCheckedIsNotTheStart() {
    Result result =
        Minimizer.of(
                Sgd.defaults().withWeightDecay(0x1p90),
                step -> step == 0 ? 0x1p-91 : step < 17 ? 0 : 1e30)
            .minimize(SLOPE, new double[] {5});
    assertEnded(result, Reason.DIVERGED, 16, 2.5);
  }

  /** The minimizer turns the optimizer's own check off, so its limit must be the stricter. */
  @ParameterizedTest
  @MethodSource("dev.lanestep.reference.RuleTable#rulesForVectors")
  void theLargestGradientAllowedIsSafeForEveryRule(Rule rule) {
    double[] x = {0};
    Optimizer checked =
        Optimizer.builder(rule)
            .learningRate(0.5)
            .add(Parameter.of("x", x, new double[] {1e140}))
            .build();
    checked.step();

    Result result =
        Minimizer.of(rule, 0.5)
            .withMaxSteps(1)
            .minimize((point, gradient) -> gradient[0] = 1e140, new double[1]);
    assertEnded(result, Reason.STEP_LIMIT, 1, x);
  }
}
