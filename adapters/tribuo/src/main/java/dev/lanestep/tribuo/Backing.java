package dev.lanestep.tribuo;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import org.tribuo.math.la.DenseMatrix;
import org.tribuo.math.la.DenseSparseMatrix;
import org.tribuo.math.la.DenseVector;
import org.tribuo.math.la.SparseVector;
import org.tribuo.math.la.Tensor;

/**
 * The arrays behind Tribuo's tensors, which it keeps in protected fields. A vector counts as a
 * matrix of one row.
 */
final class Backing {
  private static final VarHandle ELEMENTS = field(DenseVector.class, "elements", double[].class);
  private static final VarHandle ROWS = field(DenseMatrix.class, "values", double[][].class);
  private static final VarHandle INDICES = field(SparseVector.class, "indices", int[].class);
  private static final VarHandle VALUES = field(SparseVector.class, "values", double[].class);

  private Backing() {}

  /**
   * False for subclasses, as their arrays need not hold their values: a ShrinkingMatrix's do not.
   */
  static boolean isDense(Tensor tensor) {
    return tensor.getClass() == DenseMatrix.class || tensor.getClass() == DenseVector.class;
  }

  static boolean isSparse(Tensor tensor) {
    return tensor.getClass() == DenseSparseMatrix.class || tensor.getClass() == SparseVector.class;
  }

  static double[] denseRow(Tensor dense, int row) {
    return dense instanceof DenseMatrix matrix
        ? ((double[][]) ROWS.get(matrix))[row]
        : (double[]) ELEMENTS.get((DenseVector) dense);
  }

  static void listRows(Tensor dense, double[][] rows) {
    if (dense instanceof DenseMatrix matrix) {
      System.arraycopy((double[][]) ROWS.get(matrix), 0, rows, 0, rows.length);
    } else {
      rows[0] = denseRow(dense, 0);
    }
  }

  static SparseVector sparseRow(Tensor sparse, int row) {
    return sparse instanceof DenseSparseMatrix matrix ? matrix.getRow(row) : (SparseVector) sparse;
  }

  static int[] indices(SparseVector vector) {
    return (int[]) INDICES.get(vector);
  }

  static double[] values(SparseVector vector) {
    return (double[]) VALUES.get(vector);
  }

  private static VarHandle field(Class<?> owner, String name, Class<?> type) {
    try {
      return MethodHandles.privateLookupIn(owner, MethodHandles.lookup())
          .findVarHandle(owner, name, type);
    } catch (ReflectiveOperationException e) {
      throw new LinkageError(
          "lanestep-tribuo needs the field " + owner.getName() + "." + name + " of Tribuo 4.3", e);
    }
  }
}
