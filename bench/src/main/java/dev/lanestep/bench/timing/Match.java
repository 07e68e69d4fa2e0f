package dev.lanestep.bench.timing;

import dev.lanestep.bench.contender.Entrant;
import dev.lanestep.bench.scenario.Scenario;
import dev.lanestep.bench.scenario.Work;
import java.util.List;

/** A scenario and those who take turns at it. */
public record Match(Scenario scenario, List<Entrant> entrants) {
  /** Past this many weights, allocating takes longer than timing does. */
  private static final long LARGE = 2_000_000;

  public static Match of(String scenario, Entrant... entrants) {
    return new Match(Scenario.parse(scenario), List.of(entrants));
  }

  boolean outgrowsCache() {
    return scenario.weights() > LARGE;
  }

  /** The same loops on little memory, on which they get compiled sooner. */
  Match rehearsal() {
    String small = scenario.work() == Work.SPARSE ? "5000" : "65600";
    return scenario.weights() > 100_000 ? new Match(scenario.withShape(small), entrants) : this;
  }
}
