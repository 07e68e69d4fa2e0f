package dev.lanestep.bench.report;

import dev.lanestep.bench.contender.Entrant;
import dev.lanestep.bench.timing.Row;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;

/** Rows as Markdown: the first entrant's time, then the others' times as multiples of it. */
public final class Table {
  private Table() {}

  public static String header(List<Entrant> entrants) {
    List<String> cells = new ArrayList<>(List.of("scenario", name(entrants.get(0)) + " ns/weight"));
    entrants.stream().skip(1).forEach(entrant -> cells.add(name(entrant)));
    return "\n" + join(cells) + "\n" + "|---".repeat(cells.size()) + "|";
  }

  public static String line(Row row, List<Entrant> entrants) {
    Entrant first = entrants.get(0);
    List<String> cells = new ArrayList<>(List.of(row.scenario().id()));
    cells.add(
        String.format(Locale.ROOT, "%.3f", row.time(first) / (double) row.scenario().elements()));
    entrants.stream()
        .skip(1)
        .forEach(
            entrant -> cells.add(String.format(Locale.ROOT, "%.2f", row.ratio(entrant, first))));
    return join(cells);
  }

  static String name(Entrant entrant) {
    return entrant.name().toLowerCase(Locale.ROOT).replace('_', ' ');
  }

  private static String join(List<String> cells) {
    return "| " + String.join(" | ", cells) + " |";
  }
}
