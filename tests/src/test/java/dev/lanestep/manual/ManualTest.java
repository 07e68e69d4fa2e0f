package dev.lanestep.manual;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Compiles and runs the manual's Java, and follows its links. */
class ManualTest {
  /** These need a project of their own, which InstallIT builds; FineTuningPageTest has the last. */
  private static final Set<String> RUN_ELSEWHERE =
      Set.of(
          "docs/djl.md", "docs/dl4j.md", "docs/tribuo.md", "docs/spark.md", "docs/fine-tuning.md");

  private static final Pattern LINK = Pattern.compile("]\\((?!https:)([^)#]*)#?([^)]*)\\)");

  @TempDir Path folder;

  static List<Page> pages() throws IOException {
    try (Stream<Path> docs = Files.list(Page.PROJECT.resolve("docs"))) {
      return Stream.concat(
              Stream.of("README.md", "CONTRIBUTING.md", "CHANGELOG.md"),
              docs.map(file -> "docs/" + file.getFileName()))
          .filter(path -> path.endsWith(".md"))
          .sorted()
          .map(Page::new)
          .toList();
    }
  }

  @ParameterizedTest
  @MethodSource("pages")
  void theSnippetsRunToTheirEnd(Page page) throws Exception {
    if (!page.lines().isEmpty() && !RUN_ELSEWHERE.contains(page.path())) {
      assertThat(page.run(folder, Trainer.class, "true")).isEqualTo(true);
    }
  }

  @ParameterizedTest
  @MethodSource("pages")
  void everyLinkLeadsToAFileAndItsHeading(Page page) throws IOException {
    Path from = Page.PROJECT.resolve(page.path());
    for (MatchResult link : LINK.matcher(page.text()).results().toList()) {
      Path target = link.group(1).isEmpty() ? from : from.resolveSibling(link.group(1));
      assertThat(target).exists();
      if (!link.group(2).isEmpty()) {
        assertThat(anchors(target)).as(link.group()).contains(link.group(2));
      }
    }
  }

  @Test
  void theReadmeFindsTheMinimum() throws Exception {
    assertThat((float[]) new Page("README.md").run(folder, Trainer.class, "weights"))
        .containsExactly(new float[] {1, 1}, within(0.01f));
  }

  @Test
  void aSecondRunOfTheCheckpointPageResumesAndTakesNoStep() throws Exception {
    Page page = new Page("docs/checkpoints.md");
    float[] trained = (float[]) page.run(folder, Trainer.class, "weights");

    assertThat(trained[0]).isCloseTo(1, within(0.1f));
    assertThat(page.run(folder, Trainer.class, "weights")).isEqualTo(trained);
    assertThat(page.run(folder, Trainer.class, "gradient")).isEqualTo(new float[trained.length]);
  }

  private static List<String> anchors(Path page) throws IOException {
    return Files.readAllLines(page).stream()
        .filter(line -> line.startsWith("#"))
        .map(line -> line.toLowerCase(Locale.ROOT).replaceAll("[^\\w -]", "").strip())
        .map(heading -> heading.replace(' ', '-'))
        .toList();
  }
}
