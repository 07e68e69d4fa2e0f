package dev.lanestep.tribuo;

import java.util.Arrays;
import org.tribuo.math.la.Tensor;

/**
 * Refuses a tensor or sparse row that is passed twice, as its second update would overwrite its
 * first. Each array is marked for a moment, which costs far less than a set of new objects.
 */
final class Aliases {
  /** A NaN that no arithmetic produces. */
  private static final long MARK = 0x7ff8_4c61_6e65_7374L;

  private double[][] marked = {};
  private double[] firstValues = {};
  private int count;

  /** Takes gradients that have passed {@link TensorState#check}, and leaves them as they were. */
  void check(TensorState[] tensors, Tensor[] gradients) {
    try {
      for (int i = 0; i < tensors.length; i++) {
        mark(tensors[i], gradients[i], tensors.length == 1);
      }
    } finally {
      while (count > 0) {
        count--;
        marked[count][0] = firstValues[count];
      }
    }
  }

  private void mark(TensorState tensor, Tensor gradient, boolean alone) {
    boolean dense = Backing.isDense(gradient);
    // A dense matrix makes its own rows, so one that comes alone needs no marks.
    for (int row = 0; row < (dense && alone ? 0 : tensor.rows); row++) {
      double[] values =
          dense
              ? Backing.denseRow(gradient, row)
              : Backing.values(Backing.sparseRow(gradient, row));
      if (values.length == 0) {
        continue;
      }
      if (Double.doubleToRawLongBits(values[0]) == MARK) {
        throw tensor.refusal(
            "row %d of the gradient is also an earlier row or tensor; pass a copy", row);
      }
      if (count == firstValues.length) {
        marked = Arrays.copyOf(marked, 2 * count + 1);
        firstValues = Arrays.copyOf(firstValues, 2 * count + 1);
      }
      marked[count] = values;
      firstValues[count++] = values[0];
      values[0] = Double.longBitsToDouble(MARK);
    }
  }
}
