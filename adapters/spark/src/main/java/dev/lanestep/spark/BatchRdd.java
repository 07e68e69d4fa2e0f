package dev.lanestep.spark;

import dev.lanestep.Backend;
import dev.lanestep.minimize.FiniteSum;
import java.util.Arrays;
import java.util.List;
import java.util.OptionalDouble;
import java.util.stream.IntStream;
import org.apache.spark.Dependency;
import org.apache.spark.NarrowDependency;
import org.apache.spark.Partition;
import org.apache.spark.SparkContext;
import org.apache.spark.SparkEnv;
import org.apache.spark.TaskContext;
import org.apache.spark.TaskKilledException;
import org.apache.spark.broadcast.Broadcast;
import org.apache.spark.rdd.RDD;
import org.apache.spark.util.CollectionAccumulator;
import scala.Tuple2;
import scala.collection.Iterator;
import scala.collection.immutable.Seq;
import scala.jdk.javaapi.CollectionConverters;
import scala.reflect.ClassTag;

/** The partial sums of one batch: a task for each partition that has a part, keyed by its order. */
final class BatchRdd extends RDD<Tuple2<Integer, byte[]>> {
  private static final long serialVersionUID = 1;

  private record Task(int index, PartitionBatch part) implements Partition {}

  private final transient List<PartitionBatch> parts;
  private final Source source;
  private final Broadcast<byte[]> point;
  private final int dimensions;
  private final CollectionAccumulator<Tuple2<String, String>> backends;

  BatchRdd(
      SparkContext context,
      Data data,
      Source source,
      List<PartitionBatch> parts,
      Broadcast<byte[]> point,
      int dimensions,
      CollectionAccumulator<Tuple2<String, String>> backends) {
    super(context, dependencies(data, parts), ClassTag.apply(Tuple2.class));
    this.parts = parts;
    this.source = source;
    this.point = point;
    this.dimensions = dimensions;
    this.backends = backends;
  }

  @Override
  public Partition[] getPartitions() {
    return IntStream.range(0, parts.size())
        .mapToObj(i -> new Task(i, parts.get(i)))
        .toArray(Partition[]::new);
  }

  @Override
  public Iterator<Tuple2<Integer, byte[]>> compute(Partition partition, TaskContext context) {
    backends.add(new Tuple2<>(SparkEnv.get().executorId(), Backend.describe()));
    byte[] partial = partial(((Task) partition).part, context);
    stopIfKilled(context); // Or it would write to a shuffle that has been removed.
    return Iterator.single(new Tuple2<>(partition.index(), partial));
  }

  private byte[] partial(PartitionBatch part, TaskContext context) {
    try (Scratch scratch = Scratch.borrow(dimensions)) {
      double[] x = scratch.x();
      double[] sum = scratch.sum();
      // A copy, as the broadcast value is shared with other tasks, or with the driver.
      Wire.decode(Wire.wrap(point.value()), x);
      Arrays.fill(sum, 0);
      OptionalDouble value = source.lend(part, terms -> addUp(terms, part, x, sum, context));
      return value.isPresent()
          ? Partials.of(part.partition(), value.getAsDouble(), sum)
          : Partials.lost();
    }
  }

  private static double addUp(
      FiniteSum.TermsWithValues terms,
      PartitionBatch part,
      double[] x,
      double[] sum,
      TaskContext context) {
    double value = 0;
    for (int example : part.examples().toArray()) {
      stopIfKilled(context);
      value += terms.evaluate(example, x, sum);
    }
    return value;
  }

  private static void stopIfKilled(TaskContext context) {
    if (context.isInterrupted()) {
      throw new TaskKilledException();
    }
  }

  private static Seq<Dependency<?>> dependencies(Data data, List<PartitionBatch> parts) {
    RDD<?> cache = data.cache();
    return seq(cache == null ? List.of() : List.<Dependency<?>>of(new Beside<>(cache, parts)));
  }

  static <T> Seq<T> seq(List<T> list) {
    return CollectionConverters.asScala(list).toList();
  }

  /** Makes the scheduler place each task where its partition is cached. */
  private static final class Beside<T> extends NarrowDependency<T> {
    private static final long serialVersionUID = 1;

    private final transient List<PartitionBatch> parts;

    Beside(RDD<T> cache, List<PartitionBatch> parts) {
      super(cache);
      this.parts = parts;
    }

    @Override
    public Seq<Object> getParents(int task) {
      return seq(List.<Object>of(parts.get(task).partition()));
    }
  }
}
