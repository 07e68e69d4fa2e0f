package dev.lanestep.internal.checkpoint;

import dev.lanestep.internal.checkpoint.SavedRun.Built;
import dev.lanestep.internal.checkpoint.SavedRun.Member;
import dev.lanestep.internal.checkpoint.SavedRun.Pending;
import dev.lanestep.internal.memory.ElementType;
import dev.lanestep.internal.memory.Encoding;
import dev.lanestep.internal.memory.Memory;
import dev.lanestep.internal.safetensors.Dtype;
import dev.lanestep.internal.safetensors.Tile;
import dev.lanestep.internal.step.Accumulation;
import dev.lanestep.internal.step.Model;
import dev.lanestep.internal.step.SparseGradient;
import dev.lanestep.internal.step.Tensor;
import dev.lanestep.internal.step.Training;
import java.util.List;

/**
 * All that checkpoints know of the engine: a run's description, and its elements, a tile at a time.
 * A load is {@link #prepareToLoad}, and then, without allocating, {@link #beginLoad}, {@link
 * #write} and {@link #endLoad}.
 */
final class EngineAccess {
  private final Training training;
  private final List<Model.Member> members;

  EngineAccess(Training training) {
    this.training = training;
    this.members = training.model.members;
  }

  /** Whether a step could have made a weight infinite. If not, the caller did. */
  boolean mayHaveOverflowed(int parameter) {
    return members.get(parameter).recipe.mayHaveOverflowed;
  }

  SavedRun describe() {
    Accumulation sum = training.accumulation;
    Pending pending = new Pending(sum.used, sum.unit, sum.total, sum.scale);
    return new SavedRun(training.steps(), pending, members.stream().map(this::describe).toList());
  }

  private Member describe(Model.Member member) {
    Tensor tensor = member.tensor;
    Dtype dtype = tensor.weights.type == ElementType.FLOAT ? Dtype.F32 : Dtype.F64;
    SparseGradient table = tensor.gradient instanceof SparseGradient sparse ? sparse : null;
    Built built =
        new Built(
            SavedRun.escape(tensor.name),
            member.recipe.formula.options,
            dtype,
            member.recipe.formula.stateNames(),
            member.recipe.encoding == Encoding.BFLOAT16 ? Dtype.BF16 : dtype,
            table != null,
            table != null ? table.rows : 1,
            table != null ? table.width : tensor.weights.length);
    boolean hasRows = table != null && training.accumulation.total > 0 && !member.isFrozen();
    return new Member(
        built,
        training.model.steps(member),
        member.isFrozen(),
        hasRows ? sparseSum(tensor).touched() : 0);
  }

  /** Copies elements {@code at} to {@code at + count - 1} to the start of the tile. */
  void read(SavedArray array, int at, int count, Tile tile) {
    if (array.dtype() != Dtype.I32) {
      memory(array).read(at, count, array.dtype() == Dtype.F64 ? tile.doubles : tile.floats);
      return;
    }
    for (int i = 0; i < count; i++) {
      tile.ints[i] = sparseSum(members.get(array.parameter()).tensor).rowOf(at + i);
    }
  }

  /** Undoes {@link #read}, for all but the rows of an accumulator. */
  void write(SavedArray array, int at, int count, Tile tile) {
    memory(array).write(array.dtype() == Dtype.F64 ? tile.doubles : tile.floats, at, count, 0);
  }

  /** Allocates what the loaded run needs, and changes nothing that a caller could see. */
  void prepareToLoad(SavedRun run) {
    for (int i = 0; i < members.size(); i++) {
      if (run.pending().total() > 0
          && !run.members().get(i).frozen()
          && members.get(i).tensor.prepareSum() instanceof SparseGradient sum) {
        sum.reserve(run.members().get(i).pendingRows());
      }
    }
  }

  /** Takes over all but the elements. The optimizer refuses to go on until {@link #endLoad}. */
  void beginLoad(SavedRun run, int[][] pendingRows) {
    training.partlyLoaded = true;
    for (int i = 0; i < pendingRows.length; i++) {
      Model.Member member = members.get(i);
      training.model.set(member, run.members().get(i).steps(), run.members().get(i).frozen());
      member.recipe.mayHaveOverflowed = false;
      if (pendingRows[i] != null) {
        sparseSum(member.tensor).clear();
        for (int row : pendingRows[i]) {
          sparseSum(member.tensor).slotFor(row);
        }
      }
    }
    Pending pending = run.pending();
    training.accumulation.restore(
        pending.accumulating(), pending.unit(), pending.total(), pending.scale());
  }

  void endLoad(SavedRun run) {
    training.setSteps(run.steps());
    training.partlyLoaded = false;
  }

  private Memory memory(SavedArray array) {
    Model.Member member = members.get(array.parameter());
    if (array.role().equals(SavedArray.WEIGHTS)) {
      return member.tensor.weights;
    } else if (array.role().equals(SavedArray.ACCUMULATOR)) {
      return member.tensor.source(true).values();
    }
    int place = 0;
    while (!member.recipe.formula.state().get(place).name().equals(array.role())) {
      place++;
    }
    return member.tensor.state[place];
  }

  private static SparseGradient sparseSum(Tensor tensor) {
    return (SparseGradient) tensor.source(true);
  }
}
