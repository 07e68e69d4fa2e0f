package dev.lanestep;

import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * What a load found, beside the values that it restored. An immutable value.
 *
 * @param metadata the strings that were saved with the file
 * @param missing the names of the parameters that were left as they were
 * @param unused the names in the file that were not loaded
 * @param changes a sentence for each difference between the file and the run that goes on
 */
public record LoadReport(
    Map<String, String> metadata, List<String> missing, List<String> unused, List<String> changes) {
  /** Copies its arguments. */
  public LoadReport {
    metadata = Collections.unmodifiableMap(new LinkedHashMap<>(metadata));
    missing = List.copyOf(missing);
    unused = List.copyOf(unused);
    changes = List.copyOf(changes);
  }
}
