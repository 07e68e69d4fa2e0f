package dev.lanestep.fuzz;

import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The files of one trial, in a temporary directory that is made on first use. */
final class CheckpointFiles implements Closeable {
  private @Nullable Path directory;

  /** Holds the last checkpoint that the scenario saved. */
  Path checkpoint() throws IOException {
    return directory().resolve("checkpoint");
  }

  /** Holds what one call needs. */
  Path scratch() throws IOException {
    return directory().resolve("scratch");
  }

  /** Cannot be written, as its directory does not exist. */
  Path unwritable() throws IOException {
    return directory().resolve("absent").resolve("checkpoint");
  }

  Path directory() throws IOException {
    if (directory == null) {
      directory = Files.createTempDirectory("lanestep-fuzz");
    }
    return directory;
  }

  @Override
  public void close() throws IOException {
    if (directory != null) {
      try (Stream<Path> files = Files.list(directory)) {
        for (Path file : files.toList()) {
          Files.delete(file);
        }
      }
      Files.delete(directory);
    }
  }
}
