package dev.lanestep.spark;

import java.util.List;
import java.util.function.LongSupplier;
import org.apache.spark.rdd.RDD;
import org.jspecify.annotations.Nullable;

/** The driver's view of a partitioned sum. */
interface Data {
  /**
   * What identifies a partition.
   *
   * @param digest a hash of its examples, or 0 if they cannot be seen
   */
  record Contents(int size, long digest) {}

  List<Contents> partitions();

  Source source();

  /** Whether the terms give their values too. */
  boolean hasValues();

  /** The cached partitions, next to which the tasks should run, if there are any. */
  @Nullable RDD<?> cache();

  /** Computes lost partitions again, and refuses any that now has other examples. */
  void restore();

  /**
   * A hash that tells other data apart.
   *
   * @param ofGradient hashes a full gradient, for data that can be seen in no other way
   */
  long fingerprint(LongSupplier ofGradient);

  /** What any partitioning of the examples has in common, if they can be seen. */
  @Nullable Census census();

  /** Frees what is held on the cluster. */
  void release();
}
