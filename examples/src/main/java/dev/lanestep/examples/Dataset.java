package dev.lanestep.examples;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.URL;
import java.util.List;
import org.apache.commons.csv.CSVFormat;
import org.apache.commons.csv.CSVParser;

/** The tables of numbers that ship with the examples. Their credits are in a README beside them. */
final class Dataset {
  private static final CSVFormat WITH_HEADER = CSVFormat.DEFAULT.builder().setHeader().get();

  private Dataset() {}

  static List<double[]> rows(String name) {
    URL file = requireNonNull(Dataset.class.getResource(name), name);
    try (CSVParser parser = CSVParser.parse(file, UTF_8, WITH_HEADER)) {
      return parser.stream()
          .map(row -> row.stream().mapToDouble(Double::parseDouble).toArray())
          .toList();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
