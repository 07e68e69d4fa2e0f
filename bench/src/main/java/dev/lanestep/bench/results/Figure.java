package dev.lanestep.bench.results;

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.toList;

import dev.lanestep.bench.contender.Entrant;
import dev.lanestep.bench.jvm.Machine;
import dev.lanestep.bench.timing.Cliffs;
import dev.lanestep.bench.timing.Row;
import java.math.BigDecimal;
import java.math.MathContext;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.function.ToDoubleFunction;

/**
 * A line of the data file: a subject beside a yardstick that ran in the same JVMs.
 *
 * @param setting what else is true of those JVMs
 * @param value for one call, as is {@code yardstickValue}
 * @param ratio the subject's value over the yardstick's: the median over turns, then over
 *     allocations, and then over JVMs
 */
public record Figure(
    String section,
    int jdk,
    String setting,
    String scenario,
    String subject,
    String yardstick,
    String unit,
    double value,
    double yardstickValue,
    double ratio,
    double worstJvm,
    double worstAllocation,
    int jvms,
    String machine) {
  private static final MathContext DIGITS = new MathContext(4);

  /** Every way of using Lanestep beside every yardstick, and beside plain Lanestep. */
  public static List<Figure> of(String section, String setting, Machine machine, List<Row> rows) {
    List<Figure> figures = new ArrayList<>();
    for (Row row : rows) {
      for (Entrant subject : row.nanos().keySet()) {
        for (Entrant yardstick : row.nanos().keySet()) {
          if (subject.isMeasuredBy(yardstick)) {
            double ratio = row.ratio(subject, yardstick);
            figures.add(
                new Figure(
                    section,
                    machine.jdk(),
                    setting,
                    row.scenario().id(),
                    subject.id(),
                    yardstick.id(),
                    "ns",
                    row.time(subject),
                    row.time(yardstick),
                    ratio,
                    ratio,
                    ratio,
                    1,
                    machine.hardware()));
          }
        }
      }
    }
    return merge(figures, true);
  }

  static Figure of(String section, Machine machine, Cliffs.Reading reading) {
    double ratio = reading.ours() / Math.max(1, reading.theirs()); // There may be no garbage.
    return new Figure(
        section,
        machine.jdk(),
        reading.event(),
        reading.scenario().id(),
        Entrant.LANESTEP.id(),
        reading.yardstick(),
        reading.unit(),
        reading.ours(),
        reading.theirs(),
        ratio,
        ratio,
        ratio,
        1,
        machine.hardware());
  }

  /** Makes one figure of those of the same thing, from one JVM's allocations or several JVMs. */
  static List<Figure> merge(List<Figure> figures, boolean oneJvm) {
    return figures.stream()
        .collect(groupingBy(Figure::key, LinkedHashMap::new, toList()))
        .values()
        .stream()
        .map(same -> same.get(0).summarize(same, oneJvm))
        .toList();
  }

  private Figure summarize(List<Figure> same, boolean oneJvm) {
    double middle = median(same, Figure::ratio);
    return new Figure(
        section,
        jdk,
        setting,
        scenario,
        subject,
        yardstick,
        unit,
        median(same, Figure::value),
        median(same, Figure::yardstickValue),
        middle,
        oneJvm ? middle : max(same, Figure::worstJvm),
        max(same, Figure::worstAllocation),
        oneJvm ? 1 : same.size(),
        machine);
  }

  private List<String> key() {
    return List.of(setting, scenario, subject, yardstick, unit);
  }

  private static double median(List<Figure> figures, ToDoubleFunction<Figure> column) {
    return round(Row.median(figures.stream().map(column::applyAsDouble).toList()));
  }

  private static double max(List<Figure> figures, ToDoubleFunction<Figure> column) {
    return round(figures.stream().mapToDouble(column).max().orElseThrow());
  }

  private static double round(double value) {
    return new BigDecimal(value, DIGITS).doubleValue();
  }

  /** For the console. */
  public String line() {
    return String.format(
        Locale.ROOT,
        "%-30s %-11s %12.0f %s, %5.2fx %s (worst %.2f) %s",
        scenario,
        subject,
        value,
        unit,
        ratio,
        yardstick,
        worstJvm,
        setting);
  }
}
