package dev.lanestep.spark;

import dev.lanestep.LoadReport;
import dev.lanestep.Parameter;
import dev.lanestep.Weights;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;

/** What a checkpoint's metadata says of its run. */
final class SavedFacts {
  /** The frozen parameter in which older files have the facts, as 32-bit words. */
  private static final String PARAMETER = "spark run";

  private static final String OPTION = "spark.option.";
  private static final int PARAMETER_LENGTH = 14;
  private static final int FUNCTION_SLOT = 2;

  /** Each with its place in the frozen parameter. One without words there is optional. */
  enum Fact {
    STEPS(0, 2),
    BATCH_SIZE(3, 1),
    REPLACEMENT(5, 1),
    SEED(6, 2),
    EXAMPLES(8, 2),
    LAYOUT(10, 2),
    FINGERPRINT(12, 2),
    PARTITIONS(0, 0),
    /** {@link Census#digest}. */
    CONTENTS(0, 0),
    /** The bits of {@link FunctionCheck#at}. */
    FUNCTION(0, 0),
    /** The bits of {@link FunctionCheck#onSample}. */
    SAMPLED_FUNCTION(0, 0);

    private final int at;
    private final int words;

    Fact(int at, int words) {
      this.at = at;
      this.words = words;
    }

    private String key() {
      return "spark." + name().toLowerCase(Locale.ROOT);
    }
  }

  private final Map<Fact, Long> values = new EnumMap<>(Fact.class);
  private final Map<String, String> options = new TreeMap<>();

  void read(Path file, LoadReport report) throws IOException {
    if (report.unused().equals(List.of(PARAMETER))) {
      readParameter(file);
    } else if (report.unused().isEmpty()) {
      readMetadata(file, report.metadata());
    } else {
      throw foreign(file, "it has the parameters " + report.unused());
    }
  }

  /** Returns a sentence for each option that had another value. */
  List<String> replaceOptions(Map<String, String> now) {
    List<String> changes = new ArrayList<>();
    now.forEach(
        (name, value) -> {
          String before = options.put(OPTION + name, value);
          if (before != null && !before.equals(value)) {
            changes.add("%s was %s, and is %s here".formatted(name, before, value));
          }
        });
    return changes;
  }

  int partitions() {
    return (int) get(Fact.PARTITIONS);
  }

  boolean has(Fact fact) {
    return values.containsKey(fact);
  }

  long get(Fact fact) {
    return values.getOrDefault(fact, 0L);
  }

  double getDouble(Fact fact) {
    return Double.longBitsToDouble(get(fact));
  }

  void set(Fact fact, long value) {
    values.put(fact, value);
  }

  void setDouble(Fact fact, double value) {
    set(fact, Double.doubleToLongBits(value));
  }

  Map<String, String> metadata() {
    Map<String, String> metadata = new LinkedHashMap<>(options);
    values.forEach((fact, value) -> metadata.put(fact.key(), value.toString()));
    return metadata;
  }

  private void readMetadata(Path file, Map<String, String> metadata) throws IOException {
    options.putAll(metadata);
    options.keySet().removeIf(key -> !key.startsWith(OPTION));
    for (Fact fact : Fact.values()) {
      if (fact.words > 0 || metadata.containsKey(fact.key())) {
        try {
          set(fact, Long.parseLong(metadata.getOrDefault(fact.key(), "")));
        } catch (NumberFormatException e) {
          throw new IOException(foreign(file, "it has no number " + fact.key()).getMessage(), e);
        }
      }
    }
  }

  private void readParameter(Path file) throws IOException {
    double[] slots = new double[PARAMETER_LENGTH];
    Weights.load(file, List.of(Parameter.of(PARAMETER, slots, new double[slots.length])));
    for (Fact fact : Fact.values()) {
      for (int word = 0; word < fact.words; word++) {
        set(fact, get(fact) << Integer.SIZE | (long) slots[fact.at + word]);
      }
    }
    if (slots[FUNCTION_SLOT] != 0) {
      setDouble(Fact.FUNCTION, slots[FUNCTION_SLOT]);
    }
  }

  private static IOException foreign(Path file, String cause) {
    return new IOException(
        "cannot resume from %s: no Spark run saved it, as %s; for a new run, name another file"
            .formatted(file, cause));
  }
}
