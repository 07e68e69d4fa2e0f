package dev.lanestep.bench.contender;

import dev.lanestep.bench.scenario.Data;
import dev.lanestep.bench.scenario.Scenario;
import dev.lanestep.bench.scenario.Work;
import java.util.List;

/** Checks that the contenders of a scenario compute the same update. */
public final class Agreement {
  /** Two, so that state is read back as well as written. */
  private static final int STEPS = 2;

  private Agreement() {}

  public static void check(Scenario scenario, List<Entrant> entrants, List<Contender> contenders) {
    int[] lengths = scenario.lengths();
    int length = scenario.work() == Work.SPARSE ? Data.SPARSE_WIDTH : lengths[lengths.length - 1];
    int[] samples = {0, 1, length / 3, length / 2, length - 2, length - 1};
    double[] expected = changes(scenario, contenders.get(0), samples);
    boolean comparable = entrants.get(0).computesTheUpdate();
    for (int c = 1; c < contenders.size(); c++) {
      Entrant entrant = entrants.get(c);
      double[] actual = changes(scenario, contenders.get(c), samples);
      double tolerance = Math.max(entrant.tolerance(), entrants.get(0).tolerance());
      for (int i = 0; i < samples.length && comparable && entrant.computesTheUpdate(); i++) {
        if (!(Math.abs(actual[i] - expected[i]) < tolerance * Math.abs(expected[i]))) {
          throw new IllegalStateException(
              "%s: %s moves weight %d by %s, but %s by %s"
                  .formatted(
                      scenario.id(), entrant, samples[i], actual[i], entrants.get(0), expected[i]));
        }
      }
    }
  }

  private static double[] changes(Scenario scenario, Contender contender, int[] samples) {
    double[] changes = new double[samples.length];
    for (int i = 0; i < samples.length; i++) {
      changes[i] = -contender.weight(samples[i]);
    }
    for (int step = 0; step < STEPS; step++) {
      contender.step();
      if (scenario.work() == Work.WHOLE) {
        contender.refill();
      }
    }
    for (int i = 0; i < samples.length; i++) {
      changes[i] += contender.weight(samples[i]);
    }
    return changes;
  }
}
