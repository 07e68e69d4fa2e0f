package dev.lanestep.spark;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.util.Map;
import java.util.Objects;
import org.apache.hadoop.conf.Configuration;

/** Where runs save, and how often. */
record CheckpointPlan(String name, Opener opener, long everySteps) {
  interface Opener {
    CheckpointFile open(Configuration hadoop) throws IOException;
  }

  CheckpointPlan {
    if (everySteps < 1) {
      throw new IllegalArgumentException("everySteps must be at least 1, but is " + everySteps);
    }
  }

  static CheckpointPlan of(Path file, long everySteps) {
    String name = Objects.requireNonNull(file, "file").toString();
    return new CheckpointPlan(name, hadoop -> CheckpointFile.open(file), everySteps);
  }

  static CheckpointPlan of(String path, long everySteps) {
    var parsed = new org.apache.hadoop.fs.Path(Objects.requireNonNull(path, "path"));
    return new CheckpointPlan(path, hadoop -> CheckpointFile.open(parsed, hadoop), everySteps);
  }

  /**
   * Takes the file for one run, until the result is closed.
   *
   * @param options by name, those of which a load would not notice a change
   */
  Checkpoints open(SparkSum sum, Map<String, String> options) {
    try {
      return new Checkpoints(opener.open(sum.hadoopConfiguration()), everySteps, sum, options);
    } catch (IOException e) {
      throw new UncheckedIOException("cannot use the checkpoint " + name + ": " + e, e);
    }
  }
}
