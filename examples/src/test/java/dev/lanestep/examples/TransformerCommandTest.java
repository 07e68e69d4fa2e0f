package dev.lanestep.examples;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;

import dev.lanestep.StatePrecision;
import dev.lanestep.examples.TransformerTraining.Method;
import dev.lanestep.examples.TransformerTraining.Settings;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.condition.DisabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

final class TransformerCommandTest {
  private static final String SENTENCE = "the naïve 🦊 jumps. ";

  @TempDir private Path folder;
  private Path text;

  @BeforeEach
  void writeText() throws IOException {
    text = Files.writeString(folder.resolve("text.txt"), SENTENCE.repeat(50));
  }

  @Test
  @Timeout(300)
  @DisabledOnOs(value = OS.WINDOWS, disabledReason = "A signal from a program runs no hook there.")
  void learnsAndAfterCtrlCResumesExactly() throws Exception {
    List<String> whole = Printed.by(arguments("whole", "--steps=40"));
    assertThat(whole.get(whole.size() - 1)).contains(SENTENCE);
    assertThat(folder.resolve("whole/transformer.png")).isNotEmptyFile();

    List<String> command = new ArrayList<>();
    command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
    command.addAll(List.of("-cp", System.getProperty("java.class.path"), Examples.class.getName()));
    command.addAll(List.of(arguments("cut", "--steps=40")));
    Process child = new ProcessBuilder(command).redirectErrorStream(true).start();
    String step;
    try (var lines = child.inputReader(UTF_8)) {
      assertThat(lines.lines().anyMatch(line -> line.matches("step +3/40.*"))).isTrue();
      child.toHandle().destroy(); // Ends the JVM through its hooks, as Ctrl-C does.
      List<String> rest = lines.lines().toList();
      assertThat(rest).last().asString().startsWith("saved at step");
      step = rest.get(rest.size() - 1).replaceAll("\\D", "");
    } finally {
      child.destroyForcibly();
    }

    assertThat(Printed.by(arguments("cut", "--steps=40"))).contains("resumed at step " + step);
    for (String file : List.of("run.safetensors", "weights.safetensors", "transformer.png")) {
      assertThat(folder.resolve("cut/" + file))
          .hasSameBinaryContentAs(folder.resolve("whole/" + file));
    }
  }

  @ParameterizedTest
  @EnumSource
  void everyRuleLearnsWithCompactState(Method method) throws IOException {
    var run =
        new TransformerTraining(
            new Text(SENTENCE.repeat(50), 17),
            new Settings(method, StatePrecision.BFLOAT16, 20, 1));
    double before = run.heldOutLoss();
    for (int step = 0; step < 20; step++) {
      run.step();
    }
    assertThat(run.heldOutLoss()).isLessThan(before / 2);
  }

  @Test
  void startsFromWeightsAndNeverReplacesAnotherRun() throws IOException {
    List<String> trained = Printed.by(arguments("first", "--steps=2"));
    String weights = "--weights=" + folder.resolve("first/weights.safetensors");
    assertThat(Printed.by(arguments("second", "--steps=0", weights)))
        .contains(
            trained.stream().filter(line -> line.startsWith("held-out")).findAny().orElseThrow());

    Path checkpoint = folder.resolve("first/run.safetensors");
    byte[] saved = Files.readAllBytes(checkpoint);
    for (String other : List.of("--seed=2", "--rule=lion", "--state=bfloat16", weights)) {
      assertThat(Examples.run(arguments("first", "--steps=2", other))).as(other).isOne();
    }
    Files.writeString(text, SENTENCE.repeat(51));
    assertThat(Examples.run(arguments("first", "--steps=2"))).isOne();
    assertThat(checkpoint).hasBinaryContent(saved);
  }

  @Test
  void aComparisonEndsWhereSingleRunsDo() {
    List<String> lines =
        Printed.by("compare", "--text=" + text, "--pictures=" + folder, "--steps=3", "--seed=1,2");
    assertThat(lines).filteredOn(line -> line.contains(" mean ")).hasSize(4);
    assertThat(folder.resolve("compare.png")).isNotEmptyFile();

    String alone =
        loss(Printed.by(arguments("one", "--steps=3", "--seed=2", "--rule=schedule_free")));
    assertThat(lines)
        .filteredOn(line -> line.matches("SCHEDULE_FREE +FULL +seed 2 .*"))
        .singleElement()
        .asString()
        .contains("%.4f".formatted(Double.parseDouble(alone)));
    // What was exported is the average, on which that loss was taken.
    String weights = "--weights=" + folder.resolve("one/weights.safetensors");
    assertThat(loss(Printed.by(arguments("again", "--steps=0", weights)))).isEqualTo(alone);
  }

  private static String loss(List<String> lines) {
    String label = "held-out loss ";
    return lines.stream()
        .filter(line -> line.startsWith(label))
        .findAny()
        .orElseThrow()
        .substring(label.length());
  }

  @Test
  void refusesATextThatItCannotUse() throws IOException {
    assertThatIOException().isThrownBy(() -> new Text("short", 65)).withMessageContaining("650");
    Files.writeString(text, "naïve", ISO_8859_1);
    assertThatIOException()
        .isThrownBy(() -> Text.read(List.of(text)))
        .withMessageContaining("text.txt is not UTF-8");
  }

  private String[] arguments(String run, String... more) {
    Path into = folder.resolve(run);
    return Stream.concat(
            Stream.of(
                "transformer",
                "--text=" + text,
                "--folder=" + into,
                "--pictures=" + into,
                "--sample=60"),
            Stream.of(more))
        .toArray(String[]::new);
  }
}
