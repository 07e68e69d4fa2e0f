package dev.lanestep.minimize;

import static dev.lanestep.minimize.MinimizerTest.assertEnded;
import static dev.lanestep.minimize.MinimizerTest.assertRefused;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import dev.lanestep.Schedule;
import dev.lanestep.minimize.Result.Reason;
import java.util.Arrays;
import java.util.PrimitiveIterator;
import java.util.Random;
import org.junit.jupiter.api.Test;

/** The laws of the error are tested with the root-finding example, which measures them. */
final class RobbinsMonroTest {
  @Test
  void withTheBestGainALinearProblemGivesTheRunningMean() {
    double[] noise = new Random(1).doubles(1000).toArray();
    PrimitiveIterator.OfDouble stream = Arrays.stream(noise).iterator();

    Result result = RobbinsMonro.solve(x -> 4 * (x - stream.nextDouble()), 8, 100, 0.25, 1000);

    double mean = Arrays.stream(noise).average().orElseThrow();
    assertThat(result.point()[0]).isCloseTo(2 + mean, within(1e-12));
    assertThat(stream.hasNext()).as("observations left over").isFalse();
  }

  @Test
  void followsTheRecurrenceOnAStream() {
    Random stream = new Random(1);
    Result result = RobbinsMonro.solve(x -> stream.nextGaussian() <= x ? 1 : 0, 0.9, 1, 6, 100_000);

    Random same = new Random(1);
    double x = 1;
    for (int k = 1; k <= 100_000; k++) {
      x -= 6.0 / k * ((same.nextGaussian() <= x ? 1 : 0) - 0.9);
    }
    assertThat(result.point()[0]).isCloseTo(x, within(1e-12));
  }

  /** With plain c / k, one early step can land so far in the tail that it shows for a long time. */
  @Test
  void findsAFarQuantileWithGainsThatStartSmall() {
    Random stream = new Random(1);
    Schedule gains = step -> 6.0 / ((double) step + 50);
    Result result =
        RobbinsMonro.solve(x -> stream.nextGaussian() <= x ? 1 : 0, 0.9, 1, gains, 100_000);
    double standardError = Math.sqrt(0.9 * 0.1 / 100_000) / 0.1755; // The density there.
    assertThat(result.point()[0]).isCloseTo(1.28155, within(4 * standardError));
  }

  @Test
  void anObservationOnTargetDoesNotEndTheRun() {
    assertEnded(RobbinsMonro.solve(x -> 3, 3, 1, 1, 50), Reason.STEP_LIMIT, 50, 1);
  }

  @Test
  void takesAnyGains() {
    Result result = RobbinsMonro.solve(x -> x, 8, 0, Schedule.constant(0.5), 3);
    assertEnded(result, Reason.STEP_LIMIT, 3, 7);
  }

  @Test
  void anObservationThatIsNotANumberIsDivergence() {
    assertEnded(RobbinsMonro.solve(Math::sqrt, 0, 4, 3, 50), Reason.DIVERGED, 1, -2);
  }

  @Test
  void refusesBadArguments() {
    assertRefused("target", () -> RobbinsMonro.solve(x -> x, Double.NaN, 0, 1, 1));
    assertRefused("start", () -> RobbinsMonro.solve(x -> x, 0, Double.NaN, 1, 1));
    assertRefused("c must", () -> RobbinsMonro.solve(x -> x, 0, 0, 0, 1));
    assertRefused("step limit", () -> RobbinsMonro.solve(x -> x, 0, 0, 1, -1));
  }
}
