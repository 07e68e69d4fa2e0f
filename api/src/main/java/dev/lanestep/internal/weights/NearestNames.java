package dev.lanestep.internal.weights;

import java.util.Collection;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** Suggests what a missing name was meant to be. */
final class NearestNames {
  private static final int SUGGESTIONS = 3;

  /** Only so much of the end of a name is compared, which bounds the work. */
  private static final int LONGEST = 200;

  private NearestNames() {}

  /** The nearest few, in quotes. */
  static String to(String missing, Collection<String> names) {
    return names.stream()
        .map(name -> Map.entry(name, distance(end(missing), end(name))))
        .sorted(Map.Entry.comparingByValue())
        .limit(SUGGESTIONS)
        .map(near -> '"' + near.getKey() + '"')
        .collect(Collectors.joining(", "));
  }

  private static String end(String name) {
    return name.substring(Math.max(0, name.length() - LONGEST));
  }

  /** The edit distance, but a prefix of any length, the commonest mistake, is less than an edit. */
  private static double distance(String a, String b) {
    if (a.endsWith(b) || b.endsWith(a)) {
      return Math.abs(a.length() - b.length()) / (LONGEST + 1.0);
    }
    int[] row = IntStream.rangeClosed(0, b.length()).toArray();
    for (int i = 0; i < a.length(); i++) {
      int diagonal = row[0]++;
      for (int j = 0; j < b.length(); j++) {
        int replaced = diagonal + (a.charAt(i) == b.charAt(j) ? 0 : 1);
        diagonal = row[j + 1];
        row[j + 1] = Math.min(replaced, 1 + Math.min(row[j], diagonal));
      }
    }
    return row[b.length()];
  }
}
