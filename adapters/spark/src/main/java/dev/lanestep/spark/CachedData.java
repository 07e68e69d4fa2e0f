package dev.lanestep.spark;

import dev.lanestep.minimize.FiniteSum;
import java.util.Arrays;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.LongSupplier;
import org.apache.spark.SparkEnv;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.rdd.RDD;
import org.apache.spark.storage.BlockResult;
import org.apache.spark.storage.RDDBlockId;
import org.apache.spark.storage.StorageLevel;
import scala.Option;
import scala.reflect.ClassTag;

/** An RDD of examples, cached as one {@link Shard} for each partition. */
final class CachedData<T> implements Data {
  private final JavaRDD<Shard<T>> shards;
  private final Source source;
  private final List<Contents> partitions;
  private final Census census;
  private boolean released;

  CachedData(JavaRDD<T> examples, ExampleGradient<? super T> gradient) {
    Closures.serialize(gradient, "the gradient function");
    // Spark writes a pending checkpoint after a job, even one without tasks. Were that job the one
    // that fills the cache, a random RDD would have other examples in its checkpoint.
    examples.collectPartitions(new int[0]);
    this.shards = examples.mapPartitions(partition -> List.of(Shard.of(partition)).iterator());
    this.source = new Blocks<T>(shards.id(), gradient, true, Long.MAX_VALUE);
    shards.setName("Lanestep examples");
    try {
      List<long[]> found = survey();
      this.partitions = contents(found);
      this.census =
          found.stream()
              .map(words -> new Census(Arrays.copyOfRange(words, 2, words.length)))
              .reduce(Census.of(new long[0]), Census::plus);
    } catch (Throwable e) { // Spark throws checked exceptions that it does not declare.
      release();
      throw e;
    }
  }

  @Override
  public List<Contents> partitions() {
    return partitions;
  }

  @Override
  public Source source() {
    return source;
  }

  @Override
  public RDD<?> cache() {
    return shards.rdd();
  }

  @Override
  public void restore() {
    List<Contents> now = contents(survey());
    for (int p = 0; p < now.size(); p++) {
      if (!now.get(p).equals(partitions.get(p))) {
        throw new IllegalStateException(
            ("partition %d was lost, and has other examples now that it has been computed again"
                    + " (%d, and %d before); make the RDD deterministic, or checkpoint it")
                .formatted(p, now.get(p).size(), partitions.get(p).size()));
      }
    }
  }

  @Override
  public long fingerprint(LongSupplier ofGradient) {
    return partitions.stream().mapToLong(Contents::digest).reduce(0, Hashes::combine);
  }

  @Override
  public Census census() {
    return census;
  }

  @Override
  public synchronized void release() {
    released = true;
    shards.unpersist(false);
  }

  /** Needed before each survey, since a job may unpersist every RDD that it finds. */
  private synchronized void persist() {
    if (!released) {
      shards.persist(StorageLevel.MEMORY_AND_DISK());
    }
  }

  /** Fills the cache where it has gaps, and describes what it holds. */
  private List<long[]> survey() {
    persist();
    return shards.map(Shard::describe).collect();
  }

  private static List<Contents> contents(List<long[]> survey) {
    return survey.stream().map(found -> new Contents((int) found[0], found[1])).toList();
  }

  /**
   * Reads shards straight from the cache. A task that went through the RDD would carry its whole
   * lineage, which for a parallelized collection is the data itself, at every step.
   */
  private record Blocks<T>(
      int rdd, ExampleGradient<? super T> gradient, boolean counted, long hashLimit)
      implements Source {
    @Override
    public Source uncounted() {
      return new Blocks<T>(rdd, gradient, false, hashLimit);
    }

    @Override
    public Source upTo(long limit) {
      return new Blocks<T>(rdd, gradient, counted, limit);
    }

    @Override
    public boolean lend(PartitionBatch part, Consumer<FiniteSum.Terms> task) {
      Option<BlockResult> block =
          SparkEnv.get()
              .blockManager()
              .get(new RDDBlockId(rdd, part.partition()), ClassTag.AnyRef());
      if (block.isEmpty()) {
        return false;
      }
      @SuppressWarnings("unchecked") // Reading to the end releases the block.
      Shard<T> shard = (Shard<T>) block.get().data().toList().head();
      if (shard.digest() != part.digest()) {
        return false;
      }
      ExampleGradient<? super T> function = counted ? gradient : Closures.uncounted(gradient);
      task.accept(
          (i, x, sum) -> {
            if (hashLimit == Long.MAX_VALUE || shard.hash(i) <= hashLimit) {
              function.addGradient(shard.get(i), x, sum);
            }
          });
      return true;
    }
  }
}
