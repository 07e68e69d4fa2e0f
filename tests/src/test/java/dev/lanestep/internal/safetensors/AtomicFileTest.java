package dev.lanestep.internal.safetensors;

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
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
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
  private static final AtomicFile.Contents NEW = out -> out.write("new".getBytes(UTF_8));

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
            out -> {
              NEW.write(out);
              throw new IOException("No space left on device");
            },
            out -> {
              throw new OutOfMemoryError();
            },
            out -> {
              NEW.write(out);
              Thread.currentThread().interrupt(); // Fails the force, at every attempt.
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
  void anInterruptWhileWritingWaits() throws IOException {
    AtomicInteger attempts = new AtomicInteger();
    AtomicFile.replace(
        file,
        out -> {
          if (attempts.getAndIncrement() == 0) {
            Thread.currentThread().interrupt();
          }
          NEW.write(out);
        });
    assertThat(Thread.interrupted()).isTrue();
    assertThat(files()).containsExactly(file);
    assertThat(file).hasContent("new");
  }

  /** No file can be renamed onto a directory, which stands in for a virus scanner. */
  @Test
  void aRenameThatFailsForAMomentIsRetried() throws IOException {
    AtomicFile.Contents obstructed =
        out -> {
          NEW.write(out);
          Files.delete(file);
          Files.createDirectory(file);
        };
    AtomicFile.replace(
        file,
        out -> {
          obstructed.write(out);
          CompletableFuture.delayedExecutor(100, TimeUnit.MILLISECONDS, Runnable::run)
              .execute(() -> file.toFile().delete());
        });
    assertThat(file).hasContent("new");

    assertThatIOException().isThrownBy(() -> AtomicFile.replace(file, obstructed));
    assertThat(files()).containsExactly(file);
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
        out ->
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
    AtomicFile.replace(file, out -> names.add(temporary().getFileName().toString()));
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
        out -> {
          try (FileChannel other = FileChannel.open(temporary(), WRITE)) {
            assertThatThrownBy(other::tryLock).isInstanceOf(OverlappingFileLockException.class);
          }
        });
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  @DisabledOnOs(OS.WINDOWS)
  void forcesTheFileAndThenItsDirectory(boolean interrupted, @TempDir Path elsewhere)
      throws IOException {
    Path events = elsewhere.resolve("events.jfr");
    try (Recording recording = new Recording()) {
      recording.enable("jdk.FileForce").withoutThreshold();
      recording.start();
      if (interrupted) {
        Thread.currentThread().interrupt();
      }
      AtomicFile.replace(file, NEW);
      assertThat(Thread.interrupted()).isEqualTo(interrupted);
      recording.stop();
      recording.dump(events);
    }
    assertThat(RecordingFile.readAllEvents(events))
        .map(event -> event.getString("path"))
        .satisfiesExactly(
            first -> assertThat(first).endsWith(".tmp"),
            second -> assertThat(second).isEqualTo(directory.toString()));
  }

  /** The interrupt comes as soon as the rename shows, and so before or while it is forced. */
  @Test
  @DisabledOnOs(OS.WINDOWS)
  void anInterruptAfterTheRenameDoesNotSkipTheDirectory(@TempDir Path elsewhere) throws Exception {
    Path events = elsewhere.resolve("events.jfr");
    int saves = 20;
    Thread saver = Thread.currentThread();
    try (Recording recording = new Recording()) {
      recording.enable("jdk.FileForce").withoutThreshold();
      recording.start();
      for (int i = 0; i < saves; i++) {
        Path fresh = directory.resolve("fresh" + i);
        Thread watcher =
            new Thread(
                () -> {
                  while (!fresh.toFile().exists() && directory.toFile().exists()) {
                    Thread.onSpinWait();
                  }
                  saver.interrupt();
                });
        watcher.start();
        AtomicFile.replace(fresh, NEW);
        while (watcher.isAlive()) {
          LockSupport.parkNanos(1000);
        }
        assertThat(Thread.interrupted()).isTrue();
      }
      recording.stop();
      recording.dump(events);
    }
    assertThat(RecordingFile.readAllEvents(events))
        .map(event -> event.getString("path"))
        .filteredOn(directory.toString()::equals)
        .hasSizeGreaterThanOrEqualTo(saves);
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
        out -> {
          out.write("outer".getBytes(UTF_8));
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
