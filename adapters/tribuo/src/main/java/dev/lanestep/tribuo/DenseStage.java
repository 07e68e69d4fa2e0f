package dev.lanestep.tribuo;

import dev.lanestep.Operands;
import dev.lanestep.Span;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.tribuo.math.la.Tensor;

/**
 * Turns one tensor's dense gradients into operands. Tribuo makes new rows for every step, and an
 * operand has a fixed cost; so long rows are updated where they are, and short ones are packed into
 * one array, whose operand is made once.
 */
final class DenseStage {
  /** Copying a row twice costs what an operand does at about 300 elements, or 1,000 in cache. */
  private static final int LONG_ROW = 512;

  private final TensorState tensor;
  private final boolean packs;

  /** The state that the step in progress updates. */
  private final double[][] state;

  private double[] packed = {};
  private @Nullable Operands packedOperands;

  DenseStage(TensorState tensor) {
    this.tensor = tensor;
    packs = tensor.columns < LONG_ROW;
    state = new double[tensor.arrays.length][];
  }

  /** Adds the gradient's operands to the list. Changes neither the gradient nor the state. */
  void prepare(Tensor gradient, List<Operands> operands) {
    for (int i = 0; i < state.length; i++) {
      double[] values = tensor.arrays[i].values();
      if (values != state[i]) {
        state[i] = values;
        packedOperands = null;
      }
    }
    if (packs) {
      operands.add(pack(gradient));
    } else {
      for (int row = 0; row < tensor.rows; row++) {
        operands.add(operands(Backing.denseRow(gradient, row), row * tensor.columns));
      }
    }
  }

  /** Keeps the result of a step that was applied. */
  void commit(Tensor gradient) {
    for (int i = 0; i < state.length; i++) {
      tensor.arrays[i].adopt(state[i]);
    }
    if (packs) {
      tensor.unpack(packed, 0, gradient);
    }
  }

  private Operands pack(Tensor gradient) {
    if (packed.length == 0) {
      packed = new double[tensor.size()];
    }
    tensor.pack(gradient, packed, 0);
    if (packedOperands == null) {
      packedOperands = operands(packed, 0);
    }
    return packedOperands;
  }

  private Operands operands(double[] gradient, int stateAt) {
    return TensorState.operands(tensor.name, Span.of(gradient), state, stateAt);
  }
}
