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

  private static final long MAX_ABANDONED_BYTES = 256L << 20;

  /** How much memory waits for the garbage collector. */
  private static final AtomicLong allAbandoned = new AtomicLong();

  final ByteBuffer bytes;
  private final long address;
  private final long emptyView;
  private final AtomicLong abandoned = new AtomicLong();

  /** Takes buffers among which is the tensor's, if Java allocated its memory. */
  PinnedMemory(long tensor, boolean isScalar, JavaMemory javaMemory) {
    bytes = Objects.requireNonNull(Torch.bytes(tensor));
    address = JavaMemory.address(bytes);
    List<ByteBuffer> owners = javaMemory.around(address);
    emptyView = Torch.emptyView(tensor, isScalar);
    CLEANER.register(bytes, release(emptyView, owners, abandoned));
  }

  private static Runnable release(long emptyView, List<ByteBuffer> owners, AtomicLong abandoned) {
    return () -> {
      try {
        allAbandoned.addAndGet(-abandoned.get());
        Torch.free(emptyView);
      } finally {
        Reference.reachabilityFence(owners);
      }
    };
  }

  /** Notes, once, that this is no longer needed. A caller may still have a view, so it stays. */
  void abandon() {
    try {
      abandoned.set(bytes.capacity());
      allAbandoned.addAndGet(bytes.capacity());
    } finally {
      Reference.reachabilityFence(bytes);
    }
  }

  /**
   * Comes before more is pinned. The garbage collector cannot see abandoned memory, so it is run if
   * much is still waiting, as the JDK runs it before it allocates a direct buffer.
   */
  static void makeRoom() {
    if (allAbandoned.get() >= MAX_ABANDONED_BYTES) {
      System.gc();
    }
  }

  /** Whether the tensor's elements are exactly this memory. */
  boolean holds(long tensor) {
    ByteBuffer now = Torch.bytes(tensor);
    return now != null
        && now.capacity() == bytes.capacity()
        && now.capacity() > 0
        && JavaMemory.address(now) == address;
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
