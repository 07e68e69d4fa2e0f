package dev.lanestep;

import static dev.lanestep.CheckpointChild.command;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.lanestep.CheckpointChild.Countdown;
import dev.lanestep.contract.ChildJvm;
import java.io.BufferedOutputStream;
import java.io.BufferedReader;
import java.io.File;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.concurrent.locks.LockSupport;
import java.util.function.IntFunction;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.DisabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.NullSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What only another JVM can show: kills, a full disk, a small heap, another back end. */
class CheckpointProcessTest {
  private static final int KILLS = Integer.getInteger("lanestep.kills", 5);
  private static final String SMALL_HEAP = "16m";

  @TempDir Path directory;
  private Path file;

  /** The version of jackson-core that children get, if not the one that the tests have. */
  private String jackson;

  @BeforeEach
  void nameFile() {
    file = directory.resolve("run.safetensors");
  }

  @Test
  void aKilledSaveLeavesAWholeCheckpoint() throws Exception {
    Countdown reader = new Countdown();
    reader.optimizer.save(file);
    float[] expected = new float[reader.weights.length];
    Random random = new Random(1);
    int withinSave = 0;
    int kills = 0;
    // A kill counts only if it is seen to have cut a save short.
    for (; withinSave < KILLS && kills < 20 * KILLS; kills++) {
      List<Path> before = files();
      long confirmed = killWhileSaving(random);
      withinSave += before.containsAll(files()) ? 0 : 1;

      reader.optimizer.load(file);
      long steps = reader.optimizer.stepCount();
      assertThat(steps).isBetween(confirmed, confirmed + 1);
      Arrays.fill(expected, (float) -steps);
      assertThat(Arrays.mismatch(reader.weights, expected)).isEqualTo(-1);
      assertThat(files().stream().filter(f -> f.toFile().length() > 0)).hasSizeLessThanOrEqualTo(2);
    }
    assertThat(withinSave).as("saves cut short by %d kills", kills).isEqualTo(KILLS);
  }

  /** Returns the last step that the child saw saved. */
  private long killWhileSaving(Random random) throws Exception {
    Process child = ChildJvm.start(ChildJvm.launcher(command("64m", "save-forever", file)));
    try (BufferedReader lines = child.inputReader(UTF_8)) {
      lines.readLine();
      long start = System.nanoTime();
      String second = lines.readLine();
      LockSupport.parkNanos(random.nextLong(1 + 2 * (System.nanoTime() - start)));
      child.toHandle().destroyForcibly(); // Unlike the Process, the handle leaves the pipe open.
      child.waitFor();
      return Long.parseLong(lines.lines().reduce(second, (earlier, later) -> later));
    } finally {
      child.destroyForcibly();
    }
  }

  @Test
  void twoProcessesMaySaveToOneFile() throws Exception {
    Countdown own = new Countdown();
    own.optimizer.save(file);
    Process child = ChildJvm.start(ChildJvm.launcher(command("64m", "save-forever", file)));
    try (BufferedReader lines = child.inputReader(UTF_8)) {
      assertThat(lines.readLine()).isEqualTo("1");
      for (int i = 0; i < 30; i++) {
        own.optimizer.save(file);
        own.optimizer.load(file);
      }
      assertThat(child.isAlive()).as("the other writer has not failed").isTrue();
    } finally {
      child.destroyForcibly().waitFor();
    }
  }

  @Test
  @DisabledOnOs(OS.WINDOWS)
  void aFullDiskLeavesThePreviousCheckpointAndNothingElse() throws Exception {
    Countdown previous = new Countdown();
    previous.optimizer.step();
    previous.optimizer.save(file);
    byte[] bytes = Files.readAllBytes(file);
    // In blocks of 512 bytes: no room at all, room for a part, and for all but the last block.
    for (long blocks : new long[] {0, 700, (bytes.length - 1) / 512}) {
      List<String> limited =
          new ArrayList<>(List.of("sh", "-c", "ulimit -f " + blocks + "; exec \"$@\"", "sh"));
      limited.addAll(command("64m", "save", file));
      assertThat(output(limited)).singleElement().asString().startsWith("cannot save " + file);
      assertThat(files()).containsExactly(file);
      assertThat(file).hasBinaryContent(bytes);
    }
  }

  @ParameterizedTest
  @EnumSource
  void resumesOnTheScalarBackEnd(StatePrecision precision) throws Exception {
    CheckpointRun here = new CheckpointRun(AdamW.defaults(), precision, 301).run(0, 4).save(file);
    assertThat(output(command("64m", "resume", file, precision)).get(0)).startsWith("scalar");
    Path uninterrupted = directory.resolve("uninterrupted");
    here.run(4, 9).save(uninterrupted);
    assertThat(file).hasSameBinaryContentAs(uninterrupted);
  }

  @ParameterizedTest
  @ValueSource(strings = {"2.14.3", "2.15.4"})
  void anOlderJacksonSavesAndLoads(String version) throws Exception {
    jackson = version;
    resumesOnTheScalarBackEnd(StatePrecision.FULL);
    assertThat(output(command("64m", "long-name", file))).containsExactly("done", version);
  }

  /** Older versions of Jackson have fewer limits of their own. */
  @ParameterizedTest
  @NullSource
  @ValueSource(strings = {"2.14.3", "2.15.4"})
  void oversizedHeadersAreRefusedInASmallHeap(String version) throws Exception {
    jackson = version;
    String metadata = "{\"__metadata__\":{";
    String entry = "\":{\"dtype\":\"U8\",\"shape\":[0],\"data_offsets\":[0,0]},";
    String letters = "x".repeat(100);
    String digits = "1".repeat(100);
    List<Path> pastLimits =
        List.of(
            declaring(100_000_001),
            declaring(Long.MAX_VALUE),
            header("{\"", i -> letters, "\":{}}"),
            header(metadata + "\"format\":\"", i -> letters, "\"}}"),
            header(metadata + "\"notes\":\"", i -> letters, "\"}}"),
            header("{\"a\":{\"shape\":[", i -> "1,".repeat(50), "1]}}"),
            header("{\"a\":{\"shape\":[", i -> digits, "]}}"));
    List<Path> nested =
        List.of(
            header("{\"a\":", i -> "[".repeat(100), ""),
            header("{", i -> "\"a\":{".repeat(20), ""));
    List<Path> foreign =
        List.of(
            header(metadata, i -> "\"" + i + letters + "\":\"\",", "\"\":\"\"}}"),
            header("{", i -> "\"" + i + entry, "\"__metadata__\":{}}"),
            header("{", i -> "\"" + i + entry.replace("U8", letters + i), "\"__metadata__\":{}}"));

    assertRefusedInASmallHeap(pastLimits, "header is past a limit");
    assertRefusedInASmallHeap(nested, "header is damaged: expected");
    assertRefusedInASmallHeap(foreign, "not a Lanestep checkpoint");
  }

  private void assertRefusedInASmallHeap(List<Path> files, String cause) throws Exception {
    List<String> command = command(SMALL_HEAP, "load");
    files.forEach(each -> command.add(each.toString()));
    assertThat(output(command))
        .hasSameSizeAs(files)
        .allSatisfy(message -> assertThat(message).contains(cause));
  }

  @Test
  void aShutdownHookSavesAWholeStep() throws Exception {
    assertThat(output(command("64m", "hook", file))).containsExactly("done");
    Countdown reader = new Countdown();
    reader.optimizer.load(file);
    assertThat(reader.optimizer.stepCount()).isPositive();
    float[] expected = new float[reader.weights.length];
    Arrays.fill(expected, (float) -reader.optimizer.stepCount());
    assertThat(Arrays.mismatch(reader.weights, expected)).isEqualTo(-1);
  }

  @Test
  void aLoadThatRunsOutOfMemoryChangesNothing() throws Exception {
    List<String> command = command("48m", "starve", file);
    command.addAll(1, List.of("-XX:+UseSerialGC", "-Xmn2m"));
    assertThat(output(command)).containsExactly("ran out: true", "the same file: true");
  }

  @Test
  void tenThousandParametersNeedAFewMegabytesOfFreeHeap() throws Exception {
    List<String> command = command("48m", "headroom", file);
    command.addAll(1, List.of("-XX:+UseSerialGC", "-Xmn2m"));
    List<String> megabytes = output(command);
    System.out.println("Megabytes of free heap to save and to load: " + megabytes);
    assertThat(megabytes).map(Double::valueOf).hasSize(2).allMatch(needed -> needed <= 10);
  }

  /** The heap holds the weights, their gradient, and 1% more. */
  @Test
  @Tag("huge")
  void aTensorPast2GbStreams() throws Exception {
    List<String> command = command("4140m", "huge", file);
    command.addAll(1, List.of("-XX:+UseG1GC", "-Xms4140m")); // A growing heap would fragment.
    assertThat(output(command)).containsExactly("0 wrong, then 7.0");
    assertThat(Files.size(file)).isGreaterThan(1L << 31);
  }

  private List<String> output(List<String> command) throws Exception {
    if (jackson != null) {
      Path jar = Path.of(getClass().getResource("/jackson-core-" + jackson + ".jar").toURI());
      command.set(
          command.indexOf(ChildJvm.CLASS_PATH),
          Stream.of(ChildJvm.CLASS_PATH.split(File.pathSeparator))
              .map(entry -> entry.contains("jackson-core") ? jar.toString() : entry)
              .collect(Collectors.joining(File.pathSeparator)));
    }
    ChildJvm child = ChildJvm.run(directory, ChildJvm.launcher(command));
    assertThat(child.exitCode()).as("%s", child).isZero();
    return child.out();
  }

  private Path declaring(long headerBytes) throws IOException {
    byte[] bytes = new byte[64];
    CheckpointEditor.littleEndian(bytes).putLong(headerBytes).put((byte) '{');
    return Files.write(Files.createTempFile(directory, "", ""), bytes);
  }

  /** A file whose header has more bytes than the small heap. */
  private Path header(String start, IntFunction<String> middle, String end) throws IOException {
    int size = 17 << 20;
    Path path = Files.createTempFile(directory, "", "");
    try (OutputStream out = new BufferedOutputStream(Files.newOutputStream(path))) {
      out.write(CheckpointEditor.littleEndian(new byte[8]).putLong(size).array());
      StringBuilder json = new StringBuilder(start);
      for (int i = 0; json.length() < size - 1000; i++) {
        json.append(middle.apply(i));
      }
      json.append(end).append(" ".repeat(size - json.length() + 4));
      out.write(json.toString().getBytes(UTF_8));
    }
    return path;
  }

  private List<Path> files() throws IOException {
    try (Stream<Path> files = Files.list(directory)) {
      return files.toList();
    }
  }
}
