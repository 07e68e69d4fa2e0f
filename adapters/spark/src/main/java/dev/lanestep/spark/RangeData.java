package dev.lanestep.spark;

import dev.lanestep.minimize.FiniteSum;
import java.io.Serializable;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.OptionalDouble;
import java.util.function.LongSupplier;
import java.util.function.ToDoubleFunction;
import java.util.stream.IntStream;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.broadcast.Broadcast;
import org.apache.spark.rdd.RDD;
import org.apache.spark.util.AccumulatorV2;
import org.jspecify.annotations.Nullable;

/** A finite sum, broadcast once, whose partitions are runs of indices. */
final class RangeData implements Data {
  /** Kept because Spark frees a broadcast inside the terms once the driver has no path to it. */
  private final FiniteSum sum;

  private final Ranges ranges;
  private final List<Contents> partitions;

  RangeData(JavaSparkContext context, FiniteSum sum, int count) {
    this(sum, context.broadcast(copiesOf(sum.terms())), count);
  }

  private RangeData(FiniteSum sum, Broadcast<Copies> terms, int count) {
    this.sum = sum;
    this.ranges = new Ranges(terms, sum.size(), count);
    this.partitions =
        IntStream.range(0, count)
            .mapToObj(p -> new Contents(ranges.first(p + 1) - ranges.first(p), 0))
            .toList();
  }

  /** The same terms in other runs, which share this one's broadcast. */
  RangeData inPartitions(int count) {
    return new RangeData(sum, ranges.terms, count);
  }

  private static Copies copiesOf(FiniteSum.Terms terms) {
    return new Copies(
        Closures.serialize(terms, "the terms of the sum", RangeData::refuseAccumulator));
  }

  /** It would report to the task that made the copy, and lose what all later tasks add. */
  private static void refuseAccumulator(Object part) {
    if (part instanceof AccumulatorV2) {
      throw new IllegalArgumentException(
          "the terms of a FiniteSum cannot use an accumulator; use SparkSum.of(rdd, gradient)");
    }
  }

  @Override
  public List<Contents> partitions() {
    return partitions;
  }

  @Override
  public Source source() {
    return ranges;
  }

  @Override
  public boolean hasValues() {
    return sum.terms() instanceof FiniteSum.TermsWithValues;
  }

  @Override
  public @Nullable RDD<?> cache() {
    return null;
  }

  @Override
  public void restore() {} // Any executor can fetch the broadcast, so nothing is ever lost.

  @Override
  public long fingerprint(LongSupplier ofGradient) {
    return ofGradient.getAsLong();
  }

  @Override
  public @Nullable Census census() {
    return null;
  }

  @Override
  public void release() {
    ranges.terms.destroy();
  }

  private record Ranges(Broadcast<Copies> terms, int size, int count) implements Source {
    int first(int partition) {
      return (int) ((long) size * partition / count);
    }

    @Override
    public Source uncounted() {
      return this;
    }

    @Override
    public Source upTo(long hashLimit) {
      return this; // No example has a hash.
    }

    @Override
    public OptionalDouble lend(
        PartitionBatch part, ToDoubleFunction<FiniteSum.TermsWithValues> task) {
      Copies copies = terms.value();
      FiniteSum.Terms own = copies.take();
      int first = first(part.partition());
      double value =
          task.applyAsDouble(
              (i, x, sum) -> {
                if (own instanceof FiniteSum.TermsWithValues withValues) {
                  return withValues.evaluate(first + i, x, sum);
                }
                own.addGradient(first + i, x, sum);
                return 0;
              });
      copies.giveBack(own); // Not after an exception, which may have left it in any state.
      return OptionalDouble.of(value);
    }
  }

  /**
   * An executor's copies of the terms, one for each task that runs at once. Terms written for the
   * local minimizer may use scratch space, and a broadcast value is shared between threads.
   */
  private static final class Copies implements Serializable {
    private static final long serialVersionUID = 1;

    private final byte[] serialized;
    private transient @Nullable Deque<FiniteSum.Terms> idle;

    Copies(byte[] serialized) {
      this.serialized = serialized;
    }

    FiniteSum.Terms take() {
      FiniteSum.Terms copy = poll();
      return copy != null ? copy : Closures.deserialize(serialized, FiniteSum.Terms.class);
    }

    synchronized void giveBack(FiniteSum.Terms copy) {
      if (idle == null) {
        idle = new ArrayDeque<>();
      }
      idle.push(copy);
    }

    private synchronized FiniteSum.@Nullable Terms poll() {
      return idle == null ? null : idle.poll();
    }
  }
}
