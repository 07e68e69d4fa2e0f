package dev.lanestep.djl;

import java.lang.ref.Cleaner;
import java.lang.ref.Reference;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicLong;

/**
 * The memory that a contiguous tensor has now. Whatever becomes of the tensor, the memory stays
 * valid for as long as any view of {@link #bytes} can be reached.
 */
final class PinnedMemory {
  private static final Cleaner CLEANER = Cleaner.create();

  /** A buffer tells its address only modulo this. */
  private static final int ADDRESS_RANGE = 1 << 30;

  private static final long MAX_ABANDONED_BYTES = 256L << 20;
  private static final AtomicLong abandonedBytes = new AtomicLong();

  final ByteBuffer bytes;
  private final long emptyView;

  /** Takes buffers among which is the tensor's, if Java allocated its memory. */
  PinnedMemory(long tensor, boolean isScalar, List<ByteBuffer> javaMemory) {
    bytes = Objects.requireNonNull(Torch.bytes(tensor));
    List<ByteBuffer> owners = javaMemory.stream().filter(this::mayLieIn).toList();
    emptyView = Torch.emptyView(tensor, isScalar);
    CLEANER.register(bytes, release(emptyView, owners));
  }

  private static Runnable release(long emptyView, List<ByteBuffer> owners) {
    return () -> {
      try {
        Torch.free(emptyView);
      } finally {
        Reference.reachabilityFence(owners);
      }
    };
  }

  private boolean mayLieIn(ByteBuffer whole) {
    int offset = bytes.alignmentOffset(0, ADDRESS_RANGE) - whole.alignmentOffset(0, ADDRESS_RANGE);
    return Math.floorMod(offset, ADDRESS_RANGE) < whole.capacity();
  }

  /**
   * Notes that so many pinned bytes are no longer needed. The garbage collector cannot see them, so
   * it is run when they add up, as the JDK runs it for direct buffers.
   */
  static void noteAbandoned(long count) {
    if (abandonedBytes.addAndGet(count) >= MAX_ABANDONED_BYTES) {
      abandonedBytes.set(0);
      System.gc();
    }
  }

  /** Whether the tensor's elements are exactly this memory. */
  boolean holds(long tensor) {
    ByteBuffer now = Torch.bytes(tensor);
    return now != null && now.capacity() == bytes.capacity() && startTogether(bytes, now);
  }

  /** Whether two valid direct buffers have one address: a write to one then shows in the other. */
  static boolean startTogether(ByteBuffer first, ByteBuffer second) {
    if (first.capacity() == 0
        || second.capacity() == 0
        || first.alignmentOffset(0, ADDRESS_RANGE) != second.alignmentOffset(0, ADDRESS_RANGE)) {
      return false;
    }
    byte before = first.get(0);
    byte seen = second.get(0);
    first.put(0, (byte) (before ^ 1));
    boolean shows = second.get(0) != seen;
    first.put(0, before);
    return shows;
  }

  /** Tells PyTorch that the memory is about to change. */
  void countWrite() {
    try {
      Torch.countWrite(emptyView);
    } finally {
      Reference.reachabilityFence(bytes);
    }
  }
}
