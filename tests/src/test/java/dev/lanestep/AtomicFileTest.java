package dev.lanestep;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.nio.file.StandardOpenOption.WRITE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.channels.OverlappingFileLockException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import jdk.jfr.Recording;
import jdk.jfr.consumer.RecordingFile;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.DisabledOnOs;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class AtomicFileTest {
  private static final AtomicFile.Contents NEW = channel -> channel.write(UTF_8.encode("new"));

  @TempDir Path directory;
  private Path file;

  @BeforeEach
  void writeOldFile() throws IOException {
    file = Files.writeString(directory.resolve("file"), "old");
  }

  @Test
  void anyFailureLeavesTheOldFileAlone() throws IOException {
    List<AtomicFile.Contents> failures =
        List.of(
            channel -> {
              NEW.write(channel);
              throw new IOException("No space left on device");
            },
            channel -> {
              throw new OutOfMemoryError();
            },
            channel -> {
              NEW.write(channel);
              Thread.currentThread().interrupt(); // Fails the force.
            });
    for (AtomicFile.Contents failure : failures) {
      assertThatThrownBy(() -> AtomicFile.replace(file, failure))
          .isInstanceOfAny(IOException.class, OutOfMemoryError.class);
      Thread.interrupted();
      assertThat(files()).containsExactly(file);
      assertThat(file).hasContent("old");
    }
  }

  @Test
  void refusesWhatIsNotAFileInADirectory() {
    assertThatIOException()
        .isThrownBy(() -> AtomicFile.replace(directory, NEW))
        .withMessageContaining("not a file");
    assertThatIOException()
        .isThrownBy(() -> AtomicFile.replace(directory.resolve("absent/file"), NEW))
        .withMessageContaining("no directory");
  }

  @Test
  @DisabledOnOs(OS.WINDOWS)
  void takesTheLongestName() throws IOException {
    Path longest = directory.resolve("n".repeat(255));
    AtomicFile.replace(longest, NEW);
    assertThat(longest).hasContent("new");
  }

  @Test
  @DisabledOnOs(OS.WINDOWS)
  void writesThroughLinks() throws IOException {
    Path links = Files.createDirectory(directory.resolve("links"));
    for (String name : List.of("file", "dangling")) {
      Path link = Files.createSymbolicLink(links.resolve(name), Path.of("..", name));
      AtomicFile.replace(link, NEW);
      assertThat(link).isSymbolicLink();
      assertThat(directory.resolve(name)).hasContent("new");
    }
    Path loop = Files.createSymbolicLink(links.resolve("loop"), Path.of("loop"));
    assertThatIOException()
        .isThrownBy(() -> AtomicFile.replace(loop, NEW))
        .withMessageContaining("loop");
  }

  @ParameterizedTest
  @ValueSource(strings = {"rw-------", "rw-r-----", "rw-rw-rw-"})
  @DisabledOnOs(OS.WINDOWS)
  void keepsPermissionsEvenWhileWriting(String permissions) throws IOException {
    Files.setPosixFilePermissions(file, PosixFilePermissions.fromString(permissions));
    AtomicFile.replace(
        file,
        channel ->
            assertThat(files())
                .hasSize(2)
                .allSatisfy(each -> assertThat(permissions(each)).isEqualTo(permissions)));
    assertThat(permissions(file)).isEqualTo(permissions);
  }

  @Test
  @DisabledOnOs(OS.WINDOWS)
  void aNewFileHasTheUsualPermissions() throws IOException {
    AtomicFile.replace(directory.resolve("fresh"), NEW);
    assertThat(permissions(directory.resolve("fresh"))).isEqualTo(permissions(file));
  }

  @Test
  void removesOtherFilesLeftoversOnlyWhenOld() throws IOException {
    Path recent = Files.writeString(directory.resolve(".lanestep-0-recent.tmp"), "part");
    Path old = Files.writeString(directory.resolve(".lanestep-0-old.tmp"), "part");
    Path foreign = Files.writeString(directory.resolve("other.tmp"), "part");
    for (Path each : List.of(old, foreign)) {
      Files.setLastModifiedTime(each, FileTime.from(Instant.now().minus(Duration.ofHours(2))));
    }
    AtomicFile.replace(file, NEW);
    assertThat(files()).containsExactlyInAnyOrder(file, recent, foreign);
  }

  @Test
  void removesItsOwnFilesLeftoversAtOnceUnlessEmptyOrLocked() throws IOException {
    List<String> names = new ArrayList<>();
    AtomicFile.replace(file, channel -> names.add(temporary().getFileName().toString()));
    String stem = names.get(0).replaceAll("^([^-]*-[^-]*-).*", "$1");
    Files.writeString(directory.resolve(stem + "killed.tmp"), "part");
    Path empty = Files.createFile(directory.resolve(stem + "starting.tmp"));
    Path locked = Files.writeString(directory.resolve(stem + "writing.tmp"), "part");
    try (FileChannel writer = FileChannel.open(locked, WRITE)) {
      writer.lock();
      AtomicFile.replace(file, NEW);
    }
    assertThat(files()).containsExactlyInAnyOrder(file, empty, locked);
  }

  @Test
  void locksWhatItIsWriting() throws IOException {
    AtomicFile.replace(
        file,
        channel -> {
          try (FileChannel other = FileChannel.open(temporary(), WRITE)) {
            assertThatThrownBy(other::tryLock).isInstanceOf(OverlappingFileLockException.class);
          }
        });
  }

  @Test
  @DisabledOnOs(OS.WINDOWS)
  void forcesTheFileAndThenItsDirectory(@TempDir Path elsewhere) throws IOException {
    Path events = elsewhere.resolve("events.jfr");
    try (Recording recording = new Recording()) {
      recording.enable("jdk.FileForce").withoutThreshold();
      recording.start();
      AtomicFile.replace(file, NEW);
      recording.stop();
      recording.dump(events);
    }
    assertThat(RecordingFile.readAllEvents(events))
        .map(event -> event.getString("path"))
        .satisfiesExactly(
            first -> assertThat(first).endsWith(".tmp"),
            second -> assertThat(second).isEqualTo(directory.toString()));
  }

  @Test
  @EnabledIfSystemProperty(named = "user.name", matches = "root")
  void keepsTheOwnerAndGroupWhereItMay() throws IOException {
    Files.setAttribute(file, "unix:uid", 1234);
    Files.setAttribute(file, "unix:gid", 5678);
    AtomicFile.replace(file, NEW);
    assertThat(Files.readAttributes(file, "unix:uid,gid").values())
        .containsExactlyInAnyOrder(1234, 5678);
  }

  @Test
  void leavesWorkInProgressAlone() throws IOException {
    AtomicFile.replace(
        file,
        channel -> {
          channel.write(UTF_8.encode("outer"));
          AtomicFile.replace(file, NEW);
        });
    assertThat(file).hasContent("outer");
  }

  private static String permissions(Path path) throws IOException {
    return PosixFilePermissions.toString(Files.getPosixFilePermissions(path));
  }

  private Path temporary() throws IOException {
    return files().stream().filter(each -> !each.equals(file)).findAny().orElseThrow();
  }

  private List<Path> files() throws IOException {
    try (Stream<Path> files = Files.list(directory)) {
      return files.toList();
    }
  }
}
