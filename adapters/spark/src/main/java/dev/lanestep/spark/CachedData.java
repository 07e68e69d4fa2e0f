package dev.lanestep.spark;

import dev.lanestep.minimize.FiniteSum;
import java.util.Arrays;
import java.util.List;
import java.util.OptionalDouble;
import java.util.function.LongSupplier;
import java.util.function.ToDoubleFunction;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.rdd.RDD;
import org.apache.spark.storage.StorageLevel;

/** An RDD of examples, cached as one {@link Shard} for each partition. */
final class CachedData<T> implements Data {
  private final RDD<T> examples;
  private final ShardCache<T> shards;
  private final Shards<T> source;
  private final List<Contents> partitions;
  private final Census census;
  private boolean released;

  CachedData(JavaRDD<T> examples, ExampleGradient<? super T> gradient) {
    Closures.serialize(gradient, "the gradient function");
    // Spark writes a pending checkpoint after a job, even one without tasks. Were that job the one
    // that fills the cache, a random RDD would have other examples in its checkpoint.
    examples.collectPartitions(new int[0]);
    this.examples = examples.rdd();
    this.shards = new ShardCache<>(examples.context(), examples.getNumPartitions());
    this.source = new Shards<T>(shards, gradient, true, Long.MAX_VALUE);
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
  public boolean hasValues() {
    return source.gradient instanceof ExampleLoss;
  }

  @Override
  public RDD<?> cache() {
    return shards;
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
    return new SurveyRdd<>(shards, examples).toJavaRDD().collect();
  }

  private static List<Contents> contents(List<long[]> survey) {
    return survey.stream().map(found -> new Contents((int) found[0], found[1])).toList();
  }

  private record Shards<T>(
      ShardCache<T> cache, ExampleGradient<? super T> gradient, boolean counted, long hashLimit)
      implements Source {
    @Override
    public Source uncounted() {
      return new Shards<T>(cache, gradient, false, hashLimit);
    }

    @Override
    public Source upTo(long limit) {
      return new Shards<T>(cache, gradient, counted, limit);
    }

    @Override
    public OptionalDouble lend(
        PartitionBatch part, ToDoubleFunction<FiniteSum.TermsWithValues> task) {
      Shard<T> shard = cache.find(part.partition());
      if (shard == null || shard.digest() != part.digest()) {
        return OptionalDouble.empty();
      }
      ExampleGradient<? super T> function = counted ? gradient : Closures.uncounted(gradient);
      ExampleLoss<? super T> loss = withValues(function);
      double value =
          task.applyAsDouble(
              (i, x, sum) ->
                  hashLimit == Long.MAX_VALUE || shard.hash(i) <= hashLimit
                      ? loss.evaluate(shard.get(i), x, sum)
                      : 0);
      return OptionalDouble.of(value);
    }

    private static <E> ExampleLoss<E> withValues(ExampleGradient<E> function) {
      return function instanceof ExampleLoss<E> loss
          ? loss
          : (example, x, sum) -> {
            function.addGradient(example, x, sum);
            return 0;
          };
    }
  }
}
