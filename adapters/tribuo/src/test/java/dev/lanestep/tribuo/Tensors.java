package dev.lanestep.tribuo;

import java.util.Arrays;
import java.util.Random;
import java.util.stream.IntStream;
import org.tribuo.math.Parameters;
import org.tribuo.math.la.DenseMatrix;
import org.tribuo.math.la.DenseSparseMatrix;
import org.tribuo.math.la.DenseVector;
import org.tribuo.math.la.SparseVector;
import org.tribuo.math.la.Tensor;
import org.tribuo.math.protos.ParametersProto;

/** Makes and reads Tribuo's tensors, through its public methods alone. */
final class Tensors {
  private Tensors() {}

  /** A model of any shapes, for calling an optimiser without a trainer. */
  static Parameters parameters(int[]... shapes) {
    return new Shapes(shapes);
  }

  static Tensor zeros(int... shape) {
    return shape.length == 1 ? new DenseVector(shape[0]) : new DenseMatrix(shape[0], shape[1]);
  }

  static Tensor dense(Random random, int... shape) {
    Tensor tensor = zeros(shape);
    tensor.foreachInPlace(zero -> random.nextDouble(-1, 1));
    return tensor;
  }

  /** With {@code active} entries in each row, which are in the same columns as a trainer's are. */
  static Tensor sparse(Random random, int active, int... shape) {
    int columns = shape[shape.length - 1];
    int[] indices = random.ints(0, columns).distinct().limit(active).sorted().toArray();
    SparseVector row = new SparseVector(columns, indices, 0);
    Tensor tensor =
        shape.length == 1
            ? row
            : new DenseSparseMatrix(
                IntStream.range(0, shape[0]).mapToObj(i -> row.copy()).toList());
    tensor.foreachInPlace(zero -> random.nextDouble(-1, 1));
    return tensor;
  }

  static Tensor densified(Tensor tensor) {
    Tensor dense = zeros(tensor.getShape());
    dense.intersectAndAddInPlace(tensor);
    return dense;
  }

  static Tensor[] copy(Tensor[] tensors) {
    return Arrays.stream(tensors).map(Tensor::copy).toArray(Tensor[]::new);
  }

  /** Every element of every tensor, with zeros where a sparse one has no entry. */
  static double[] flatten(Tensor... tensors) {
    return Arrays.stream(tensors)
        .map(Tensors::densified)
        .flatMap(
            dense ->
                Arrays.stream(
                    dense instanceof DenseMatrix matrix
                        ? matrix.toArray()
                        : new double[][] {((DenseVector) dense).toArray()}))
        .flatMapToDouble(Arrays::stream)
        .toArray();
  }

  /** The largest difference of two elements, as a share of the largest expected element. */
  static double relativeError(double[] actual, double[] expected) {
    double error = 0;
    double size = Double.MIN_NORMAL;
    for (int i = 0; i < Math.max(actual.length, expected.length); i++) {
      error = Math.max(error, Math.abs(actual[i] - expected[i]));
      size = Math.max(size, Math.abs(expected[i]));
    }
    return error / size;
  }

  /** Has what an optimiser asks of a model, and refuses what only a trainer would. */
  private static final class Shapes implements Parameters {
    private static final long serialVersionUID = 1;

    private final int[][] shapes;

    Shapes(int[][] shapes) {
      this.shapes = shapes;
    }

    @Override
    public Tensor[] getEmptyCopy() {
      return Arrays.stream(shapes).map(Tensors::zeros).toArray(Tensor[]::new);
    }

    @Override
    public Tensor[] get() {
      return getEmptyCopy();
    }

    @Override
    public void set(Tensor[] weights) {
      throw new UnsupportedOperationException();
    }

    @Override
    public void update(Tensor[] updates) {
      throw new UnsupportedOperationException();
    }

    @Override
    public Tensor[] merge(Tensor[][] gradients, int size) {
      throw new UnsupportedOperationException();
    }

    @Override
    public ParametersProto serialize() {
      throw new UnsupportedOperationException();
    }
  }
}
