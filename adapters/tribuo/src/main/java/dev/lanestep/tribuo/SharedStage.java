package dev.lanestep.tribuo;

import dev.lanestep.Operands;
import dev.lanestep.Span;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.tribuo.math.la.SparseVector;
import org.tribuo.math.la.Tensor;

/**
 * Gathers a step's sparse gradients and small dense ones, with their state, into one operand, and
 * afterwards puts the results back.
 */
final class SharedStage {
  private double[] gradients = {};
  private final double[][] state;

  /** For each entry of a sparse gradient, where its state is among its tensor's. */
  private int[] positions = {};

  private int gathered;
  private int committed;

  private @Nullable Operands lastOperands;
  private int lastLength;

  SharedStage(int stateArrays) {
    state = new double[stateArrays][0];
  }

  void clear() {
    gathered = 0;
    committed = 0;
  }

  /** Appends a gradient. Changes neither it nor the state. */
  void gather(TensorState tensor, Tensor gradient) {
    int from = gathered;
    if (Backing.isDense(gradient)) {
      extend(tensor.size());
      tensor.pack(gradient, gradients, from);
      for (int i = 0; i < state.length; i++) {
        tensor.arrays[i].readAll(state[i], from);
      }
      return;
    }
    for (int row = 0; row < tensor.rows; row++) {
      gatherRow(tensor, row, Backing.sparseRow(gradient, row));
    }
    int factorAt = gathered;
    extend(1);
    gradients[factorAt] = 0;
    for (int i = 0; i < state.length; i++) {
      tensor.arrays[i].gather(positions, state[i], from, factorAt);
    }
  }

  /** Adds the operand for what has been gathered, if anything has. */
  void prepare(List<Operands> operands) {
    if (gathered == 0) {
      return;
    }
    if (lastOperands == null || lastLength != gathered) {
      lastOperands =
          Operands.withoutWeights(
              "gathered", Span.of(gradients, 0, gathered), TensorState.spans(state, gathered));
      lastLength = gathered;
    }
    operands.add(lastOperands);
  }

  /** Keeps the result of a step that was applied. Takes the gradients in the order of gathering. */
  void commit(TensorState tensor, Tensor gradient) {
    int from = committed;
    if (Backing.isDense(gradient)) {
      committed += tensor.size();
      tensor.unpack(gradients, from, gradient);
      for (int i = 0; i < state.length; i++) {
        tensor.arrays[i].writeAll(state[i], from);
      }
      return;
    }
    for (int row = 0; row < tensor.rows; row++) {
      double[] values = Backing.values(Backing.sparseRow(gradient, row));
      System.arraycopy(gradients, committed, values, 0, values.length);
      committed += values.length;
    }
    int factorAt = committed++;
    for (int i = 0; i < state.length; i++) {
      tensor.arrays[i].scatter(positions, state[i], from, factorAt);
    }
  }

  private void gatherRow(TensorState tensor, int row, SparseVector entries) {
    int[] indices = Backing.indices(entries);
    int at = gathered;
    extend(indices.length);
    System.arraycopy(Backing.values(entries), 0, gradients, at, indices.length);
    int columns = tensor.columns;
    for (int i = 0; i < indices.length; i++) {
      // Tribuo checks neither. One would reach the state of another row, the other lose an entry.
      if (indices[i] < 0 || indices[i] >= columns) {
        throw tensor.refusal("the index %d is outside a row of %d", indices[i], columns);
      }
      if (i > 0 && indices[i] <= indices[i - 1]) {
        throw tensor.refusal(
            "the index %d follows %d, but a row's indices must rise; use createSparseVector",
            indices[i], indices[i - 1]);
      }
      positions[at + i] = row * columns + indices[i];
    }
  }

  private void extend(int count) {
    gathered = Math.addExact(gathered, count);
    if (gathered > positions.length) {
      int capacity = Math.max(gathered, 2 * positions.length);
      lastOperands = null;
      gradients = Arrays.copyOf(gradients, capacity);
      Arrays.setAll(state, i -> Arrays.copyOf(state[i], capacity));
      positions = Arrays.copyOf(positions, capacity);
    }
  }
}
