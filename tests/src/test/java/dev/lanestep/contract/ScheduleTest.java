package dev.lanestep.contract;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.within;

import dev.lanestep.Schedule;
import java.util.List;
import java.util.stream.LongStream;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

final class ScheduleTest {
  @Test
  void eachScheduleFollowsItsFormula() {
    assertRates(Schedule.constant(0.3), 0.3, 0.3, 0.3);
    assertRates(Schedule.inverseTime(6), 6, 3, 2, 1.5);
    assertRates(Schedule.stepDecay(8, 0.5, 2), 8, 8, 4, 4, 2);
    assertRates(Schedule.exponentialDecay(9, 1.0 / 3), 9, 3, 1, 1.0 / 3);
    assertRates(Schedule.linear(5, 1, 4), 5, 4, 3, 2, 1, 1);
    assertRates(Schedule.linear(0, 1, 2), 0, 0.5, 1, 1);
    assertRates(Schedule.cosine(5, 1, 3), 5, 4, 2, 1, 1, 1);
  }

  @Test
  void warmUpRisesToTheFirstRateAndThenStartsTheSchedule() {
    assertRates(Schedule.inverseTime(8).withWarmUp(3), 2, 4, 6, 8, 4);
    assertRates(Schedule.inverseTime(8).withWarmUp(0), 8, 4);
    Schedule lambda = step -> 2.0 + (double) step;
    assertRates(lambda.withWarmUp(1), 1, 2, 3);
  }

  @Test
  void ratesStayInRangeAtAnyStep() {
    List<Schedule> schedules =
        List.of(
            Schedule.inverseTime(1),
            Schedule.stepDecay(1, 0.1, 3),
            Schedule.exponentialDecay(1, 1),
            Schedule.linear(1, 0, Long.MAX_VALUE),
            Schedule.cosine(1, 0, Long.MAX_VALUE),
            Schedule.constant(1).withWarmUp(Long.MAX_VALUE));
    for (long step : new long[] {0, 1L << 31, 1L << 53, Long.MAX_VALUE - 1, Long.MAX_VALUE}) {
      assertThat(schedules).allSatisfy(s -> assertThat(s.rate(step)).isBetween(0.0, 1.0));
    }
    assertThat(Schedule.stepDecay(1, 0.5, 1L << 32).rate(1L << 33)).isEqualTo(0.25);
  }

  @ParameterizedTest
  @ValueSource(doubles = {-1, Double.NaN, Double.POSITIVE_INFINITY})
  void refusesABadRate(double bad) {
    assertRefused("constant: the rate", () -> Schedule.constant(bad));
    assertRefused("inverseTime: the rate", () -> Schedule.inverseTime(bad));
    assertRefused("stepDecay: the rate", () -> Schedule.stepDecay(bad, 0.5, 1));
    assertRefused("exponentialDecay: the rate", () -> Schedule.exponentialDecay(bad, 0.5));
    assertRefused("linear: the start", () -> Schedule.linear(bad, 0, 1));
    assertRefused("cosine: the end", () -> Schedule.cosine(1, bad, 1));
  }

  @ParameterizedTest
  @ValueSource(doubles = {0, 1.01, Double.NaN})
  void refusesABadFactor(double bad) {
    assertRefused("stepDecay: the factor", () -> Schedule.stepDecay(1, bad, 1));
    assertRefused("exponentialDecay: the factor", () -> Schedule.exponentialDecay(1, bad));
  }

  @Test
  void refusesTooFewSteps() {
    assertRefused("stepDecay: the period", () -> Schedule.stepDecay(1, 0.5, 0));
    assertRefused("linear: the steps", () -> Schedule.linear(1, 0, -1));
    assertRefused("cosine: the steps", () -> Schedule.cosine(1, 0, -1));
    assertRefused("withWarmUp: the steps", () -> Schedule.constant(1).withWarmUp(-1));
  }

  @Test
  void warmUpStableAndDecayAreOneExpression() {
    Schedule schedule = Schedule.constant(3).withWarmUp(2).then(4, Schedule.linear(3, 0, 3));
    assertRates(schedule, 1, 2, 3, 3, 3, 2, 1, 0, 0);
  }

  @Test
  void oneCycleIsOneExpression() {
    assertRates(Schedule.cosine(1, 5, 2).then(2, Schedule.cosine(5, 0, 2)), 1, 3, 5, 2.5, 0, 0);
  }

  @Test
  void aWarmUpBeforeNoStepsStillLeadsToTheStart() {
    assertRates(Schedule.cosine(11, 0, 0).withWarmUp(10), 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 0);
    assertRates(Schedule.constant(9).then(0, Schedule.linear(3, 0, 0)).withWarmUp(2), 1, 2, 0);
  }

  @Test
  void aPartThatWouldNeverRunIsRefused() {
    Schedule one = Schedule.constant(1);
    assertRefused("then: the step", () -> one.then(-1, one));
    assertRefused("then: the step", () -> one.then(500, one).then(200, one));
    assertRefused("then: the step", () -> one.then(500, one).withWarmUp(10).then(509, one));
  }

  private static void assertRates(Schedule schedule, double... expected) {
    assertThat(LongStream.range(0, expected.length).mapToDouble(schedule::rate).toArray())
        .containsExactly(expected, within(1e-14));
  }

  private static void assertRefused(String argument, ThrowingCallable call) {
    assertThatIllegalArgumentException().isThrownBy(call).withMessageStartingWith(argument);
  }
}
