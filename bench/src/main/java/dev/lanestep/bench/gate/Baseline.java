package dev.lanestep.bench.gate;

import com.fasterxml.jackson.core.JacksonException;
import dev.lanestep.bench.jvm.Json;
import dev.lanestep.bench.jvm.Machine;
import dev.lanestep.bench.jvm.Refusal;
import dev.lanestep.bench.timing.Row;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import org.openjdk.jmh.util.ListStatistics;

/**
 * What the regression gate measures and compares.
 *
 * @param ratios for each scenario, Lanestep's time over the yardstick's in each JVM
 */
record Baseline(Machine machine, Map<String, List<Double>> ratios) {
  /** A slowdown counts only if it is past this, and also past the spread between JVMs. */
  private static final double MARGIN = 1.12;

  private static final double CONFIDENCE = 0.98;
  static final int MIN_JVMS = 3;

  /** How much longer a scenario takes than in the baseline, with a confidence interval. */
  record Change(String scenario, double factor, double low, double high) {
    boolean slowed() {
      return factor > MARGIN && low > 1;
    }
  }

  /** Reads a baseline, refusing one that is not of this machine and these scenarios. */
  static Baseline read(Path file, Machine machine, Set<String> scenarios) throws IOException {
    String remedy = "; save one with the baseline command";
    if (!Files.isRegularFile(file)) {
      throw new Refusal("there is no baseline at " + file + remedy);
    }
    Baseline baseline;
    try {
      baseline = Json.read(file, Baseline.class);
    } catch (JacksonException e) {
      throw new Refusal(file + " is not a baseline (" + e.getOriginalMessage() + ")" + remedy);
    }
    if (baseline == null || !baseline.ratios.values().stream().allMatch(Baseline::usable)) {
      throw new Refusal(
          file + " needs " + MIN_JVMS + " positive ratios for each scenario" + remedy);
    }
    if (!baseline.machine.equals(machine)) {
      throw new Refusal(
          file + " is from " + baseline.machine + ", but this is " + machine + remedy);
    }
    if (!baseline.ratios.keySet().equals(scenarios)) {
      throw new Refusal(
          file + " has scenarios " + baseline.ratios.keySet() + ", not " + scenarios + remedy);
    }
    return baseline;
  }

  private static boolean usable(List<Double> samples) {
    return samples != null
        && samples.size() >= MIN_JVMS
        && samples.stream().allMatch(x -> x != null && x > 0 && Double.isFinite(x));
  }

  /** Compares geometric means, with the errors of both sides added in quadrature. */
  List<Change> changesTo(Baseline now) {
    return now.ratios.keySet().stream()
        .map(
            scenario -> {
              ListStatistics before = logs(scenario);
              ListStatistics after = now.logs(scenario);
              double shift = after.getMean() - before.getMean();
              double error =
                  Math.hypot(before.getMeanErrorAt(CONFIDENCE), after.getMeanErrorAt(CONFIDENCE));
              return new Change(
                  scenario, Math.exp(shift), Math.exp(shift - error), Math.exp(shift + error));
            })
        .toList();
  }

  /** Whether some scenario was past the margin in every JVM so far, so that more are needed. */
  boolean suspects(Baseline now) {
    return now.ratios.keySet().stream()
        .anyMatch(name -> now.logs(name).getMin() - logs(name).getMean() > Math.log(MARGIN));
  }

  /** Without the slowest JVM if it can be spared: one accident would widen an interval past use. */
  private ListStatistics logs(String scenario) {
    List<Double> samples = Objects.requireNonNull(ratios.get(scenario));
    return Row.statistics(
        samples.stream()
            .sorted()
            .limit(Math.max(MIN_JVMS, samples.size() - 1))
            .map(Math::log)
            .toList());
  }
}
