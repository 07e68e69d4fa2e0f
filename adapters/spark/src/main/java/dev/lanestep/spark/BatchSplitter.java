package dev.lanestep.spark;

import dev.lanestep.minimize.Batch;
import dev.lanestep.minimize.Sampling;
import dev.lanestep.spark.Data.Contents;
import java.math.BigInteger;
import java.util.ArrayList;
import java.util.List;

/**
 * Divides batches among partitions in proportion to their sizes, as a pure function of the sampling
 * and the step. Every example is equally likely to be in a batch, however skewed the partitions.
 */
final class BatchSplitter {
  private final List<Contents> partitions;

  /** How many examples come before each partition, and lastly how many there are. */
  private final long[] before;

  BatchSplitter(List<Contents> partitions) {
    this.partitions = partitions;
    this.before = new long[partitions.size() + 1];
    for (int p = 0; p < partitions.size(); p++) {
      before[p + 1] = before[p] + partitions.get(p).size();
    }
  }

  long examples() {
    return before[partitions.size()];
  }

  /** The parts of a step's batch, in partition order. A partition with nothing to do has none. */
  List<PartitionBatch> split(Sampling sampling, long step) {
    List<PartitionBatch> parts = new ArrayList<>();
    split(sampling.batch(step, examples()), 0, partitions.size(), parts);
    return parts;
  }

  /**
   * Divides some places of a sequence between two halves of a run of partitions. Halving, unlike
   * rounding all the quotas at once, never takes back a place as the sequence goes on, so that an
   * epoch has each example exactly once.
   */
  private void split(Batch batch, int first, int end, List<PartitionBatch> parts) {
    if (batch.from() == batch.to()) {
      return;
    }
    if (end - first == 1) {
      Contents contents = partitions.get(first);
      parts.add(new PartitionBatch(first, contents.size(), contents.digest(), batch));
      return;
    }
    int middle = (first + end) >>> 1;
    long left = before[middle] - before[first];
    long total = before[end] - before[first];
    long leftFrom = quota(batch.from(), left, total, batch.key());
    long leftTo = quota(batch.to(), left, total, batch.key());
    split(half(batch, 0, leftFrom, leftTo), first, middle, parts);
    split(half(batch, 1, batch.from() - leftFrom, batch.to() - leftTo), middle, end, parts);
  }

  /** Each side has a sequence of its own. */
  private static Batch half(Batch batch, int side, long from, long to) {
    return new Batch(batch.order(), Hashes.combine(batch.key(), side), from, to);
  }

  /** {@code places part / total}, rounded up or down at random so that it is right on average. */
  private static long quota(long places, long part, long total, long key) {
    return BigInteger.valueOf(places)
        .multiply(BigInteger.valueOf(part))
        .add(BigInteger.valueOf(Math.floorMod(key, total)))
        .divide(BigInteger.valueOf(total))
        .longValueExact();
  }
}
