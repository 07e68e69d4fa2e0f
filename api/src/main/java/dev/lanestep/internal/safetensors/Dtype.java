package dev.lanestep.internal.safetensors;

import java.util.List;

/** The element types of the tensors in use, widest first. */
public enum Dtype {
  F64(8),
  F32(4),
  I32(4),
  BF16(2),
  /** Only ever read. */
  F16(2);

  final int bytes;

  Dtype(int bytes) {
    this.bytes = bytes;
  }

  /** The size of a tensor of this type. */
  public long bytes(List<Long> shape) {
    return shape.stream().reduce((long) bytes, Math::multiplyExact);
  }
}
