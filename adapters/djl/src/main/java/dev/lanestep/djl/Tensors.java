package dev.lanestep.djl;

import ai.djl.Device;
import ai.djl.engine.Engine;
import ai.djl.engine.EngineException;
import ai.djl.ndarray.NDArray;
import ai.djl.ndarray.NDManager;
import ai.djl.ndarray.NDScope;
import ai.djl.ndarray.index.NDIndex;
import ai.djl.ndarray.types.DataType;
import ai.djl.ndarray.types.Shape;
import dev.lanestep.Span;
import java.lang.ref.Reference;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.Objects;

/**
 * The native memory of a weight and its gradient, for the length of one update: {@code NDArray.set}
 * can move it at any other time. Closing frees every temporary array, also those that DJL makes.
 */
final class Tensors implements AutoCloseable {
  private final NDScope temporaries = new NDScope();
  private final String name;
  private final NDArray weight;
  private final NDArray gradient;

  /** The weights in row-major order: the array itself, unless that is strided otherwise. */
  private NDArray rowMajor;

  /** Takes arrays that have passed {@link #check}. */
  Tensors(String name, NDArray weight, NDArray gradient) {
    this.name = name;
    this.weight = weight;
    this.gradient = gradient;
    this.rowMajor = weight;
  }

  /** Goes through the motions of an update, and proves that a write reaches the engine's memory. */
  static void rehearse(Engine engine) {
    try (NDManager manager = engine.newBaseManager(Device.cpu())) {
      NDArray weight = manager.zeros(new Shape(1));
      check("rehearsal", weight, weight);
      try (Tensors tensors = new Tensors("rehearsal", weight, weight)) {
        tensors.weights();
        tensors.gradient();
        assign(weight, manager.ones(new Shape(1)));
        weight.toByteBuffer(true).putFloat(0, 2);
      }
      Torch.clearGradient(weight);
      if (weight.sum().getFloat() != 2) {
        throw new LinkageError("toByteBuffer(true) gives a copy of a contiguous array");
      }
    }
  }

  /** Refuses arrays that cannot be used. */
  static void check(String name, NDArray weight, NDArray gradient) {
    checkWeights(name, weight);
    checkReachable(name, "the gradient", gradient);
    if (!Arrays.equals(Torch.sizes(Torch.tensor(gradient)), weight.getShape().getShape())) {
      throw refusal(
          name,
          "the weights are " + weight.getShape() + " and the gradient " + gradient.getShape());
    }
  }

  static void checkWeights(String name, NDArray weight) {
    checkReachable(name, "the weight array", weight);
    DataType type = weight.getDataType();
    if (type != DataType.FLOAT32 && type != DataType.FLOAT64) {
      throw refusal(name, "the weights are " + type + ", not float32 or float64");
    }
    if (!Torch.isStrided(Torch.tensor(weight))) {
      throw refusal(name, "the weights are not a dense array");
    }
    if (weight.size() > Integer.MAX_VALUE / type.getNumOfBytes()) {
      throw refusal(name, "the weights take 2 GiB or more, of which DJL gives no view");
    }
  }

  private static void checkReachable(String name, String role, NDArray array) {
    if (!Torch.owns(array)) {
      throw refusal(name, role + " is not the PyTorch engine's");
    }
    if (array.isReleased()) {
      throw refusal(name, role + " is closed");
    }
    if (!array.getDevice().equals(Device.cpu())) {
      throw refusal(name, role + " is on " + array.getDevice() + "; use DJL's own optimizer there");
    }
  }

  /** The weights, to be updated and then {@linkplain #storeWeights stored}. */
  Span weights() {
    ByteBuffer bytes = Torch.bytes(Torch.tensor(weight));
    if (bytes == null) {
      rowMajor = weight.getManager().create(weight.getShape(), weight.getDataType(), Device.cpu());
      assign(rowMajor, weight);
      store(name, weight, rowMajor); // If this is going to fail, it must be before state changes.
      return span(rowMajor.toByteBuffer(true));
    }
    Torch.countWrite(weight);
    return span(bytes);
  }

  /** The gradient, dense, in row-major order and of the weights' type. */
  Span gradient() {
    // For a parameter that backward() did not reach, DJL passes float32 zeros whatever its type.
    NDArray typed = gradient.toType(weight.getDataType(), false);
    ByteBuffer bytes = Torch.bytes(Torch.tensor(typed));
    return span(bytes != null ? bytes : typed.toByteBuffer(true));
  }

  @SuppressWarnings("ReferenceEquality") // NDArray.equals compares the elements.
  void storeWeights() {
    if (rowMajor != weight) {
      store(name, weight, rowMajor);
    }
  }

  /** Where the first element of a dense array of any layout is, or 0 if there is none. */
  static long address(NDArray array) {
    try (NDScope temporaries = new NDScope()) {
      temporaries.suppressNotUsedWarning();
      int rank = array.getShape().dimension();
      NDArray first = rank == 0 || array.isEmpty() ? array : array.get(new long[rank]);
      return JavaMemory.address(Objects.requireNonNull(Torch.bytes(Torch.tensor(first))));
    }
  }

  /** Writes weights of any layout from their bytes, in row-major order. */
  static void store(String name, NDArray weight, ByteBuffer values) {
    try (NDScope temporaries = new NDScope()) {
      temporaries.suppressNotUsedWarning();
      NDManager manager = weight.getManager();
      store(
          name,
          weight,
          manager.create(values.duplicate(), weight.getShape(), weight.getDataType()));
    }
  }

  /** Writes weights of any layout. It leaves temporary arrays to the caller's scope. */
  private static void store(String name, NDArray weight, NDArray values) {
    try {
      assign(weight, values);
    } catch (EngineException e) {
      throw new IllegalArgumentException(
          name + ": the weights cannot be written: " + e.getMessage(), e);
    }
  }

  /** Copies into the memory that the target has, unseen by a gradient collector. */
  private static void assign(NDArray target, NDArray source) {
    target.stopGradient().set(new NDIndex("..."), source.stopGradient());
  }

  private Span span(ByteBuffer bytes) {
    return weight.getDataType() == DataType.FLOAT32
        ? Span.of(bytes.asFloatBuffer())
        : Span.of(bytes.asDoubleBuffer());
  }

  static IllegalArgumentException refusal(String name, String cause) {
    return new IllegalArgumentException(name + ": " + cause);
  }

  @Override
  public void close() {
    try {
      temporaries.close();
    } finally {
      // An array made from Java data keeps its memory alive; a view of that memory does not.
      Reference.reachabilityFence(gradient);
    }
  }
}
