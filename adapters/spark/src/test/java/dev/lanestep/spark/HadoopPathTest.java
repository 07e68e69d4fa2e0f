package dev.lanestep.spark;

import static dev.lanestep.spark.LocalSpark.spark;
import static dev.lanestep.spark.Squares.adam;
import static dev.lanestep.spark.Squares.rows;
import static dev.lanestep.spark.Squares.train;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import dev.lanestep.minimize.Minimizer;
import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.fs.permission.FsPermission;
import org.apache.hadoop.hdfs.MiniDFSCluster;
import org.apache.spark.SparkFiles;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Checkpoints at paths that Spark's Hadoop configuration resolves. */
class HadoopPathTest {
  @TempDir File directory;
  private final SparkSum sum = Squares.sum(rows(60), 2);

  @AfterEach
  void noCopyIsLeft() {
    sum.close();
    assertThat(new File(SparkFiles.getRootDirectory()))
        .isDirectoryNotContaining("glob:**/lanestep-*");
  }

  private double[] run(Minimizer minimizer, Object path) {
    return train(SparkMinimizer.of(minimizer).withCheckpoints(path.toString(), 100), sum).point();
  }

  private void assertResumes(int from, Path path) {
    double[] whole = Squares.trained(adam(from + 1), sum);
    assertThat(Logged.during(() -> assertThat(run(adam(from + 1), path)).isEqualTo(whole)))
        .contains("resumes from step " + from);
  }

  private void assertRefused(Object path, String... causes) {
    assertThatExceptionOfType(UncheckedIOException.class)
        .isThrownBy(() -> run(adam(1), path))
        .withMessageContainingAll(causes)
        .withMessageNotContaining("lanestep-");
  }

  @Test
  void onHdfs() throws IOException {
    Configuration conf = new Configuration();
    conf.set("dfs.datanode.hostname", "127.0.0.1"); // The name node is on loopback by default.
    try (MiniDFSCluster cluster = new MiniDFSCluster.Builder(conf, directory).build()) {
      FileSystem hdfs = cluster.getFileSystem();
      Path path = hdfs.makeQualified(new Path("/new folder/run.safetensors"));
      run(adam(1), path);
      hdfs.setPermission(path, new FsPermission("600"));
      assertResumes(1, path);
      assertThat(hdfs.listStatus(path.getParent()))
          .singleElement()
          .satisfies(file -> assertThat(file.getPermission()).hasToString("rw-------"));

      // A driver that died while writing, and still has the lease.
      hdfs.create(path.suffix(".lanestep-draft-1")).hflush();
      assertResumes(2, path);
      assertThat(hdfs.listStatus(path.getParent())).hasSize(1);

      assertRefused(path.getParent(), "new folder", "it is a directory");
      Path notes = path.suffix(".txt");
      hdfs.create(notes).close();
      assertRefused(notes, "cannot load " + notes);
      assertThat(hdfs.getFileStatus(notes).getLen()).isZero();
    }
  }

  @Test
  void aLocalFileThatHadoopCopiedStaysReadableToHadoop() throws IOException {
    FileSystem disk = FileSystem.getLocal(spark().hadoopConfiguration());
    Path first = new Path(directory.toURI() + "new/first");
    Path copy = new Path(directory.toURI() + "copy");
    run(adam(1), first);
    disk.copyFromLocalFile(first, copy);
    assertThat(new File(directory, ".copy.crc")).exists();
    assertResumes(1, copy);
    try (InputStream in = disk.open(copy)) {
      assertThat(new File(directory, "copy")).hasBinaryContent(in.readAllBytes());
    }
  }

  @Test
  void aRunThatLosesItsStoreResumesToTheSameBits() throws IOException {
    spark().hadoopConfiguration().set("fs.failing.impl", FailingStore.class.getName());
    Path path = new Path(FailingStore.ROOT, "run");
    FailingStore store = (FailingStore) path.getFileSystem(spark().hadoopConfiguration());
    double[] whole = Squares.trained(adam(2), sum);
    for (int operations : new int[] {3, 8, 13}) { // In the draft, and in each of the renames.
      store.files.clear();
      Minimizer losing =
          adam(1)
              .withProgress(
                  (steps, x) -> {
                    assertThatIllegalStateException()
                        .isThrownBy(() -> run(adam(1), path))
                        .withMessageContaining("another run is saving");
                    store.failAfter(operations, /* staysDown= */ true);
                    return true;
                  });
      assertThatExceptionOfType(UncheckedIOException.class)
          .isThrownBy(() -> run(losing, path))
          .withMessageContainingAll("cannot save " + path, "the store is down");
      assertRefused(path, "cannot load " + path, "the store is down");
      store.mend();
      assertThat(Logged.during(() -> assertThat(run(adam(2), path)).isEqualTo(whole)))
          .contains("resumes from step " + (operations == 13 ? 1 : 0));
      assertThat(store.files).containsOnlyKeys("run");
    }
  }

  @Test
  void anUnknownSchemeIsRefusedBeforeTheFirstStep() {
    assertRefused("nowhere:///run", "nowhere:///run", "No FileSystem for scheme");
  }
}
