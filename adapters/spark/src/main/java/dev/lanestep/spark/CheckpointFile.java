package dev.lanestep.spark;

import dev.lanestep.LoadReport;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.System.Logger.Level;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.LocalFileSystem;
import org.apache.spark.SparkFiles;
import org.jspecify.annotations.Nullable;

/**
 * One run's hold on its checkpoint. The library reads and writes only the driver's own files, so
 * one that lies elsewhere goes through a copy.
 */
final class CheckpointFile implements AutoCloseable {
  interface Loader {
    LoadReport load(Path file) throws IOException;
  }

  interface Saver {
    void save(Path file) throws IOException;
  }

  /** Each run would replace the other's work. */
  private static final Set<String> IN_USE = ConcurrentHashMap.newKeySet();

  private final String name;
  private final String identity;
  private final Path local;
  private final @Nullable HadoopFile remote;

  /** Hadoop's checksum of a local file, which would not fit the next contents. */
  private final @Nullable Path checksum;

  private CheckpointFile(
      String name,
      String identity,
      Path local,
      @Nullable HadoopFile remote,
      @Nullable Path checksum) {
    if (!IN_USE.add(identity)) {
      throw new IllegalStateException(
          "another run is saving to " + name + "; give each run a file of its own");
    }
    this.name = name;
    this.identity = identity;
    this.local = local;
    this.remote = remote;
    this.checksum = checksum;
  }

  static CheckpointFile open(Path file) throws IOException {
    return openLocal(file, null);
  }

  static CheckpointFile open(org.apache.hadoop.fs.Path path, Configuration hadoop)
      throws IOException {
    FileSystem system = path.getFileSystem(hadoop);
    org.apache.hadoop.fs.Path full = system.makeQualified(path);
    if (system instanceof LocalFileSystem disk && "file".equals(full.toUri().getScheme())) {
      // The library's own replacement is atomic and forced to the device, and Hadoop's is neither.
      disk.mkdirs(full.isRoot() ? full : full.getParent());
      Path file = disk.pathToFile(full).toPath();
      return openLocal(file, file.resolveSibling("." + full.getName() + ".crc"));
    }
    Path copy = Path.of(SparkFiles.getRootDirectory(), "lanestep-" + UUID.randomUUID());
    return new CheckpointFile(
        full.toString(), full.toString(), copy, new HadoopFile(system, full), null);
  }

  private static CheckpointFile openLocal(Path file, @Nullable Path checksum) throws IOException {
    String identity = withoutLinks(file.toAbsolutePath()).toString();
    return new CheckpointFile(file.toString(), identity, file, null, checksum);
  }

  private static Path withoutLinks(Path path) throws IOException {
    Path parent = path.getParent();
    return parent == null || Files.exists(path)
        ? path.toRealPath()
        : withoutLinks(parent).resolve(path.getFileName());
  }

  /** Makes the file ready to load, and returns false if there is none. */
  boolean fetch() {
    try {
      // A file that merely cannot be seen must fail to load, rather than be replaced.
      return remote == null ? !Files.notExists(local) : remote.download(local);
    } catch (IOException e) {
      throw new UncheckedIOException("cannot load " + name + ": " + e, e);
    }
  }

  LoadReport load(Loader loader) {
    try {
      return loader.load(local);
    } catch (IOException e) {
      throw renamed(e);
    }
  }

  void save(Saver saver) {
    try {
      if (checksum != null) {
        Files.deleteIfExists(checksum);
      }
      saver.save(local);
    } catch (IOException e) {
      throw renamed(e);
    }
    try {
      if (remote != null) {
        remote.upload(local);
      }
    } catch (IOException e) {
      throw new UncheckedIOException("cannot save " + name + ": " + e, e);
    }
  }

  void log(Level level, String event) {
    SparkSum.LOG.log(level, "Lanestep, with the checkpoint " + name + ", " + event);
  }

  UncheckedIOException refusal(String cause) {
    String message =
        "cannot resume from %s: %s; for a new run, name another file".formatted(name, cause);
    return new UncheckedIOException(message, new IOException(message));
  }

  @Override
  public void close() {
    IN_USE.remove(identity);
    if (remote != null && Files.exists(local) && !local.toFile().delete()) {
      log(Level.WARNING, "could not remove its copy " + local);
    }
  }

  /** The user has never heard of the copy. */
  private UncheckedIOException renamed(IOException e) {
    return new UncheckedIOException(
        String.valueOf(e.getMessage()).replace(local.toString(), name), e);
  }
}
