package dev.lanestep.bench.results;

import com.fasterxml.jackson.databind.MapperFeature;
import com.fasterxml.jackson.databind.MappingIterator;
import com.fasterxml.jackson.dataformat.csv.CsvMapper;
import com.fasterxml.jackson.dataformat.csv.CsvSchema;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;

/** The figures as CSV. */
public record DataFile(Path file) {
  private static final CsvMapper MAPPER =
      CsvMapper.builder().disable(MapperFeature.SORT_PROPERTIES_ALPHABETICALLY).build();
  private static final CsvSchema SCHEMA = MAPPER.schemaFor(Figure.class).withHeader();

  public List<Figure> read() throws IOException {
    try (MappingIterator<Figure> lines =
        MAPPER.readerFor(Figure.class).with(SCHEMA).readValues(file.toFile())) {
      return lines.readAll();
    }
  }

  /** Puts these in place of all that their sections had on their JDKs. */
  public void replace(List<Figure> fresh) throws IOException {
    List<Figure> figures = new ArrayList<>(Files.exists(file) ? read() : List.of());
    figures.removeIf(
        old ->
            fresh.stream()
                .anyMatch(f -> f.section().equals(old.section()) && f.jdk() == old.jdk()));
    figures.addAll(fresh);
    figures.sort(Comparator.comparing(Figure::section).thenComparingInt(Figure::jdk));
    Files.createDirectories(file.toAbsolutePath().getParent());
    Files.writeString(file, MAPPER.writer(SCHEMA).writeValueAsString(figures));
  }
}
