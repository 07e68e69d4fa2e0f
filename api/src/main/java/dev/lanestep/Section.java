package dev.lanestep;

import java.io.IOException;
import java.util.List;

/** One tensor of a safetensors file: the array that has this role in a parameter. */
record Section(SavedTensor<?> owner, int role, Dtype dtype, List<Long> shape) {
  Key key() {
    return owner.key(role);
  }

  long bytes() {
    long bytes = dtype.bytes;
    for (int axis = 0; axis < shape.size(); axis++) {
      bytes *= shape.get(axis);
    }
    return bytes;
  }

  /** The last offset, no later than this one, at which two threads may share the section. */
  long cut(long offset) {
    return (long) owner.pieceStart(element(offset)) * dtype.bytes;
  }

  /** Moves the bytes between two offsets, each of which is a {@link #cut} or the end. */
  void move(Transfer transfer, long from, long to, Workspace workspace) throws IOException {
    owner.move(role, transfer, element(from), element(to), workspace);
  }

  private int element(long offset) {
    return (int) (offset / dtype.bytes);
  }
}
