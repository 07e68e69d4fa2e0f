package dev.lanestep.djl;

import ai.djl.Device;
import ai.djl.ndarray.NDArray;
import ai.djl.ndarray.NDScope;
import ai.djl.ndarray.types.DataType;
import ai.djl.ndarray.types.Shape;
import dev.lanestep.Parameter;
import java.lang.ref.Reference;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;

/**
 * One of DJL's arrays as a Lanestep parameter, whose memory is fixed for good. That is normally the
 * memory of the array and of its gradient. If either is strided, sparse, read-only or has since
 * moved, its values are copied in before each use, and the weights are copied back.
 */
final class BoundTensor {
  final NDArray array;
  final Parameter parameter;

  private final String name;
  private final Shape shape;
  private final DataType type;
  private final PinnedMemory weights;
  private final PinnedMemory gradient;
  private final JavaMemory readOnly;
  private boolean weightsAreCopied;
  private boolean gradientIsCopied;

  /**
   * Takes an array that has passed {@link Tensors#checkWeights}.
   *
   * @param isApart whether the parameter is to have memory of its own, whatever the array's layout
   */
  BoundTensor(String name, NDArray array, boolean isApart, JavaMemory javaMemory) {
    this.name = name;
    this.array = array;
    readOnly = javaMemory.readOnly();
    shape = array.getShape();
    type = array.getDataType();
    try (NDScope temporaries = new NDScope()) {
      temporaries.suppressNotUsedWarning();
      weights = pin(isApart || isReadOnly() ? Torch.NONE : Torch.tensor(array), javaMemory);
      // PyTorch can lose a sparse gradient of one element when it adds that to a dense one.
      boolean isColumn = shape.dimension() == 2 && shape.get(1) == 1;
      gradient =
          pin(trains() && !isColumn ? Torch.tensor(denseGradient()) : Torch.NONE, javaMemory);
    }
    readWeights();
    if (!isApart) {
      writeWeights(); // If this is going to fail, it must be before a step.
    }
    Parameter flat =
        type == DataType.FLOAT32
            ? Parameter.of(name, weights.bytes.asFloatBuffer(), gradient.bytes.asFloatBuffer())
            : Parameter.of(name, weights.bytes.asDoubleBuffer(), gradient.bytes.asDoubleBuffer());
    parameter =
        flat.withShape(Arrays.stream(shape.getShape()).mapToInt(Math::toIntExact).toArray());
  }

  /** Once there is a dense gradient, PyTorch adds every later one to it in place. */
  private NDArray denseGradient() {
    Torch.addToGradient(array, array.getManager().zeros(shape, type, Device.cpu()));
    return array.getGradient();
  }

  /** The tensor's memory if it can serve, or else new memory, which costs nothing until touched. */
  private PinnedMemory pin(long tensor, JavaMemory javaMemory) {
    long contiguous =
        Torch.bytes(tensor) != null
            ? tensor
            : Torch.tensor(array.getManager().create(shape, type, Device.cpu()));
    return new PinnedMemory(contiguous, shape.isScalar(), javaMemory);
  }

  boolean trains() {
    return Torch.requiresGradient(array);
  }

  long pinnedBytes() {
    return 2L * weights.bytes.capacity();
  }

  void abandon() {
    weights.abandon();
    gradient.abandon();
  }

  /** The array may have been given another buffer since it was bound. */
  private boolean isReadOnly() {
    return readOnly.holds(array)
        || Torch.javaMemory(List.of(array)).stream().anyMatch(ByteBuffer::isReadOnly);
  }

  /** Makes these the weights of a parameter that is apart, and leaves the array alone. */
  void setWeights(ByteBuffer values) {
    weights.bytes.put(0, values, 0, values.capacity());
  }

  /** Makes the parameter's weights those of the array. */
  void readWeights() {
    weightsAreCopied = !weights.holds(Torch.tensor(array));
    if (weightsAreCopied) {
      try (NDScope temporaries = new NDScope()) {
        temporaries.suppressNotUsedWarning();
        copy(array, weights);
      }
    }
  }

  /** Makes the parameter's gradient that of the array, which must train. */
  void readGradient() {
    long attached = Torch.gradient(Torch.tensor(array));
    try {
      gradientIsCopied = !gradient.holds(attached);
    } finally {
      Torch.free(attached);
    }
    if (gradientIsCopied) {
      try (NDScope temporaries = new NDScope()) {
        temporaries.suppressNotUsedWarning();
        // Another array of the same tensor may have been thawed, which this one has not heard.
        array.setRequiresGradient(true);
        copy(array.getGradient().toType(type, false), gradient);
      }
    }
  }

  private void copy(NDArray source, PinnedMemory target) {
    ByteBuffer values = source.toByteBuffer(true);
    if (values.capacity() != target.bytes.capacity()) {
      throw new IllegalStateException(name + " is no longer of " + type + " " + shape);
    }
    try {
      target.bytes.put(0, values, 0, values.capacity());
    } finally {
      Reference.reachabilityFence(source);
    }
  }

  /** Whether what was last read as the gradient is all zeros. */
  boolean hasZeroGradient() {
    for (int at = 0; at < gradient.bytes.capacity(); at += Integer.BYTES) {
      if (gradient.bytes.getInt(at) != 0) {
        return false;
      }
    }
    return true;
  }

  /** Gives the array the parameter's weights, and tells PyTorch that they have changed. */
  void writeWeights() {
    if (!weightsAreCopied) {
      weights.countWrite();
    } else if (isReadOnly()) {
      if (!weights.bytes.equals(array.toByteBuffer())) { // Only a change moves it elsewhere.
        array.set(
            ByteBuffer.allocateDirect(weights.bytes.capacity())
                .put(weights.bytes.duplicate())
                .flip());
      }
    } else if (shape.size() > 0) {
      Tensors.store(name, array, weights.bytes);
    }
  }

  /** Clears the array's gradient, unless that has happened by clearing the parameter's. */
  void clearGradient(boolean parametersIsCleared) {
    if (gradientIsCopied || !parametersIsCleared) {
      Torch.clearGradient(array);
    }
  }
}
