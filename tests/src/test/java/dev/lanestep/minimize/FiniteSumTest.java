package dev.lanestep.minimize;

import static dev.lanestep.minimize.MinimizerTest.assertEnded;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import dev.lanestep.Sgd;
import dev.lanestep.minimize.Result.Reason;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

final class FiniteSumTest {
  private static final Minimizer UNIT_RATE = Minimizer.of(Sgd.defaults(), 1);

  @ParameterizedTest
  @CsvSource({"10, 4", "10, 5", "10, 9", "10, 1", "10, 10", "10, 99", "1, 1"})
  void aShuffledEpochHasEveryExampleOnce(int size, int batchSize) {
    int perEpoch = (size + batchSize - 1) / batchSize;
    List<List<Integer>> batches = batches(size, Sampling.shuffled(batchSize, 7), 3 * perEpoch);
    for (int from = 0; from < batches.size(); from += perEpoch) {
      List<List<Integer>> epoch = batches.subList(from, from + perEpoch);
      assertThat(epoch.stream().flatMap(List::stream))
          .containsExactlyInAnyOrderElementsOf(IntStream.range(0, size).boxed().toList());
      assertThat(epoch.get(perEpoch - 1)).hasSize(size - (perEpoch - 1) * batchSize);
    }
  }

  @Test
  void everyOrderOfAnEpochIsEquallyLikely() {
    List<List<Integer>> batches = batches(3, Sampling.shuffled(2, 1), 2 * 6000);
    // An order and the one before it: 36 pairs, so that epochs must be independent too.
    Map<List<List<Integer>>, Integer> counts = new HashMap<>();
    for (int at = 2; at < batches.size(); at += 2) {
      counts.merge(List.of(batches.get(at - 2), batches.get(at)), 1, Integer::sum);
    }
    assertThat(counts).hasSize(36);
    assertThat(counts.values()).allSatisfy(n -> assertThat(n).isCloseTo(167, within(4 * 13)));
  }

  @Test
  void randomBatchesAreFullAndDrawUniformlyWithReplacement() {
    List<List<Integer>> batches = batches(5, Sampling.random(4, 1), 2500);
    assertThat(batches).allMatch(b -> b.size() == 4).anyMatch(b -> b.get(0).equals(b.get(1)));
    int[] counts = new int[5];
    batches.forEach(batch -> batch.forEach(example -> counts[example]++));
    assertThat(IntStream.of(counts)).allSatisfy(n -> assertThat(n).isCloseTo(2000, within(4 * 40)));
    assertThat(batches(5, Sampling.online(1), 9)).allMatch(batch -> batch.size() == 1);
  }

  @Test
  void theSeedDecidesTheBatches() {
    for (Sampling sampling : List.of(Sampling.shuffled(3, 1), Sampling.random(3, 1))) {
      assertThat(batches(50, sampling, 9))
          .isEqualTo(batches(50, sampling, 9))
          .isNotEqualTo(batches(50, Sampling.shuffled(3, 2), 9))
          .isNotEqualTo(batches(50, Sampling.random(3, 2), 9));
    }
  }

  @Test
  void neverStopsOnTheGradientOfOneSample() {
    FiniteSum mostlyFlat = new FiniteSum(100, (i, x, sum) -> sum[0] += i == 0 ? 1 : 0);
    Result result =
        UNIT_RATE.withMaxSteps(300).minimize(mostlyFlat, Sampling.shuffled(1, 1), new double[1]);
    assertEnded(result, Reason.STEP_LIMIT, 300, -3);
  }

  @Test
  void stopsWhereTheExamplesCancel() {
    FiniteSum opposed = new FiniteSum(2, (i, x, sum) -> sum[0] += i == 0 ? 5 : -5);
    assertEnded(
        UNIT_RATE.minimize(opposed, Sampling.online(1), new double[1]), Reason.CONVERGED, 0, 0);
  }

  @Test
  void testsTheWholeSumOnceAnEpoch() {
    int[] calls = {0};
    FiniteSum bowls =
        new FiniteSum(
            10,
            (i, x, sum) -> {
              calls[0]++;
              sum[0] += x[0];
            });
    Minimizer halving = Minimizer.of(Sgd.defaults(), 0.5).withTolerance(0.1);

    // Under the tolerance after four steps, but an epoch is three.
    Result result = halving.minimize(bowls, Sampling.shuffled(4, 1), new double[] {1});
    assertEnded(result, Reason.CONVERGED, 6, 1.0 / 64);
    assertThat(calls[0]).as("two epochs and three tests").isEqualTo(50);

    calls[0] = 0;
    result = halving.minimize(bowls, Sampling.fullBatch(), new double[] {1});
    assertEnded(result, Reason.CONVERGED, 4, 1.0 / 16);
    assertThat(calls[0]).as("one pass at each point").isEqualTo(50);

    // Batches that divide the sum leave no short one, so an epoch is two.
    result = halving.minimize(bowls, Sampling.shuffled(5, 1), new double[] {1});
    assertEnded(result, Reason.CONVERGED, 4, 1.0 / 16);
  }

  @Test
  void theTestedGradientIsNoPartOfARandomBatchThatIsAsLargeAsTheSum() {
    FiniteSum sum = new FiniteSum(3, (i, x, total) -> total[0] += x[0] - i * i);
    Minimizer minimizer = Minimizer.of(Sgd.defaults(), 0.1).withMaxSteps(9);
    Sampling sampling = Sampling.random(3, 1);
    assertThat(minimizer.minimize(sum, sampling, new double[1]).point())
        .isEqualTo(minimizer.withTolerance(0).minimize(sum, sampling, new double[1]).point());
  }

  /** The examples of each step. Checks on the way that the step is on their mean. */
  private static List<List<Integer>> batches(int size, Sampling sampling, int steps) {
    List<List<Integer>> batches = new ArrayList<>();
    List<Integer> batch = new ArrayList<>();
    double[] expected = {0};
    FiniteSum sum =
        new FiniteSum(
            size,
            (example, x, total) -> {
              batch.add(example);
              total[0] += example + 1;
            });
    UNIT_RATE
        .withTolerance(0)
        .withMaxSteps(steps)
        .withProgress(
            (step, x) -> {
              expected[0] -= batch.stream().mapToInt(i -> i + 1).average().orElseThrow();
              assertThat(x[0]).isCloseTo(expected[0], within(1e-9));
              batches.add(List.copyOf(batch));
              batch.clear();
              return true;
            })
        .minimize(sum, sampling, new double[1]);
    assertThat(batches).hasSize(steps);
    return batches;
  }
}
