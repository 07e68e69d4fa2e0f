package dev.lanestep;

import dev.lanestep.SavedRun.Form;
import dev.lanestep.SavedRun.Member;
import dev.lanestep.SavedRun.Pending;
import dev.lanestep.internal.safetensors.Dtype;
import dev.lanestep.internal.safetensors.Tile;
import dev.lanestep.kernel.ElementType;
import java.util.List;

/**
 * All that checkpoints know of the engine: a run's description, and its elements, a tile at a time.
 * A load is {@link #prepareToLoad}, and then, without allocating, {@link #beginLoad}, {@link
 * #write} and {@link #endLoad}.
 */
final class EngineAccess {
  /** A step overflows no weight unless it moves it by 1e31; the rest is room for momentum. */
  private static final double HARMLESS_MOVE = 1e15;

  private final Model model;
  private final Accumulation accumulation;

  /** A chunk of bfloat16 state, if the model has any. */
  private final short[] bits;

  // Over the steps since the optimizer was built or loaded. A norm that was not measured is NaN.
  private double largestRate;
  private double largestNorm;

  EngineAccess(Model model, Accumulation accumulation) {
    this.model = model;
    this.accumulation = accumulation;
    boolean compact = model.tensors.stream().anyMatch(t -> t.state instanceof Bfloat16State);
    this.bits = new short[compact ? Chunks.MAX : 0];
  }

  /** Notes an applied step, and the norm of its gradients after clipping. */
  void noteStep(double rate, double norm) {
    largestRate = Math.max(largestRate, rate);
    largestNorm = Math.max(largestNorm, norm);
  }

  /** Whether a step could have made a weight infinite. If not, the caller did. */
  boolean mayHaveOverflowed(int parameter) {
    Tensor<?> tensor = model.tensors.get(parameter);
    double rate = Math.max(largestRate * tensor.cohort.group.rate.scale(), tensor.cohort.rate);
    double decay = tensor.rule.decaysWeights() ? tensor.rule.options.get(Rule.WEIGHT_DECAY) : 0;
    return !(rate * Math.max(1, largestNorm) < HARMLESS_MOVE && rate * decay <= 1);
  }

  SavedRun describe(long steps) {
    Accumulation sum = accumulation;
    Pending pending = new Pending(sum.used(), sum.unit, sum.total, sum.scale);
    return new SavedRun(steps, pending, model.tensors.stream().map(this::describe).toList());
  }

  private Member describe(Tensor<?> tensor) {
    Dtype dtype = tensor.type == ElementType.FLOAT ? Dtype.F32 : Dtype.F64;
    boolean table = tensor instanceof RowTensor;
    int length = tensor.parameter.length();
    Form form =
        new Form(
            SavedRun.escape(tensor.parameter.name()),
            tensor.rule,
            dtype,
            List.copyOf(tensor.moments.stream().map(Moment::name).toList()),
            tensor.state instanceof Bfloat16State ? Dtype.BF16 : dtype,
            table,
            table ? length / tensor.width : 1,
            table ? tensor.width : length);
    boolean hasRows = table && accumulation.total > 0 && !tensor.frozen;
    int rows = hasRows ? ((RowTensor<?>) tensor).accumulator().touchedRows() : 0;
    return new Member(form, tensor.cohort.steps, tensor.frozen, rows);
  }

  /** Copies elements {@code at} to {@code at + count - 1} to the start of the tile. */
  void read(SavedArray array, int at, int count, Tile tile) {
    copy(model.tensors.get(array.parameter()), array.role(), at, count, tile, false);
  }

  /** Undoes {@link #read}, for all but the rows of an accumulator. */
  void write(SavedArray array, int at, int count, Tile tile) {
    copy(model.tensors.get(array.parameter()), array.role(), at, count, tile, true);
  }

  /** Allocates what the loaded run needs, and changes nothing that a caller could see. */
  void prepareToLoad(SavedRun run) {
    accumulation.measured = false; // The norms go with the plan, which is dropped here.
    for (int i = 0; i < model.tensors.size(); i++) {
      Tensor<?> tensor = model.tensors.get(i);
      model.set(tensor, tensor.cohort.steps, tensor.frozen); // Gives it a step count of its own.
      if (run.pending().total() > 0 && !run.members().get(i).frozen()) {
        tensor.prepareAccumulator();
        if (tensor instanceof RowTensor<?> table) {
          RowGradient<?> sum = table.accumulator();
          sum.reserve(run.members().get(i).pendingRows() - sum.touchedRows());
        }
      }
    }
  }

  /** Takes over all but the elements. The optimizer refuses to go on until {@link #endLoad}. */
  void beginLoad(SavedRun run, int[][] pendingRows) {
    model.partlyLoaded = true;
    for (int i = 0; i < pendingRows.length; i++) {
      Tensor<?> tensor = model.tensors.get(i);
      tensor.cohort.steps = run.members().get(i).steps();
      tensor.frozen = run.members().get(i).frozen();
      if (pendingRows[i] != null) {
        setRows((RowTensor<?>) tensor, pendingRows[i]);
      }
    }
    Pending pending = run.pending();
    accumulation.restore(pending.accumulating(), pending.unit(), pending.total(), pending.scale());
    largestRate = 0;
    largestNorm = 0;
  }

  void endLoad() {
    model.partlyLoaded = false;
  }

  private static <A> void setRows(RowTensor<A> table, int[] rows) {
    table.accumulator().forget();
    for (int row : rows) {
      table.accumulator().addScaled(row, table.table(), 0, 1); // Weights stand in for the values.
    }
  }

  @SuppressWarnings("unchecked") // A is the one or the other.
  private <A> void copy(
      Tensor<A> tensor, String role, int at, int count, Tile tile, boolean store) {
    A values = (A) (tensor.type == ElementType.FLOAT ? tile.floats : tile.doubles);
    if (role.equals(SavedArray.WEIGHTS) && store) {
      tensor.weights.write(values, at, count);
    } else if (role.equals(SavedArray.WEIGHTS)) {
      tensor.weights.read(at, count, values);
    } else if (role.equals(SavedArray.ACCUMULATED_ROWS)) {
      for (int i = 0; i < count; i++) {
        tile.ints[i] = ((RowTensor<A>) tensor).accumulator().rowOf(at + i);
      }
    } else if (role.equals(SavedArray.ACCUMULATOR)) {
      A sum =
          tensor instanceof RowTensor<A> table
              ? table.accumulator().values()
              : ((DenseTensor<A>) tensor).accumulator();
      copyArray(sum, at, count, values, store);
    } else {
      int moment = 0;
      while (!tensor.moments.get(moment).name().equals(role)) {
        moment++;
      }
      if (tensor.state instanceof Bfloat16State compact) {
        copyCompact(compact, moment, tensor.width, at, count, tile.floats, store);
      } else {
        copyArray(((FullState<A>) tensor.state).moments[moment], at, count, values, store);
      }
    }
  }

  private static <A> void copyArray(A array, int at, int count, A tile, boolean store) {
    System.arraycopy(
        store ? tile : array, store ? 0 : at, store ? array : tile, store ? at : 0, count);
  }

  /** Such state opens only by whole chunks of a row. */
  private void copyCompact(
      Bfloat16State state, int moment, int width, int at, int count, float[] tile, boolean store) {
    for (int i = at; i < at + count; ) {
      int chunk = Chunks.containing(i % width);
      int start = i - i % width + Chunks.start(chunk);
      int length = Chunks.length(chunk, width);
      state.getBits(moment, start, length, bits);
      for (int end = Math.min(start + length, at + count); i < end; i++) {
        if (store) {
          bits[i - start] = (short) (Float.floatToRawIntBits(tile[i - at]) >>> Short.SIZE);
        } else {
          tile[i - at] = Float.intBitsToFloat(bits[i - start] << Short.SIZE);
        }
      }
      if (store) {
        state.setBits(moment, start, length, bits);
      }
    }
  }
}
