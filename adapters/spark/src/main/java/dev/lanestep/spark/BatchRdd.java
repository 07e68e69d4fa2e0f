package dev.lanestep.spark;

import dev.lanestep.Backend;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.spark.Dependency;
import org.apache.spark.NarrowDependency;
import org.apache.spark.Partition;
import org.apache.spark.SparkContext;
import org.apache.spark.SparkEnv;
import org.apache.spark.TaskContext;
import org.apache.spark.TaskKilledException;
import org.apache.spark.broadcast.Broadcast;
import org.apache.spark.rdd.DeterministicLevel;
import org.apache.spark.rdd.RDD;
import org.apache.spark.util.CollectionAccumulator;
import scala.Enumeration;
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
    PartitionBatch part = ((Task) partition).part;
    // A copy for each task, as the broadcast value is shared with other tasks, or with the driver.
    double[] x = Wire.decode(Wire.wrap(point.value()), dimensions);
    double[] sum = new double[dimensions];
    boolean found =
        source.lend(
            part,
            terms ->
                part.examples()
                    .forEach(
                        i -> {
                          stopIfKilled(context);
                          terms.addGradient(i, x, sum);
                        }));
    byte[] partial = found ? Partials.of(part.partition(), sum) : Partials.lost();
    stopIfKilled(context); // Or it would write to a shuffle that has been removed.
    return Iterator.single(new Tuple2<>(partition.index(), partial));
  }

  /** Whatever the input is: a task checks its examples, so Spark need never roll back for them. */
  @Override
  public Enumeration.Value getOutputDeterministicLevel() {
    return DeterministicLevel.DETERMINATE();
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

  /** Makes the scheduler place each task where its partition is cached. It stays on the driver. */
  private static final class Beside<T> extends NarrowDependency<T> {
    private static final long serialVersionUID = 1;

    private final transient RDD<T> cache;
    private final transient List<PartitionBatch> parts;

    Beside(RDD<T> cache, List<PartitionBatch> parts) {
      super(null); // Its own field would be serialized, and the lineage with it.
      this.cache = cache;
      this.parts = parts;
    }

    @Override
    public RDD<T> rdd() {
      return cache;
    }

    @Override
    public Seq<Object> getParents(int task) {
      return seq(List.<Object>of(parts.get(task).partition()));
    }
  }
}
