package dev.lanestep.bench.results;

import static java.util.stream.Collectors.joining;

import dev.lanestep.bench.jvm.Refusal;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.Function;

/** Writes the tables of the README and the manual, between their markers. */
public final class Pages {
  public static final String DATA = "docs/performance.csv";

  private static final String BEGIN = "<!-- Written by the benchmarks' publish command. -->\n";
  private static final String END = "<!-- End of what it writes. -->\n";

  /**
   * A row of a table.
   *
   * @param key the section, setting, scenario, subject and yardstick of its figure
   */
  private record Line(String work, String beside, String key, Function<Figure, String> cell) {
    Line(String work, String beside, String key) {
      this(work, beside, key, figure -> speed(figure.ratio()));
    }
  }

  private static final String LOOP = "a plain loop";
  private static final String TORCH = "PyTorch";

  private static final List<Line> HEADLINES =
      List.of(
          new Line("Whole step, in cache", TORCH, "whole||whole/adamw/30011/1|lanestep|pytorch"),
          new Line(
              "Whole step, ResNet-50", TORCH, "whole||whole/adamw/resnet50/1|lanestep|pytorch"),
          new Line("Whole step, GPT-2 small", TORCH, "whole||whole/adamw/gpt2/1|lanestep|pytorch"),
          new Line(
              "Whole step, GPT-2 small, bfloat16 state",
              TORCH,
              "whole||whole/adamw/gpt2/1|bfloat16|pytorch"),
          new Line(
              "Whole step, GPT-2 small, 8-bit state",
              TORCH,
              "whole||whole/adamw/gpt2/1|int8|pytorch"),
          new Line(
              "Whole step, GPT-2 small, two threads",
              TORCH,
              "whole||whole/adamw/gpt2/2|lanestep|pytorch"),
          new Line(
              "Update alone",
              LOOP,
              "rules||bare/adamw/30011/1|lanestep|loop",
              Pages::speedAndWorst));

  private static final List<Line> DETAILS =
      List.of(
          new Line(
              "Update alone, SGD with momentum",
              LOOP,
              "rules||bare/momentum/30011/1|lanestep|loop",
              Pages::speedAndWorst),
          new Line(
              "`Adafactor`, 4,096 x 4,096",
              TORCH,
              "peers||bare/adafactor/4096by4096/1|lanestep|pytorch"),
          new Line("3,000 tensors of 96", TORCH, "peers||bare/adamw/3000x96/1|lanestep|pytorch"),
          new Line(
              "1,000 sparse rows of 64, Adam",
              TORCH,
              "peers||sparse/adam/100000/1|lanestep|pytorch"),
          new Line("Native buffers", "arrays", "storage||bare/adamw/30016/1|buffers|lanestep"),
          new Line(
              "`float[][]` with rows of 64",
              "a flat array",
              "storage||bare/adamw/30016/1|rows64|lanestep"),
          new Line(
              "Each of a step's 100 `Updater` calls on 16 weights",
              LOOP,
              "steps||bare/adamw/100x16/1|updater|loop",
              f -> String.format(Locale.ROOT, "%+.0f ns", (f.value() - f.yardstickValue()) / 100)),
          new Line("Without the flag: slices", LOOP, "scalar||bare/adamw/30011/1|slices|loop"),
          new Line(
              "Without the flag: `clipValue`", LOOP, "scalar||bare/adamw/30011/1|clip_value|loop"),
          new Line("Without the flag: buffers", LOOP, "scalar||bare/adamw/30011/1|buffers|loop"),
          new Line(
              "Without the flag: bfloat16 state",
              LOOP,
              "scalar||bare/adamw/30011/1|bfloat16|loop"));

  private static final Map<String, List<List<Line>>> TABLES =
      Map.of("README.md", List.of(HEADLINES), "docs/performance.md", List.of(HEADLINES, DETAILS));

  private final Path root;
  private final List<Figure> figures;

  /** The pages of the checkout at {@code root}, as its data file would have them. */
  public Pages(Path root) throws IOException {
    this.root = root;
    figures = new DataFile(root.resolve(DATA)).read();
  }

  public void write() throws IOException {
    for (String page : TABLES.keySet()) {
      Files.writeString(root.resolve(page), text(page));
    }
    Chart.draw(figures, root.resolve("docs/images/throughput.png"));
  }

  String text(String page) throws IOException {
    String text = Files.readString(root.resolve(page));
    int begin = text.indexOf(BEGIN);
    int end = text.indexOf(END, begin);
    if (begin < 0 || end < 0) {
      throw new Refusal(page + " needs these two lines around its table:\n" + BEGIN + END);
    }
    List<Line> lines = TABLES.getOrDefault(page, List.of()).stream().flatMap(List::stream).toList();
    return text.substring(0, begin) + BEGIN + "\n" + table(lines) + "\n" + text.substring(end);
  }

  private String table(List<Line> lines) {
    List<Integer> jdks = figures.stream().map(Figure::jdk).distinct().sorted().toList();
    StringBuilder table = new StringBuilder("| Work | Speed beside |");
    jdks.forEach(jdk -> table.append(" JDK ").append(jdk).append(" |"));
    table.append('\n').append("|---".repeat(2 + jdks.size())).append("|\n");
    for (Line line : lines) {
      table.append("| ").append(line.work).append(" | ").append(line.beside).append(" |");
      jdks.forEach(jdk -> table.append(' ').append(cell(line, jdk)).append(" |"));
      table.append('\n');
    }
    String machines = figures.stream().map(Figure::machine).distinct().collect(joining(" and "));
    return table + "\nMeasured on " + machines + ".\n";
  }

  private String cell(Line line, int jdk) {
    return figures.stream()
        .filter(f -> f.jdk() == jdk && key(f).equals(line.key))
        .findFirst()
        .map(line.cell)
        .orElse("not measured");
  }

  private static String key(Figure f) {
    return String.join("|", f.section(), f.setting(), f.scenario(), f.subject(), f.yardstick());
  }

  private static String speedAndWorst(Figure f) {
    return f.jvms() == 1
        ? speed(f.ratio())
        : speed(f.ratio()) + " (" + speed(f.worstJvm()) + " in the worst of " + f.jvms() + " JVMs)";
  }

  private static String speed(double timeRatio) {
    return String.format(Locale.ROOT, timeRatio < 0.5 ? "%.1fx" : "%.2fx", 1 / timeRatio);
  }
}
