package dev.lanestep.bench;

import dev.lanestep.bench.jvm.Jvm;
import dev.lanestep.bench.jvm.Refusal;
import dev.lanestep.bench.results.DataFile;
import dev.lanestep.bench.results.Figure;
import dev.lanestep.bench.results.Pages;
import dev.lanestep.bench.results.Section;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(
    name = "publish",
    mixinStandardHelpOptions = true,
    description = "Measures the published figures, and rewrites their data file, tables and chart.")
final class PublishCommand implements Callable<Integer> {
  private static final Path PUBLISHED = Path.of(Pages.DATA);

  @Option(names = "--jdk", split = ",", description = "The homes of the JDKs to use (this one).")
  List<Path> jdks = List.of(Jvm.currentHome());

  @Option(names = "--section", split = ",", description = "Only these: ${COMPLETION-CANDIDATES}.")
  List<Section> sections = List.of(Section.values());

  @Option(names = "--jvms", description = "At most so many JVMs for a figure.")
  int maxJvms = Integer.MAX_VALUE;

  @Option(names = "--max-weights", description = "Leaves out larger models.")
  long maxWeights = Long.MAX_VALUE;

  @Option(names = "--data", description = "Writes to this file, and leaves the pages alone.")
  Path data = PUBLISHED;

  @Override
  public Integer call() throws IOException, InterruptedException {
    if (maxJvms < 1 || maxWeights < 1) {
      throw new Refusal("--jvms and --max-weights must be at least 1");
    }
    List<Jvm> jvms = jdks.stream().map(Jvm::of).toList();
    for (Section section : sections) {
      for (Jvm jvm : jvms) {
        long start = System.nanoTime();
        List<Figure> figures = section.measure(jvm, maxJvms, maxWeights);
        new DataFile(data).replace(figures);
        long seconds = (System.nanoTime() - start) / 1_000_000_000;
        System.out.println("\n== " + section.id() + " on " + jvm.home() + ": " + seconds + " s");
        figures.forEach(figure -> System.out.println(figure.line()));
      }
    }
    if (data.equals(PUBLISHED)) {
      new Pages(Path.of("")).write();
    }
    return 0;
  }
}
