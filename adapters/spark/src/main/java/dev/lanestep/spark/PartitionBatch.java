package dev.lanestep.spark;

import dev.lanestep.minimize.Batch;
import java.io.Serializable;
import java.util.stream.IntStream;

/**
 * One partition's part of a batch.
 *
 * @param size how many examples the partition has
 * @param digest what they should hash to
 * @param places in a sequence of this partition's examples
 */
record PartitionBatch(int partition, int size, long digest, Batch places) implements Serializable {
  int count() {
    return (int) (places.to() - places.from());
  }

  /** The index of each example within the partition. */
  IntStream examples() {
    return IntStream.range((int) places.from(), (int) places.to()).map(places.sequence(size));
  }
}
