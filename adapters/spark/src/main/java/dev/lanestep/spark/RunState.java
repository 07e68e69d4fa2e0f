package dev.lanestep.spark;

import dev.lanestep.LoadReport;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Map;

/** What a method of minimizing keeps in a checkpoint. */
interface RunState {
  LoadReport load(Path file) throws IOException;

  void save(Path file, Map<String, String> metadata) throws IOException;

  /**
   * Adds to the facts what tells the function from others, if a load would not.
   *
   * @return false if no run could go on from this point
   */
  default boolean describeFunction(SavedFacts facts, long steps) {
    return true;
  }

  /**
   * Refuses a function other than the one described.
   *
   * @param moved whether the examples are in other partitions than they were
   */
  default void checkFunction(SavedFacts facts, boolean moved, CheckpointFile file) {}
}
