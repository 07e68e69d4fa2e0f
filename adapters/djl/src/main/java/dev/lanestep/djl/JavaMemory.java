package dev.lanestep.djl;

import ai.djl.ndarray.NDArray;
import com.sun.jna.Native;
import com.sun.jna.Pointer;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.stream.Stream;

/** The direct buffers that some arrays were made from, and that other tensors may be views of. */
final class JavaMemory {
  private record Placed(ByteBuffer buffer, long address) {}

  private final List<Placed> buffers;

  JavaMemory(List<NDArray> arrays) {
    this(Torch.javaMemory(arrays).stream().map(each -> new Placed(each, address(each))));
  }

  private JavaMemory(Stream<Placed> buffers) {
    this.buffers = buffers.toList();
  }

  /** Where a direct buffer starts, or 0 for no memory. JNA comes with DJL. */
  static long address(ByteBuffer direct) {
    return direct.capacity() == 0 ? 0 : Pointer.nativeValue(Native.getDirectBufferPointer(direct));
  }

  /** Those in which the address lies. */
  List<ByteBuffer> around(long address) {
    return buffers.stream()
        .filter(each -> address >= each.address && address < each.address + each.buffer.capacity())
        .map(Placed::buffer)
        .toList();
  }

  /** Those that must not be written, which PyTorch does not know. */
  JavaMemory readOnly() {
    return new JavaMemory(buffers.stream().filter(each -> each.buffer.isReadOnly()));
  }

  boolean holds(NDArray array) {
    return !buffers.isEmpty() && !around(Tensors.address(array)).isEmpty();
  }
}
