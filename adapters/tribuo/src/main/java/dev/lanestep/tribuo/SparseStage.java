package dev.lanestep.tribuo;

import dev.lanestep.Operands;
import dev.lanestep.Span;
import java.util.Arrays;
import java.util.List;
import org.tribuo.math.la.SparseVector;
import org.tribuo.math.la.Tensor;

/**
 * Gathers the entries of all of a step's sparse gradients, with their state, into one operand, and
 * afterwards puts the results back.
 */
final class SparseStage {
  /** For each entry, where its state is among its tensor's. */
  private int[] positions = {};

  private double[] gradients = {};
  private final double[][] state;
  private int gathered;
  private int committed;

  SparseStage(int stateArrays) {
    state = new double[stateArrays][0];
  }

  void clear() {
    gathered = 0;
    committed = 0;
  }

  /** Appends a gradient's entries. Changes neither the gradient nor the state. */
  void gather(TensorState tensor, Tensor gradient) {
    int from = gathered;
    for (int row = 0; row < tensor.rows; row++) {
      gatherRow(tensor, row, Backing.sparseRow(gradient, row));
    }
    for (int i = 0; i < state.length; i++) {
      tensor.arrays[i].gather(positions, state[i], from, gathered);
    }
  }

  /** Adds the operand for what has been gathered, if anything has. */
  void prepare(List<Operands> operands) {
    if (gathered > 0) {
      Span[] spans = new Span[state.length];
      for (int i = 0; i < spans.length; i++) {
        spans[i] = Span.of(state[i], 0, gathered);
      }
      operands.add(Operands.withoutWeights("sparse", Span.of(gradients, 0, gathered), spans));
    }
  }

  /** Keeps the result of a step that was applied. Takes the gradients in the order of gathering. */
  void commit(TensorState tensor, Tensor gradient) {
    int from = committed;
    for (int row = 0; row < tensor.rows; row++) {
      double[] values = Backing.values(Backing.sparseRow(gradient, row));
      System.arraycopy(gradients, committed, values, 0, values.length);
      committed += values.length;
    }
    for (int i = 0; i < state.length; i++) {
      tensor.arrays[i].scatter(positions, state[i], from, committed);
    }
  }

  private void gatherRow(TensorState tensor, int row, SparseVector entries) {
    int[] indices = Backing.indices(entries);
    int at = gathered;
    gathered += indices.length;
    if (gathered > positions.length) {
      grow(Math.max(gathered, 2 * positions.length));
    }
    System.arraycopy(Backing.values(entries), 0, gradients, at, indices.length);
    int columns = tensor.columns;
    for (int i = 0; i < indices.length; i++) {
      // Tribuo does not check this, and here it would reach the state of another row.
      if (indices[i] < 0 || indices[i] >= columns) {
        throw tensor.refusal("the index %d is outside a row of %d", indices[i], columns);
      }
      positions[at + i] = row * columns + indices[i];
    }
  }

  private void grow(int capacity) {
    positions = Arrays.copyOf(positions, capacity);
    gradients = Arrays.copyOf(gradients, capacity);
    Arrays.setAll(state, i -> Arrays.copyOf(state[i], capacity));
  }
}
