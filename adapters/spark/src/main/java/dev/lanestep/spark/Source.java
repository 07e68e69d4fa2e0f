package dev.lanestep.spark;

import dev.lanestep.minimize.FiniteSum;
import java.io.Serializable;
import java.util.function.Consumer;

/** Where a task finds the terms of its partition. It is sent with every job, so it is small. */
interface Source extends Serializable {
  /**
   * Lends the terms of a partition, numbered from 0, to a task.
   *
   * @return false, with nothing lent, if the partition has to be computed again
   */
  boolean lend(PartitionBatch part, Consumer<FiniteSum.Terms> task);

  /** The same terms, but what they add to the user's accumulators is dropped. */
  Source uncounted();

  /** The same terms, but an example whose hash is past the limit adds nothing. */
  Source upTo(long hashLimit);
}
