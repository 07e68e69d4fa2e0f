package dev.lanestep.dl4j;

import dev.lanestep.Operands;
import dev.lanestep.Span;
import java.nio.ByteBuffer;
import java.util.Arrays;
import org.bytedeco.javacpp.Pointer;
import org.nd4j.linalg.api.buffer.DataType;
import org.nd4j.linalg.api.memory.pointers.PagedPointer;
import org.nd4j.linalg.api.ndarray.INDArray;

/**
 * Lanestep's view of a block's native memory. DL4J passes a new array object at every step, nearly
 * always over the same memory, so the view is kept for as long as the addresses stay the same.
 */
final class NativeOperands {
  /** A buffer holds less than 2 GiB, so a longer block is cut into pieces of this many elements. */
  static final int LONGEST_PIECE = 1 << 27;

  private final int longestPiece;
  private long[] addresses = {};
  private long length;
  private DataType type = DataType.UNKNOWN;
  private Operands[] pieces = {};

  NativeOperands(int longestPiece) {
    this.longestPiece = longestPiece;
  }

  /**
   * Returns operands that are valid while the arrays are reachable and open.
   *
   * @param arrays the gradient and then the state: dense, and of one length and type
   * @param negatedState the same at every call
   */
  Operands[] of(INDArray[] arrays, boolean negatedState) {
    INDArray gradient = arrays[0];
    long[] current = new long[arrays.length];
    for (int i = 0; i < arrays.length; i++) {
      current[i] = Addresses.of(arrays[i]);
    }
    if (!Arrays.equals(current, addresses)
        || gradient.length() != length
        || gradient.dataType() != type) {
      pieces = cut(current, gradient.length(), gradient.dataType(), negatedState);
      addresses = current;
      length = gradient.length();
      type = gradient.dataType();
    }
    return pieces;
  }

  private Operands[] cut(long[] addresses, long length, DataType type, boolean negatedState) {
    Operands[] pieces = new Operands[Math.toIntExact((length + longestPiece - 1) / longestPiece)];
    for (int piece = 0; piece < pieces.length; piece++) {
      long from = (long) piece * longestPiece;
      long count = Math.min(longestPiece, length - from);
      Span[] state = new Span[addresses.length - 1];
      for (int i = 0; i < state.length; i++) {
        Span span = span(addresses[1 + i], from, count, type);
        state[i] = negatedState ? span.negated() : span;
      }
      String name = "updater block of " + length + (from == 0 ? "" : ", counting from " + from);
      pieces[piece] = Operands.withoutWeights(name, span(addresses[0], from, count, type), state);
    }
    return pieces;
  }

  private static Span span(long address, long from, long count, DataType type) {
    // A plain Pointer counts in bytes.
    Pointer start = new Pointer(new PagedPointer(address + from * type.width()));
    ByteBuffer bytes = start.limit(count * type.width()).asByteBuffer();
    return type == DataType.FLOAT
        ? Span.of(bytes.asFloatBuffer())
        : Span.of(bytes.asDoubleBuffer());
  }
}
