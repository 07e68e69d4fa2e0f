package dev.lanestep.internal.step;

import dev.lanestep.internal.memory.ElementType;
import dev.lanestep.internal.memory.Memory;
import dev.lanestep.internal.memory.Tiles;
import dev.lanestep.internal.rule.Stage;
import dev.lanestep.kernel.Adjustments;
import dev.lanestep.kernel.Step;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * The moving average of one tensor's weights. Its parts are the rows of a table, or else the whole.
 * A part that a step leaves out costs nothing then, and catches up when it is next needed.
 */
public final class Average {
  /** Fewer restart the streams from memory too often, and more have left the cache. */
  private static final int CHUNKS_AT_ONCE = 16;

  public final Memory values;

  /** For each part, the optimizer's step count when it last caught up. */
  public final Memory upTo;

  final Tensor tensor;

  private final Averaging averaging;
  private final double[] counts;
  private final int width;
  private final Stage approaching;
  private final Stage copying;

  // Of the coming step.
  private long step;
  private boolean copies;

  /** For each part that takes the step, what it needs to catch up, if anything. */
  private @Nullable Step[] arrears = new Step[1];

  /** Starts as the weights are after so many steps. It is not yet the tensor's. */
  public Average(Averaging averaging, Tensor tensor, long steps) {
    Memory weights = tensor.weights;
    SparseGradient table = tensor.gradient instanceof SparseGradient rows ? rows : null;
    this.averaging = averaging;
    this.tensor = tensor;
    width = table == null ? weights.length : table.width;
    upTo = Memory.allocate(ElementType.DOUBLE, table == null ? 1 : table.rows);
    counts = (double[]) upTo.base;
    Arrays.fill(counts, (double) steps);
    values = Averaging.copy(weights);
    approaching =
        Averaging.stage(Averaging.approach(1 - averaging.decay, weights.type), values, weights);
    copying = Averaging.stage(Sums.PLAIN.first(), values, weights);
  }

  /** Says that the optimizer's step count has jumped by so much. */
  public void shift(long steps) {
    for (int part = 0; part < counts.length; part++) {
      counts[part] += (double) steps;
    }
  }

  /** A copy, as it is after so many steps. */
  Memory after(long steps, Tiles tiles) {
    Memory copy = Averaging.copy(values);
    for (int part = 0; part < counts.length; part++) {
      catchUp(arrearsOf(part, steps), copy, part * width, width, tiles);
    }
    return copy;
  }

  void prepare(Gradient source, long steps, boolean copies) {
    this.step = steps + 1;
    this.copies = copies;
    if (source instanceof SparseGradient table) {
      arrears = arrears.length < table.touched() ? new Step[2 * table.touched()] : arrears;
      for (int slot = 0; slot < table.touched(); slot++) {
        arrears[slot] = arrearsOf(table.rowOf(slot), steps);
      }
    } else {
      arrears[0] = arrearsOf(0, steps);
    }
  }

  /** Takes in the weights that the coming step leaves. */
  Stage following() {
    return copies ? copying : approaching;
  }

  /** As {@link Gradient#update}, and averages too. */
  void update(Gradient source, int from, int to, StepGroup group, Tiles tiles) {
    if (source instanceof SparseGradient table) {
      updateRows(table, group, tiles);
      return;
    }
    for (int chunk = from, end; chunk < to; chunk = end) {
      end = Math.min(to, chunk + CHUNKS_AT_ONCE);
      int at = source.start(chunk);
      int count = source.start(end) - at;
      catchUp(arrears[0], values, at, count, tiles);
      source.update(tensor, chunk, end, group, tiles);
      group.average(this, at, count, tiles);
    }
    counts[0] = (double) step;
  }

  private void updateRows(SparseGradient table, StepGroup group, Tiles tiles) {
    for (int slot = 0; slot < table.touched(); slot++) {
      table.prefetchIfDue(tensor, slot);
      int at = table.rowOf(slot) * width;
      catchUp(arrears[slot], values, at, width, tiles);
      group.update(tensor, at, table.values(), slot * width, width, tiles);
      group.average(this, at, width, tiles);
      counts[table.rowOf(slot)] = (double) step;
    }
  }

  private @Nullable Step arrearsOf(int part, long steps) {
    return averaging.over((double) steps - counts[part], values.type);
  }

  private void catchUp(@Nullable Step missed, Memory target, int at, int count, Tiles tiles) {
    if (missed != null && count > 0) {
      approaching
          .loop()
          .run(missed, Adjustments.NONE, target, at, tensor.weights, at, Memory.NONE, count, tiles);
    }
  }
}
