package dev.lanestep.spark;

import java.util.Arrays;
import java.util.List;
import org.apache.spark.Dependency;
import org.apache.spark.OneToOneDependency;
import org.apache.spark.Partition;
import org.apache.spark.TaskContext;
import org.apache.spark.rdd.RDD;
import scala.collection.Iterator;
import scala.reflect.ClassTag;

/** Fills a cache where it has gaps, and {@linkplain Shard#describe describes} each partition. */
final class SurveyRdd<T> extends RDD<long[]> {
  private static final long serialVersionUID = 1;

  private record Task(int index, Partition input) implements Partition {}

  private final ShardCache<T> cache;
  private final RDD<T> examples;

  SurveyRdd(ShardCache<T> cache, RDD<T> examples) {
    // A task goes where the first of these has its partition.
    super(
        cache.context(),
        BatchRdd.seq(
            List.<Dependency<?>>of(
                new OneToOneDependency<>(cache), new OneToOneDependency<>(examples))),
        ClassTag.apply(long[].class));
    this.cache = cache;
    this.examples = examples;
  }

  @Override
  public Partition[] getPartitions() {
    return Arrays.stream(examples.partitions())
        .map(input -> new Task(input.index(), input))
        .toArray(Partition[]::new);
  }

  @Override
  public Iterator<long[]> compute(Partition task, TaskContext context) {
    Shard<T> shard =
        cache.fill(task.index(), () -> examples.iterator(((Task) task).input, context));
    return Iterator.single(shard.describe());
  }
}
