package dev.lanestep.minimize;

import static dev.lanestep.minimize.MinimizerTest.BOWL;
import static dev.lanestep.minimize.MinimizerTest.assertEnded;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.within;

import dev.lanestep.Adam;
import dev.lanestep.Rule;
import dev.lanestep.Schedule;
import dev.lanestep.ScheduleFreeAdamW;
import dev.lanestep.Sgd;
import dev.lanestep.minimize.Result.Reason;
import dev.lanestep.reference.RuleTable;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** A run ends neither before it has found a minimum, nor long after it has ceased to move. */
final class StoppingTest {
  private static final Objective SHALLOW = (x, gradient) -> gradient[0] = 2e-7 * (x[0] - 3);
  private static final Objective SLOPE = (x, gradient) -> gradient[0] = 1;

  @Test
  void aShallowFunctionIsFollowedToItsMinimum() {
    Minimizer adam = Minimizer.of(Adam.defaults(), 0.01);
    FiniteSum sum = new FiniteSum(4, (i, x, total) -> total[0] += 2e-7 * (x[0] - 3));
    for (Result result :
        List.of(
            adam.minimize(SHALLOW, new double[1]),
            adam.minimize(sum, Sampling.shuffled(2, 1), new double[1]))) {
      assertThat(result.reason()).isEqualTo(Reason.CONVERGED);
      assertThat(result.point()[0]).isCloseTo(3, within(3e-6));
    }
  }

  @ParameterizedTest
  @ValueSource(doubles = {1, 0x1p-10, 0x1p-30, 0x1p-900})
  void theDefaultToleranceFollowsAFunctionThatIsScaledDown(double scale) {
    Result result =
        Minimizer.of(Sgd.defaults(), 0.5).minimize(BOWL, new double[] {scale / 4, -scale});
    assertEnded(result, Reason.CONVERGED, 20, scale * 0x1p-22, -scale * 0x1p-20);
  }

  @Test
  void aSteepStartDoesNotLoosenTheDefault() {
    Result result = Minimizer.of(Sgd.defaults(), 0.5).minimize(BOWL, new double[] {1024});
    assertEnded(result, Reason.CONVERGED, 30, 0x1p-20);
  }

  @Test
  void anExplicitToleranceIsAbsolute() {
    Minimizer minimizer = Minimizer.of(Adam.defaults(), 0.01).withTolerance(1e-6);
    assertEnded(minimizer.minimize(SHALLOW, new double[1]), Reason.CONVERGED, 0, 0);
  }

  static Stream<Rule> rulesThatComeToRest() {
    return RuleTable.rulesForVectors().stream().filter(r -> !(r instanceof ScheduleFreeAdamW));
  }

  @ParameterizedTest
  @MethodSource("rulesThatComeToRest")
  void aRunWhoseScheduleHasEndedStopsWhereItWouldHaveStayed(Rule rule) {
    Schedule cosine = Schedule.cosine(1e-3, 0, 100);
    double[] start = {5};
    // A rate that seems to be ahead keeps this one going.
    Result kept =
        Minimizer.of(rule, step -> step < 5000 ? cosine.rate(step) : 1)
            .withProgress((steps, x) -> steps < 5000)
            .minimize(SLOPE, start);
    Result result = Minimizer.of(rule, cosine).minimize(SLOPE, start);
    assertThat(kept.reason()).isEqualTo(Reason.STOPPED);
    assertThat(result.reason()).isEqualTo(Reason.STALLED);
    assertThat(result.point()).containsExactly(kept.point());
    assertThat(result.steps()).as("momentum may coast").isBetween(101L, 500L);
  }

  @Test
  void aScheduleFreeRunGoesOnAveragingAtARateOfZero() {
    Minimizer minimizer = Minimizer.of(ScheduleFreeAdamW.defaults(), Schedule.cosine(1e-3, 0, 100));
    double[] points = new double[3];
    for (int i = 0; i < points.length; i++) {
      Result result = minimizer.withMaxSteps(2000 << i).minimize(SLOPE, new double[] {5});
      assertThat(result.reason()).isEqualTo(Reason.STEP_LIMIT);
      points[i] = result.point()[0];
    }
    // The distance from the average to z, which is at rest, falls as 1 / t.
    assertThat((points[0] - points[1]) / (points[1] - points[2])).isCloseTo(2, within(1e-6));
  }

  @ParameterizedTest
  @ValueSource(longs = {103, 1_000_000, Long.MAX_VALUE})
  void aRateOfZeroIsNoticedAtOnceWithOrWithoutATolerance(long maxSteps) {
    Minimizer minimizer =
        Minimizer.of(Sgd.defaults(), step -> step < 100 ? 1 : 0).withMaxSteps(maxSteps);
    assertEnded(minimizer.minimize(SLOPE, new double[1]), Reason.STALLED, 102, -100);
    assertEnded(
        minimizer.withTolerance(0).minimize(SLOPE, new double[1]), Reason.STALLED, 102, -100);
  }

  @Test
  void aPauseInTheScheduleIsSatOut() {
    Minimizer minimizer = Minimizer.of(Sgd.defaults(), step -> step == 50_000 ? 1 : 0);
    assertEnded(minimizer.minimize(BOWL, new double[] {1}), Reason.CONVERGED, 50_001, 0);
  }

  @Test
  void aSampledRunThatStallsOnTheMinimumHasConverged() {
    FiniteSum bowls = new FiniteSum(100, (i, x, sum) -> sum[0] += x[0]);
    Result result =
        Minimizer.of(Sgd.defaults(), step -> step == 0 ? 1 : 0)
            .minimize(bowls, Sampling.online(1), new double[] {1});
    assertEnded(result, Reason.CONVERGED, 3, 0);
  }

  @Test
  void stepsThatRoundingOrDecayCancelsAreAStall() {
    Result lost = Minimizer.of(Sgd.defaults(), 1).minimize(SLOPE, new double[] {1e20});
    assertEnded(lost, Reason.STALLED, 2048, 1e20);
    Result held =
        Minimizer.of(Sgd.defaults().withWeightDecay(1), 1).minimize(SLOPE, new double[] {0});
    assertEnded(held, Reason.STALLED, 2048, -1);
  }

  @Test
  void aRareExampleOrObservationIsWaitedFor() {
    FiniteSum rare = new FiniteSum(5000, (i, x, sum) -> sum[0] += i == 0 ? 1 : 0);
    Result result =
        Minimizer.of(Sgd.defaults(), 1)
            .withMaxSteps(20_000)
            .minimize(rare, Sampling.shuffled(1, 1), new double[1]);
    assertEnded(result, Reason.STEP_LIMIT, 20_000, -4);
    assertEnded(RobbinsMonro.solve(x -> 3, 3, 1, 1, 5000), Reason.STEP_LIMIT, 5000, 1);
  }

  @Test
  void aScheduleThrowsOnlyAtAStepThatTheRunReaches() {
    double[] rates = {1, 0, 0, 0, 0, 0};
    Minimizer minimizer = Minimizer.of(Sgd.defaults(), step -> rates[(int) step]);
    Result result = minimizer.withProgress((steps, x) -> steps < 6).minimize(SLOPE, new double[1]);
    assertEnded(result, Reason.STOPPED, 6, -1);

    double[] start = {7};
    assertThatThrownBy(() -> minimizer.minimize(SLOPE, start))
        .isInstanceOf(ArrayIndexOutOfBoundsException.class);
    assertThat(start).containsExactly(7);
  }

  @Test
  void anInterruptSpoilsNoStepAndStaysPending() {
    double[] start = new double[200_000];
    Arrays.fill(start, 1);
    Minimizer adam = Minimizer.of(Adam.defaults(), 0.1).withMaxSteps(3);
    double[] undisturbed = adam.minimize(BOWL, start).point();
    Thread.currentThread().interrupt();
    double[] interrupted = adam.minimize(BOWL, start).point();
    assertThat(Thread.interrupted()).isTrue();
    assertThat(interrupted).isEqualTo(undisturbed);
  }

  @Test
  void threadsMayShareAMinimizerASumAndASampling() {
    FiniteSum sum = new FiniteSum(50, (i, x, total) -> total[0] += x[0] - i);
    Minimizer adam = Minimizer.of(Adam.defaults(), Schedule.cosine(0.1, 0, 2000));
    Sampling sampling = Sampling.shuffled(4, 1);
    String alone = adam.minimize(sum, sampling, new double[1]).toString();
    assertThat(
            IntStream.range(0, 8)
                .parallel()
                .mapToObj(run -> adam.minimize(sum, sampling, new double[1]).toString()))
        .containsOnly(alone);
  }
}
