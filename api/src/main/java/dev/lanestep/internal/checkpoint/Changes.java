package dev.lanestep.internal.checkpoint;

import static java.util.stream.Collectors.joining;

import dev.lanestep.internal.step.Averaging;
import dev.lanestep.internal.step.Member;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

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

  /** Either is null for a run that does not average its weights. */
  void noteAveraging(@Nullable Double savedDecay, @Nullable Averaging here) {
    if (savedDecay == null && here != null) {
      add("the file has no averaged weights, so the average starts from its weights");
    } else if (savedDecay != null && here == null) {
      add("the file's averaged weights are dropped; build with averageWeights to keep them");
    } else if (savedDecay != null && here != null && savedDecay != here.decay) {
      add("averageWeights is %s in the file, but %s here".formatted(savedDecay, here.decay));
    }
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
