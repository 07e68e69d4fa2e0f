package dev.lanestep.spark;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.ChecksumFileSystem;
import org.apache.hadoop.fs.FSDataInputStream;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.FilterFileSystem;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class HadoopFileTest {
  private static final org.apache.hadoop.fs.Path TARGET = FailingStore.named("run");
  private static final String NONE = "no file";

  @TempDir Path directory;
  private final FailingStore store = new FailingStore();

  /** A save fails at each operation in turn, and then so does the run that finds what is left. */
  @ParameterizedTest
  @CsvSource({"true, true, true", "false, true, false", "true, false, false"})
  void twoFailuresAnywhereLeaveAWholeFile(boolean exists, boolean staysDown, boolean withCrc)
      throws IOException {
    store.setConf(new Configuration(false));
    FileSystem system = withCrc ? new ChecksumFileSystem(store) {} : store;
    system.setConf(store.getConf());
    HadoopFile file = new HadoopFile(system, TARGET);
    boolean firstFailed = true;
    int first;
    for (first = 0; firstFailed; first++) {
      boolean secondFailed = true;
      for (int second = 0; secondFailed; second++) {
        store.files.clear();
        if (exists) {
          try (OutputStream out = system.create(TARGET)) {
            out.write("old".getBytes(UTF_8));
          }
        }
        store.failAfter(first, staysDown);
        String expected = run(file, "the first") ? "the first" : exists ? "old" : NONE;
        firstFailed = store.mend();
        store.failAfter(second, staysDown);
        boolean saved = run(file, "and the second");
        secondFailed = store.mend();

        String found = read(file);
        assertThat(found).isIn(saved ? "and the second" : expected, "the first", "and the second");
        assertThat(!saved || found.equals("and the second")).as("a save is kept").isTrue();
        assertThat(store.files.keySet()).isSubsetOf("run", ".run.crc");
        if (!found.equals(NONE)) {
          try (InputStream in = system.open(TARGET)) {
            assertThat(in).as("as any other reader sees it").hasContent(found);
          }
        }
      }
    }
    assertThat(first).as("the operations of a run").isGreaterThan(15);
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aNameMayHaveAColon(boolean withCrc) throws IOException {
    store.setConf(new Configuration(false));
    FileSystem system = withCrc ? new ChecksumFileSystem(store) {} : store;
    HadoopFile file = new HadoopFile(system, FailingStore.named("run-12:30"));
    assertThat(run(file, "old") && run(file, "new")).isTrue();
    assertThat(read(file)).isEqualTo("new");
    assertThat(store.files).containsOnlyKeys("run-12:30");
  }

  @ParameterizedTest
  @CsvSource({"false, open", "false, delete", "true, delete"})
  void anotherDriverMayPromoteTheReadyFileFirst(boolean saving, String before) throws IOException {
    store.setConf(new Configuration(false));
    FileSystem overtaken =
        new FilterFileSystem(store) {
          private boolean raced;

          @Override
          public FSDataInputStream open(org.apache.hadoop.fs.Path path, int buffer)
              throws IOException {
            race("open");
            return super.open(path, buffer);
          }

          @Override
          public boolean delete(org.apache.hadoop.fs.Path path, boolean recursive)
              throws IOException {
            race("delete");
            return super.delete(path, recursive);
          }

          private void race(String operation) throws IOException {
            if (!raced && operation.equals(before)) {
              raced = true;
              new HadoopFile(store, TARGET).download(directory.resolve("the other's copy"));
            }
          }
        };
    HadoopFile file = new HadoopFile(overtaken, TARGET);
    store.files.put("run", "old".getBytes(UTF_8));
    if (saving) {
      file.upload(Files.writeString(directory.resolve("copy"), "new"));
    } else {
      store.files.put("run.lanestep-ready", "new".getBytes(UTF_8));
    }
    assertThat(read(file)).isEqualTo("new");
    assertThat(directory.resolve("the other's copy")).hasContent("new");
    assertThat(store.files).containsOnlyKeys("run");
  }

  /** Returns whether the save claimed success. */
  private boolean run(HadoopFile file, String contents) {
    try {
      read(file);
      file.upload(Files.writeString(directory.resolve("copy"), contents));
      return true;
    } catch (IOException e) {
      assertThat(e).hasMessage("the store is down");
      return false;
    }
  }

  private String read(HadoopFile file) throws IOException {
    Path copy = directory.resolve("copy");
    return file.download(copy) ? Files.readString(copy) : NONE;
  }
}
