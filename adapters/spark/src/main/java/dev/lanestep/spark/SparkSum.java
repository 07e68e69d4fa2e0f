package dev.lanestep.spark;

import dev.lanestep.minimize.FiniteSum;
import dev.lanestep.minimize.Sampling;
import dev.lanestep.spark.Partials.Suspect;
import java.lang.System.Logger.Level;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;
import org.apache.hadoop.conf.Configuration;
import org.apache.spark.SparkContext;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.broadcast.Broadcast;
import org.apache.spark.util.CollectionAccumulator;
import org.jspecify.annotations.Nullable;
import scala.Tuple2;
import scala.reflect.ClassTag;

/**
 * The mean of a loss over examples that are spread over a cluster, for a {@link SparkMinimizer} or
 * a {@link SparkLbfgs}. It holds memory on the executors until it is closed, and serves any number
 * of runs, even at once.
 */
public final class SparkSum implements AutoCloseable {
  static final System.Logger LOG = System.getLogger("dev.lanestep.spark");

  /** As many tries as Spark gives a task. */
  private static final int MAX_RESTORES = 4;

  private final SparkContext context;
  private final Data data;
  private final BatchSplitter splitter;
  private final Map<String, String> backends;
  private final AtomicBoolean closed = new AtomicBoolean();

  private SparkSum(SparkContext context, Data data) {
    this(context, data, new ConcurrentHashMap<>());
  }

  private SparkSum(SparkContext context, Data data, Map<String, String> backends) {
    this.backends = backends;
    this.context = context;
    this.data = data;
    this.splitter = new BatchSplitter(data.partitions());
    if (size() == 0) {
      close();
      throw new IllegalArgumentException("the RDD has no examples");
    }
  }

  /**
   * Computes the examples now, and caches them so that a batch can be picked without a scan. For a
   * {@code Dataset} pass {@code javaRDD()}, and for a Scala {@code RDD}, {@code toJavaRDD()}.
   *
   * @param examples serializable, and the same in each partition whenever it is computed, though
   *     their order is free; the job fails if they share a buffer that their reader refills
   * @throws IllegalArgumentException if there are none, or the function cannot be serialized
   * @throws IllegalStateException unless this is Spark 4 with Scala 2.13
   */
  public static <T> SparkSum of(JavaRDD<T> examples, ExampleGradient<? super T> gradient) {
    Objects.requireNonNull(examples, "examples");
    Objects.requireNonNull(gradient, "gradient");
    Versions.check(examples.context());
    return new SparkSum(examples.context(), new CachedData<>(examples, gradient));
  }

  /** As {@link #of(JavaRDD, ExampleGradient)}, for a {@link SparkLbfgs} as well. */
  public static <T> SparkSum withValues(JavaRDD<T> examples, ExampleLoss<? super T> loss) {
    return of(examples, loss);
  }

  /**
   * Spreads the local minimizer's sum, as equal runs of indices. Each core of an executor gets a
   * copy of the terms, with all that they refer to.
   *
   * @throws IllegalArgumentException if there is no partition, or the terms cannot be serialized or
   *     use an accumulator
   * @throws IllegalStateException unless this is Spark 4 with Scala 2.13
   */
  public static SparkSum of(JavaSparkContext context, FiniteSum sum, int partitions) {
    Objects.requireNonNull(context, "context");
    Objects.requireNonNull(sum, "sum");
    Versions.check(context.sc());
    if (partitions < 1) {
      throw new IllegalArgumentException("partitions must be at least 1, but is " + partitions);
    }
    return new SparkSum(context.sc(), new RangeData(context, sum, partitions));
  }

  /** The number of examples. */
  public long size() {
    return splitter.examples();
  }

  /**
   * The {@linkplain dev.lanestep.Backend#describe back end} of each executor that has computed a
   * gradient of this sum, by its id. Each is also logged when it is first seen.
   */
  public SortedMap<String, String> backends() {
    return Collections.unmodifiableSortedMap(new TreeMap<>(backends));
  }

  /** Frees what the executors hold for this sum. The RDD that it was made from is left alone. */
  @Override
  public void close() {
    if (!closed.getAndSet(true) && !context.isStopped()) {
      Interrupts.postpone(data::release);
    }
  }

  /** Refuses a run that could not begin. */
  void checkRun(double[] start) {
    checkOpen();
    if (Objects.requireNonNull(start, "start").length > Wire.MAX_DIMENSIONS) {
      throw new IllegalArgumentException(
          "the start must have at most %d dimensions, but has %d"
              .formatted(Wire.MAX_DIMENSIONS, start.length));
    }
  }

  Configuration hadoopConfiguration() {
    return context.hadoopConfiguration();
  }

  int partitions() {
    return data.partitions().size();
  }

  /** A view of a finite sum, cut into another number of runs. It is not to be closed. */
  SparkSum inPartitions(int count) {
    return new SparkSum(context, ((RangeData) data).inPartitions(count), backends);
  }

  private void checkOpen() {
    if (closed.get()) {
      throw new IllegalStateException("the sum has been closed");
    }
  }

  /** Writes the mean gradient of a step's batch over zeros. */
  Suspect gradient(Sampling sampling, long step, double[] x, double[] mean) {
    return gradient(data.source(), sampling, step, x, mean).suspect();
  }

  boolean hasValues() {
    return data.hasValues();
  }

  /** Adds the mean gradient of all the examples, and returns their mean loss. */
  double evaluate(double[] x, double[] sum, boolean counted) {
    Source source = counted ? data.source() : data.source().uncounted();
    return gradient(source, Sampling.fullBatch(), 0, x, sum).value() / (double) size();
  }

  /** A mean gradient that is no part of the run, and so leaves no trace in accumulators. */
  double[] uncountedGradient(Sampling sampling, long step, double[] x) {
    double[] mean = new double[x.length];
    gradient(data.source().uncounted(), sampling, step, x, mean);
    return mean;
  }

  /** What some examples add to the full gradient, whichever partitions they are in. Uncounted. */
  double[] sampleGradient(long hashLimit, double[] x) {
    double[] part = new double[x.length];
    gradient(data.source().uncounted().upTo(hashLimit), Sampling.fullBatch(), 0, x, part);
    return part;
  }

  @Nullable Census census() {
    return data.census();
  }

  private Partials.Header gradient(
      Source source, Sampling sampling, long step, double[] x, double[] mean) {
    List<PartitionBatch> parts = splitter.split(sampling, step);
    long count = parts.stream().mapToLong(PartitionBatch::count).sum();
    // Dividing the sums, rather than averaging means, is what weights partitions by their counts.
    return Partials.addScaled(mean, partials(source, parts, x), 1.0 / count);
  }

  /** A hash of how many examples each partition has. */
  long layout() {
    return data.partitions().stream().mapToLong(Data.Contents::size).reduce(0, Hashes::combine);
  }

  /**
   * A hash of the examples or, if only the terms know those, of their gradient at any start given.
   */
  long fingerprint(double @Nullable [] start) {
    return data.fingerprint(
        () ->
            start == null
                ? 0
                : Arrays.stream(uncountedGradient(Sampling.fullBatch(), 0, start))
                    .mapToLong(Double::doubleToLongBits)
                    .reduce(0, Hashes::combine));
  }

  private List<byte[]> partials(Source source, List<PartitionBatch> parts, double[] x) {
    checkOpen();
    Broadcast<byte[]> point = context.broadcast(Wire.encode(x, 0), ClassTag.apply(byte[].class));
    try {
      List<byte[]> partials = runJob(source, parts, point, x.length);
      for (int restores = 0; Partials.anyLost(partials); restores++) {
        checkOpen();
        if (restores == MAX_RESTORES) {
          throw new IllegalStateException(
              "the cached examples were lost " + (restores + 1) + " times in one step");
        }
        data.restore();
        partials = runJob(source, parts, point, x.length);
      }
      return partials;
    } finally {
      if (!context.isStopped()) {
        Interrupts.postpone(point::destroy);
      }
    }
  }

  private List<byte[]> runJob(
      Source source, List<PartitionBatch> parts, Broadcast<byte[]> point, int dimensions) {
    CollectionAccumulator<Tuple2<String, String>> seen = context.collectionAccumulator();
    BatchRdd leaves = new BatchRdd(context, data, source, parts, point, dimensions, seen);
    List<byte[]> partials = MergeTree.collect(leaves, dimensions);
    seen.value().forEach(executor -> report(executor._1(), executor._2()));
    return partials;
  }

  private void report(String executor, String backend) {
    if (backends.putIfAbsent(executor, backend) == null) {
      Level level = backend.startsWith("vector") ? Level.INFO : Level.WARNING;
      LOG.log(level, "Lanestep on executor " + executor + " runs " + backend);
    }
  }
}
