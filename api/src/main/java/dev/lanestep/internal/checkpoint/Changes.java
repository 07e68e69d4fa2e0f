package dev.lanestep.internal.checkpoint;

import static java.util.stream.Collectors.joining;

import dev.lanestep.internal.step.Member;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * The differences between a file and the run that goes on, each said once for all it is true of.
 */
final class Changes {
  private static final int NAMES_SHOWN = 8;

  private final Map<String, List<String>> namesByChange = new LinkedHashMap<>();

  void add(String change) {
    namesByChange.put(change, List.of());
  }

  void add(Member member, String change) {
    namesByChange.computeIfAbsent(change, unused -> new ArrayList<>()).add(member.tensor.name);
  }

  List<String> sentences() {
    return namesByChange.entrySet().stream()
        .map(e -> e.getValue().isEmpty() ? e.getKey() : list(e.getValue()) + ": " + e.getKey())
        .toList();
  }

  static String list(List<String> names) {
    int more = names.size() - NAMES_SHOWN;
    return (names.size() == 1 ? "parameter " : "parameters ")
        + names.stream().limit(NAMES_SHOWN).collect(joining("\", \"", "\"", "\""))
        + (more > 0 ? " and " + more + " more" : "");
  }
}
