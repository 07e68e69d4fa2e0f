package dev.lanestep.djl;

import static java.lang.invoke.MethodType.methodType;

import ai.djl.ndarray.NDArray;
import ai.djl.pytorch.engine.PtNDArray;
import ai.djl.pytorch.jni.JniUtils;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * What is needed of DJL's PyTorch engine beyond the {@link NDArray} interface. A {@code long} is
 * the engine's handle of a tensor. Wrapping one in an array would take longer than a small update.
 */
final class Torch {
  /** In place of a tensor. */
  static final long NONE = 0;

  private static final int STRIDED_LAYOUT = 0;

  private static final MethodHandle LAYOUT = unary("torchLayout");
  private static final MethodHandle IS_CONTIGUOUS = unary("torchIsContiguous");
  private static final MethodHandle GRADIENT = unary("torchGrad");
  private static final MethodHandle DETACH = unary("torchDetachGrad");
  private static final MethodHandle NEGATE = unary("torchNegi");
  private static final MethodHandle DELETE = unary("torchDeleteTensor");
  private static final MethodHandle SIZES = bind("torchSizes", long.class);
  private static final MethodHandle BYTES = bind("torchDirectByteBuffer", long.class);
  private static final MethodHandle ADD_AXIS =
      MethodHandles.insertArguments(bind("torchUnsqueeze", long.class, long.class), 1, 0L);
  private static final MethodHandle NO_ROWS =
      MethodHandles.insertArguments(
          bind("torchSlice", long.class, long.class, long.class, long.class, long.class),
          1,
          /* axis */ 0L,
          /* start */ 0L,
          /* end */ 0L,
          /* step */ 1L);
  private static final Field JAVA_MEMORY = Fields.find(PtNDArray.class, "dataRef");

  private Torch() {}

  static boolean owns(NDArray array) {
    return array instanceof PtNDArray;
  }

  static long tensor(NDArray array) {
    return ((PtNDArray) array).getHandle();
  }

  /** Whether the elements lie plainly in memory: neither sparse nor in oneDNN's blocks. */
  static boolean isStrided(long tensor) {
    return call(LAYOUT, tensor) == STRIDED_LAYOUT;
  }

  /** The tensor's own memory, if that holds its elements in row-major order and nothing else. */
  static @Nullable ByteBuffer bytes(long tensor) {
    if (tensor == NONE || !isStrided(tensor) || call(IS_CONTIGUOUS, tensor) == 0) {
      return null;
    }
    try {
      return ((ByteBuffer) BYTES.invokeExact(tensor)).order(ByteOrder.nativeOrder());
    } catch (Throwable e) {
      throw unchecked(e);
    }
  }

  /** The size of each dimension, sooner than a new array works out its shape. */
  static long[] sizes(long tensor) {
    try {
      return (long[]) SIZES.invokeExact(tensor);
    } catch (Throwable e) {
      throw unchecked(e);
    }
  }

  /** The gradient that is attached to a tensor, to be {@linkplain #free freed}; or none. */
  static long gradient(long tensor) {
    return call(GRADIENT, tensor);
  }

  /**
   * A view without elements, to be {@linkplain #free freed}. It keeps PyTorch from freeing the
   * tensor's memory, and shares its count of writes.
   */
  static long emptyView(long tensor, boolean isScalar) {
    long detached = call(DETACH, tensor);
    try {
      return noRows(detached, isScalar);
    } finally {
      free(detached);
    }
  }

  /** Has PyTorch count a write, so that it refuses a backward pass which needs the old values. */
  static void countWrite(long emptyView) {
    call(NEGATE, emptyView);
  }

  /** As {@link #countWrite(long)}, through a passing view. Detaching it would double the cost. */
  static void countWrite(NDArray array) {
    boolean wasCollecting = JniUtils.isGradMode();
    JniUtils.setGradMode(false);
    long view = NONE;
    try {
      view = noRows(tensor(array), array.getShape().isScalar());
      countWrite(view);
    } finally {
      free(view);
      JniUtils.setGradMode(wasCollecting);
    }
  }

  private static long noRows(long tensor, boolean isScalar) {
    if (!isScalar) {
      return call(NO_ROWS, tensor);
    }
    long row = call(ADD_AXIS, tensor);
    try {
      return call(NO_ROWS, row);
    } finally {
      free(row);
    }
  }

  static void free(long tensor) {
    call(DELETE, tensor);
  }

  /** The buffers of those arrays whose memory is Java's, which PyTorch cannot keep alive. */
  static List<ByteBuffer> javaMemory(List<NDArray> arrays) {
    return arrays.stream()
        .filter(Torch::owns)
        .map(array -> (ByteBuffer) Fields.read(JAVA_MEMORY, array))
        .filter(Objects::nonNull)
        .toList();
  }

  /** Asks PyTorch: an array only remembers what it was told itself. */
  static boolean requiresGradient(NDArray array) {
    return JniUtils.requiresGrad((PtNDArray) array);
  }

  /** Adds to the gradient that is attached to the weight, or attaches one. */
  static void addToGradient(NDArray weight, NDArray addend) {
    JniUtils.backward((PtNDArray) weight, (PtNDArray) addend, false, false);
  }

  /** Clears the gradient attached to the weight, if any. A trainer passes only a copy of it. */
  static void clearGradient(NDArray weight) {
    JniUtils.zeroGrad((PtNDArray) weight);
  }

  /** How many threads the engine has for one operation. */
  static int threads() {
    return JniUtils.getNumThreads();
  }

  private static long call(MethodHandle function, long tensor) {
    try {
      return (long) function.invokeExact(tensor);
    } catch (Throwable e) {
      throw unchecked(e);
    }
  }

  private static RuntimeException unchecked(Throwable thrown) {
    if (thrown instanceof Error error) {
      throw error;
    }
    return (RuntimeException) thrown;
  }

  /** A function of one tensor. Its result becomes a {@code long}, with 0 for false or nothing. */
  private static MethodHandle unary(String name) {
    return MethodHandles.explicitCastArguments(
        bind(name, long.class), methodType(long.class, long.class));
  }

  private static MethodHandle bind(String name, Class<?>... parameters) {
    try {
      Class<?> library = Class.forName("ai.djl.pytorch.jni.PyTorchLibrary");
      Method method = library.getDeclaredMethod(name, parameters);
      method.setAccessible(true);
      return MethodHandles.lookup().unreflect(method).bindTo(Fields.find(library, "LIB").get(null));
    } catch (ReflectiveOperationException e) {
      throw new LinkageError(e.toString(), e);
    }
  }
}
