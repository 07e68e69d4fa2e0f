package dev.lanestep.spark;

import dev.lanestep.minimize.Sampling;
import dev.lanestep.spark.Data.Contents;
import dev.lanestep.spark.Share.Order;
import java.math.BigInteger;
import java.util.ArrayList;
import java.util.List;

/**
 * Divides batches among partitions in proportion to their sizes, as a pure function of the sampling
 * and the step. Every example is equally likely to be in a batch, however skewed the partitions.
 */
final class Dealer {
  private final List<Contents> partitions;

  /** How many examples come before each partition, and lastly how many there are. */
  private final long[] before;

  Dealer(List<Contents> partitions) {
    this.partitions = partitions;
    this.before = new long[partitions.size() + 1];
    for (int p = 0; p < partitions.size(); p++) {
      before[p + 1] = before[p] + partitions.get(p).size();
    }
  }

  long examples() {
    return before[partitions.size()];
  }

  /** The shares of a step, in partition order. A partition with nothing to do has none. */
  List<Share> deal(Sampling sampling, long step) {
    if (sampling.isWhole(examples())) {
      return shares(Order.STORED, 0, 0, examples());
    }
    if (sampling.withReplacement()) {
      return shares(Order.DRAWN, Hashes.combine(sampling.seed(), step), 0, sampling.batchSize());
    }
    long perEpoch = sampling.stepsPerEpoch(examples());
    long from = step % perEpoch * sampling.batchSize();
    long to = Math.min(from + sampling.batchSize(), examples());
    return shares(Order.SHUFFLED, Hashes.combine(sampling.seed(), step / perEpoch), from, to);
  }

  private List<Share> shares(Order order, long key, long from, long to) {
    List<Share> shares = new ArrayList<>();
    split(order, key, from, to, 0, partitions.size(), shares);
    return shares;
  }

  /**
   * Divides some places of a sequence between two halves of a run of partitions. Halving, unlike
   * rounding all the quotas at once, never takes back a place as the sequence goes on, so that an
   * epoch has each example exactly once.
   */
  private void split(
      Order order, long key, long from, long to, int first, int end, List<Share> shares) {
    if (from == to) {
      return;
    }
    if (end - first == 1) {
      Contents contents = partitions.get(first);
      shares.add(
          new Share(first, contents.size(), contents.digest(), order, key, (int) from, (int) to));
      return;
    }
    int middle = (first + end) >>> 1;
    long left = before[middle] - before[first];
    long total = before[end] - before[first];
    long leftFrom = quota(from, left, total, key);
    long leftTo = quota(to, left, total, key);
    split(order, Hashes.combine(key, 0), leftFrom, leftTo, first, middle, shares);
    split(order, Hashes.combine(key, 1), from - leftFrom, to - leftTo, middle, end, shares);
  }

  /** {@code places part / total}, rounded up or down at random so that it is right on average. */
  private static long quota(long places, long part, long total, long key) {
    return BigInteger.valueOf(places)
        .multiply(BigInteger.valueOf(part))
        .add(BigInteger.valueOf(Hashes.below(total, key)))
        .divide(BigInteger.valueOf(total))
        .longValueExact();
  }
}
