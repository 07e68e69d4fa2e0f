package dev.lanestep.djl;

import ai.djl.ndarray.NDArray;
import ai.djl.pytorch.engine.PtNDArray;
import ai.djl.pytorch.jni.JniUtils;
import java.lang.reflect.Field;
import java.lang.reflect.Method;

/** What is needed of DJL's PyTorch engine beyond the {@link NDArray} interface. */
final class Torch {
  private static final int STRIDED_LAYOUT = 0;

  private static final Object LIBRARY;
  private static final Method IS_CONTIGUOUS;

  static {
    // Nothing public tells whether toByteBuffer(true) gives the tensor's memory or a copy of it.
    try {
      Class<?> type = Class.forName("ai.djl.pytorch.jni.PyTorchLibrary");
      Field instance = type.getDeclaredField("LIB");
      instance.setAccessible(true);
      LIBRARY = instance.get(null);
      IS_CONTIGUOUS = type.getDeclaredMethod("torchIsContiguous", long.class);
      IS_CONTIGUOUS.setAccessible(true);
    } catch (ReflectiveOperationException e) {
      throw new LinkageError(e.toString(), e);
    }
  }

  private Torch() {}

  static boolean owns(NDArray array) {
    return array instanceof PtNDArray;
  }

  /** Whether the elements lie plainly in memory: neither sparse nor in oneDNN's blocks. */
  static boolean isStrided(NDArray array) {
    return JniUtils.getLayout((PtNDArray) array) == STRIDED_LAYOUT;
  }

  static boolean isContiguous(NDArray array) {
    try {
      return (Boolean) IS_CONTIGUOUS.invoke(LIBRARY, ((PtNDArray) array).getHandle());
    } catch (ReflectiveOperationException e) {
      throw new LinkageError(e.toString(), e);
    }
  }

  /**
   * Has PyTorch count a write to the array, so that it refuses a backward pass which needs the old
   * values. Views share that count, and changing an empty one costs the same at any size.
   */
  static void countWrite(NDArray array) {
    NDArray detached = array.stopGradient();
    NDArray rows = array.getShape().isScalar() ? detached.expandDims(0) : detached;
    JniUtils.slice((PtNDArray) rows, 0, 0, 0, 1).negi();
  }

  /** Clears the gradient attached to the weight, if any. A trainer passes only a copy of it. */
  static void clearGradient(NDArray weight) {
    JniUtils.zeroGrad((PtNDArray) weight);
  }

  /** How many threads the engine has for one operation. */
  static int threads() {
    return JniUtils.getNumThreads();
  }
}
