package dev.lanestep.spark;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.apache.spark.Partition;
import org.apache.spark.SparkContext;
import org.apache.spark.TaskContext;
import org.apache.spark.rdd.RDD;
import org.jspecify.annotations.Nullable;
import scala.collection.Iterator;
import scala.jdk.javaapi.CollectionConverters;
import scala.reflect.ClassTag;

/**
 * A {@link Shard} for each partition, in Spark's cache. It has no parent, and tasks fill it from
 * outside. Otherwise every step would carry the lineage of the examples, which for a parallelized
 * collection is the data itself.
 */
final class ShardCache<T> extends RDD<Shard<T>> {
  private static final long serialVersionUID = 1;

  /** Spark asks for the shard only if the cache does not have it. */
  private record Slot(int index, Supplier<Shard<?>> shard) implements Partition {}

  /** Leaves the cache as it is, whereas Spark would keep whatever was returned. */
  private static final class Lost extends RuntimeException {
    private static final long serialVersionUID = 1;

    Lost() {
      super("the partition is no longer cached, and will be computed again");
    }
  }

  private final int count;

  ShardCache(SparkContext context, int count) {
    super(context, BatchRdd.seq(List.of()), ClassTag.apply(Shard.class));
    this.count = count;
  }

  /** In a task, the shard that is cached on any executor, if there is one. */
  @Nullable Shard<T> find(int partition) {
    try {
      return read(unfilled(partition));
    } catch (Lost e) {
      return null;
    }
  }

  /** In a task, the cached shard, which is first made of the examples if there is none. */
  Shard<T> fill(int partition, Supplier<Iterator<T>> examples) {
    return read(
        new Slot(
            partition,
            () -> {
              try {
                return Shard.of(CollectionConverters.asJava(examples.get()));
              } catch (IOException e) {
                throw new UncheckedIOException(e);
              }
            }));
  }

  @Override
  public Partition[] getPartitions() {
    return IntStream.range(0, count).mapToObj(ShardCache::unfilled).toArray(Partition[]::new);
  }

  @Override
  @SuppressWarnings("unchecked") // Only fill supplies one.
  public Iterator<Shard<T>> compute(Partition slot, TaskContext context) {
    return Iterator.single((Shard<T>) ((Slot) slot).shard.get());
  }

  private Shard<T> read(Slot slot) {
    return iterator(slot, TaskContext.get()).toList().head(); // The end releases the block.
  }

  private static Slot unfilled(int partition) {
    return new Slot(
        partition,
        () -> {
          throw new Lost();
        });
  }
}
