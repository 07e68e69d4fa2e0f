package dev.lanestep.bench.timing;

import dev.lanestep.bench.contender.Entrant;
import dev.lanestep.bench.scenario.Scenario;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.IntStream;
import org.openjdk.jmh.util.ListStatistics;

/**
 * The result of a match on one allocation.
 *
 * @param nanos each entrant's time for one call, in each round
 */
public record Row(Scenario scenario, Map<Entrant, List<Double>> nanos) {
  /** The median time of one call. */
  public double time(Entrant entrant) {
    return median(rounds(entrant));
  }

  /** The time of one call in the quickest turn. */
  public double best(Entrant entrant) {
    return statistics(rounds(entrant)).getMin();
  }

  /** How many times longer {@code a} takes than {@code b}: the median over rounds. */
  public double ratio(Entrant a, Entrant b) {
    return median(
        IntStream.range(0, rounds(a).size())
            .mapToObj(i -> rounds(a).get(i) / rounds(b).get(i))
            .toList());
  }

  public static double median(List<Double> values) {
    return statistics(values).getPercentile(50);
  }

  public static ListStatistics statistics(List<Double> values) {
    return new ListStatistics(values.stream().mapToDouble(Double::doubleValue).toArray());
  }

  private List<Double> rounds(Entrant entrant) {
    return Objects.requireNonNull(nanos.get(entrant));
  }
}
