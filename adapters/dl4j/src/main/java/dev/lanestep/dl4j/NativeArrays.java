package dev.lanestep.dl4j;

import java.lang.ref.Reference;
import org.bytedeco.javacpp.Pointer;
import org.nd4j.linalg.api.buffer.DataType;
import org.nd4j.linalg.api.memory.pointers.PagedPointer;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.api.ops.executioner.OpExecutioner.ExecutionerType;
import org.nd4j.linalg.api.ops.impl.reduce.longer.MatchCondition;
import org.nd4j.linalg.factory.Nd4j;
import org.nd4j.linalg.indexing.conditions.Conditions;
import org.nd4j.linalg.workspace.WorkspaceUtils;

/** Checks on ND4J arrays, and dense stand-ins for those that are not a plain run of numbers. */
final class NativeArrays {
  private NativeArrays() {}

  /** Whether the array is in main memory, in a type that Lanestep has kernels for. */
  static boolean isWithinReach(INDArray array) {
    return (array.dataType() == DataType.FLOAT || array.dataType() == DataType.DOUBLE)
        && Nd4j.getExecutioner().type() == ExecutionerType.NATIVE_CPU;
  }

  /** Refuses an array whose memory has been freed, or handed out again by its workspace. */
  static void checkAlive(String role, INDArray array) {
    if (array.wasClosed()) {
      throw new IllegalStateException("The " + role + " has been closed");
    }
    WorkspaceUtils.assertValidArray(array, role);
  }

  static boolean areAlike(INDArray one, INDArray other) {
    return one.dataType() == other.dataType() && one.length() == other.length();
  }

  static void checkAlike(INDArray gradient, INDArray state) {
    if (!areAlike(gradient, state)) {
      throw new IllegalArgumentException(
          "The gradient has %d elements of %s, but the updater state has %d of %s"
              .formatted(gradient.length(), gradient.dataType(), state.length(), state.dataType()));
    }
  }

  /** Compares with infinity, because ND4J's own test for finiteness lets half-precision NaN by. */
  static long countNonFinite(INDArray array) {
    MatchCondition finite =
        new MatchCondition(array, Conditions.absLessThan(Double.POSITIVE_INFINITY));
    return array.length() - Nd4j.exec(finite).getLong(0);
  }

  /** The array itself if its elements lie side by side in row-major order, or else such a copy. */
  static INDArray dense(INDArray array) {
    return isDense(array) ? array : array.dup('c');
  }

  private static boolean isDense(INDArray array) {
    long[] shape = array.shape();
    long[] strides = array.stride();
    long denseStride = 1;
    for (int axis = shape.length - 1; axis >= 0; axis--) {
      if (shape[axis] > 1 && strides[axis] != denseStride) {
        return false;
      }
      denseStride *= shape[axis];
    }
    return true;
  }

  /** Takes arrays of one length and type. ND4J's own copy is slower, and wakes its threads. */
  static void copy(INDArray source, INDArray target) {
    if (!isWithinReach(source) || !isDense(source) || !isDense(target)) {
      target.assign(source);
      return;
    }
    try {
      Pointer.memcpy(
          new PagedPointer(Addresses.of(target)),
          new PagedPointer(Addresses.of(source)),
          source.length() * source.dataType().width());
    } finally {
      Reference.reachabilityFence(source);
      Reference.reachabilityFence(target);
    }
  }

  /** Brings the original up to date with what {@link #dense} returned for it. */
  @SuppressWarnings("ReferenceEquality") // INDArray.equals compares elements.
  static void copyBack(INDArray dense, INDArray original) {
    if (dense != original) {
      original.assign(dense);
    }
  }
}
