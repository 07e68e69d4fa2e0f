package dev.lanestep.bench.results;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lanestep.bench.contender.Entrant;
import dev.lanestep.bench.jvm.Machine;
import dev.lanestep.bench.scenario.Scenario;
import dev.lanestep.bench.timing.Row;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ResultsTest {
  /** One JVM, in which the loop takes 10 on every allocation. */
  private static Figure jvm(String section, int jdk, Double... ourTimes) {
    Scenario scenario = Scenario.parse("bare/adamw/77/1");
    List<Row> rows =
        Arrays.stream(ourTimes)
            .map(
                t ->
                    new Row(
                        scenario,
                        Map.of(Entrant.LANESTEP, List.of(t), Entrant.LOOP, List.of(10.0))))
            .toList();
    List<Figure> figures = Figure.of(section, "a, b", new Machine(jdk, "vm", "cpu", 2, "x"), rows);
    assertThat(figures).hasSize(1);
    return figures.get(0);
  }

  @ParameterizedTest
  @ValueSource(strings = {"README.md", "docs/performance.md"})
  void thePublishedFiguresAreTheDataFiles(String page) throws IOException {
    Path root = Path.of("..");
    assertThat(Files.readString(root.resolve(page)))
        .as("rewrite it with mvn -q -Pbench -Dbench=pages")
        .isEqualTo(new Pages(root).text(page))
        .doesNotContain("not measured");
  }

  @Test
  void aFigureHasTheMedianTheWorstJvmAndTheWorstAllocation() {
    Figure figure =
        Figure.merge(
                List.of(
                    jvm("s", 17, 10.0, 11.0, 30.0), jvm("s", 17, 12.0), jvm("s", 17, 15.0, 15.0)),
                false)
            .get(0);
    assertThat(Stream.of(figure.ratio(), figure.worstJvm(), figure.worstAllocation()))
        .containsExactly(1.2, 1.5, 3.0);
    assertThat(figure.jvms()).isEqualTo(3);
  }

  @Test
  void aSectionReplacesOnlyItsOwnRowsOnItsOwnJdk(@TempDir Path folder) throws IOException {
    DataFile data = new DataFile(folder.resolve("data.csv"));
    data.replace(List.of(jvm("a", 17, 1.0), jvm("a", 25, 2.0), jvm("b", 17, 3.0)));
    data.replace(List.of(jvm("a", 17, 4.0)));
    assertThat(data.read())
        .containsExactly(jvm("a", 17, 4.0), jvm("a", 25, 2.0), jvm("b", 17, 3.0));
  }
}
