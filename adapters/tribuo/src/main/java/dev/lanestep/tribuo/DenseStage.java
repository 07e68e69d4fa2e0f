package dev.lanestep.tribuo;

import dev.lanestep.Operands;
import org.jspecify.annotations.Nullable;
import org.tribuo.math.la.Tensor;

/**
 * Has one tensor's dense gradients updated where they are. Tribuo makes new rows for every step.
 * They take their turn in one table, so that the operands are made and checked only once.
 */
final class DenseStage {
  private final TensorState tensor;
  private final double[][] rows;

  /** The state that the step in progress updates. */
  private final double[][] state;

  private @Nullable Operands operands;

  DenseStage(TensorState tensor) {
    this.tensor = tensor;
    rows = new double[tensor.rows][];
    state = new double[tensor.arrays.length][];
  }

  /** Changes neither the gradient nor the state. */
  Operands prepare(Tensor gradient) {
    for (int i = 0; i < state.length; i++) {
      double[] values = tensor.arrays[i].values();
      if (values != state[i]) {
        state[i] = values;
        operands = null;
      }
    }
    Backing.listRows(gradient, rows);
    if (operands == null) {
      operands =
          Operands.ofGradientRows(tensor.name, rows, TensorState.spans(state, tensor.size()));
    }
    return operands;
  }

  /** Keeps the result of a step that was applied. */
  void commit() {
    for (int i = 0; i < state.length; i++) {
      tensor.arrays[i].adopt(state[i]);
    }
  }
}
