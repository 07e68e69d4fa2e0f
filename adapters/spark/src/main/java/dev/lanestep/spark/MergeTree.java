package dev.lanestep.spark;

import java.io.Serializable;
import java.util.List;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.atomic.AtomicReferenceArray;
import java.util.stream.IntStream;
import org.apache.spark.Partitioner;
import org.apache.spark.SimpleFutureAction;
import org.apache.spark.api.java.JavaPairRDD;
import org.apache.spark.rdd.RDD;
import scala.Function1;
import scala.Tuple2;
import scala.collection.Iterator;
import scala.jdk.javaapi.FutureConverters;
import scala.reflect.ClassTag;
import scala.runtime.BoxedUnit;
import scala.util.Failure;

/**
 * Merges runs of neighbouring partial sums on the executors, until few enough are left for the
 * driver. The shape follows from the numbers of sums and dimensions alone, and each merge is in
 * partition order, so the bits do not depend on which task finishes first.
 */
final class MergeTree {
  /** A merge takes in 64 MiB at most, as long as that is four sums. */
  private static final int DOUBLES_PER_MERGE = 1 << 23;

  private static final int MIN_FAN_IN = 4;

  private MergeTree() {}

  /** Runs the job, and returns what reaches the driver, in order. */
  static List<byte[]> collect(RDD<Tuple2<Integer, byte[]>> leaves, int dimensions) {
    int fanIn = Math.max(MIN_FAN_IN, DOUBLES_PER_MERGE / Math.max(1, dimensions));
    JavaPairRDD<Integer, byte[]> level =
        JavaPairRDD.fromRDD(leaves, ClassTag.apply(Integer.class), ClassTag.apply(byte[].class));
    while (level.getNumPartitions() > fanIn) {
      level = mergeRuns(level, fanIn, dimensions);
    }
    try {
      return run(level.rdd());
    } finally {
      // Spark would wait for a garbage collection.
      level.rdd().cleanShuffleDependencies(false);
    }
  }

  private static JavaPairRDD<Integer, byte[]> mergeRuns(
      JavaPairRDD<Integer, byte[]> level, int fanIn, int dimensions) {
    return level
        .partitionBy(new Runs(level.getNumPartitions(), fanIn))
        .mapPartitionsToPair(
            arrivals -> {
              TreeMap<Integer, byte[]> run = new TreeMap<>();
              arrivals.forEachRemaining(partial -> run.put(partial._1(), partial._2()));
              byte[] merged = Partials.merge(List.copyOf(run.values()), dimensions);
              return List.of(new Tuple2<>(run.firstKey() / fanIn, merged)).iterator();
            });
  }

  private static List<byte[]> run(RDD<Tuple2<Integer, byte[]>> roots) {
    int count = roots.getNumPartitions();
    AtomicReferenceArray<byte[]> results = new AtomicReferenceArray<>(count);
    await(
        roots
            .context()
            .submitJob(
                roots,
                new OnlyValue(),
                BatchRdd.seq(IntStream.range(0, count).<Object>mapToObj(i -> i).toList()),
                (index, partial) -> {
                  results.set((Integer) index, partial);
                  return BoxedUnit.UNIT;
                },
                () -> BoxedUnit.UNIT));
    return IntStream.range(0, count).mapToObj(results::get).toList();
  }

  /**
   * Throws what a Spark action would, undeclared. An interrupted action leaves its job running,
   * though, whereas this one must end before its broadcast and shuffles are freed.
   */
  private static void await(SimpleFutureAction<?> job) {
    CompletableFuture<?> ended =
        FutureConverters.asJava(job).toCompletableFuture().handle((result, failure) -> job);
    try {
      ended.get();
    } catch (InterruptedException | ExecutionException e) {
      job.cancel();
      ended.join();
      new Failure<>(e).get();
    }
    job.value().get().get();
  }

  /** Sends neighbours to the same task. */
  private static final class Runs extends Partitioner {
    private static final long serialVersionUID = 1;

    private final int sums;
    private final int fanIn;

    Runs(int sums, int fanIn) {
      this.sums = sums;
      this.fanIn = fanIn;
    }

    @Override
    public int numPartitions() {
      return 1 + (sums - 1) / fanIn;
    }

    @Override
    public int getPartition(Object place) {
      return (Integer) place / fanIn;
    }
  }

  /** Not a lambda, for each of which Spark parses a class file at every job. */
  private static final class OnlyValue
      implements Function1<Iterator<Tuple2<Integer, byte[]>>, byte[]>, Serializable {
    private static final long serialVersionUID = 1;

    @Override
    public byte[] apply(Iterator<Tuple2<Integer, byte[]>> partition) {
      return partition.next()._2();
    }
  }
}
