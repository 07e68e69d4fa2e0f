package dev.lanestep.spark;

import dev.lanestep.minimize.FiniteSum;
import java.io.Serializable;
import java.util.OptionalDouble;
import java.util.function.ToDoubleFunction;

/** Where a task finds the terms of its partition. It is sent with every job, so it is small. */
interface Source extends Serializable {
  /**
   * Lends the terms of a partition, numbered from 0, to a task. Those without values give 0.
   *
   * @return what the task returns, or nothing if the partition has to be computed again
   */
  OptionalDouble lend(PartitionBatch part, ToDoubleFunction<FiniteSum.TermsWithValues> task);

  /** The same terms, but what they add to the user's accumulators is dropped. */
  Source uncounted();

  /** The same terms, but an example whose hash is past the limit adds nothing. */
  Source upTo(long hashLimit);
}
