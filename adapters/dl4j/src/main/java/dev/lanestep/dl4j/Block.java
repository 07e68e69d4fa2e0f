package dev.lanestep.dl4j;

import java.lang.ref.WeakReference;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import org.nd4j.linalg.api.buffer.DataBuffer;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.factory.Nd4j;
import org.nd4j.linalg.learning.config.IUpdater;

/**
 * A block's place among those of its network, which makes a step all or nothing for them together.
 * DL4J updates the blocks in order, and changes the weights after the last. So each but the last
 * keeps a copy of its state, which a later one puts back if it fails.
 */
final class Block {
  /** DL4J shows an updater no network, but makes its blocks in a row, on parts of one array. */
  private static final ThreadLocal<WeakReference<@Nullable Block>> NEWEST =
      ThreadLocal.withInitial(() -> new WeakReference<>(null));

  private final IUpdater settings;
  private final @Nullable DataBuffer networkState;
  private final long offset;
  private @Nullable Block previous;
  private @Nullable Block next;

  private List<INDArray> state = List.of();
  private List<INDArray> copies = List.of();

  /** The iteration that the copies precede, or -1. */
  private int copiedAt = -1;

  /** A block that stands alone, as a SameDiff variable does. */
  Block(IUpdater settings) {
    this(settings, null, 0);
  }

  private Block(IUpdater settings, @Nullable DataBuffer networkState, long offset) {
    this.settings = settings;
    this.networkState = networkState;
    this.offset = offset;
  }

  /** A block whose state may be a part of a network's. */
  @SuppressWarnings("ReferenceEquality") // DataBuffer.equals compares elements.
  static Block on(INDArray state, IUpdater settings) {
    // A view at offset 0 has no buffer of its own.
    DataBuffer whole = Objects.requireNonNullElse(state.data().originalDataBuffer(), state.data());
    Block block = new Block(settings, whole, state.offset());
    Block newest = NEWEST.get().get();
    if (newest != null && newest.networkState == whole && newest.offset < block.offset) {
      newest.next = block;
      block.previous = newest;
    }
    NEWEST.set(new WeakReference<>(block));
    return block;
  }

  /** Must come before the state changes. */
  synchronized void prepareToUndo(List<INDArray> state, int iteration, int epoch) {
    if (next == null) {
      return;
    }
    copiedAt = -1;
    // DL4J asks for a block's rate before it calls the updater, where nothing could undo this one.
    double unused = next.settings.getLearningRate(iteration, epoch);
    if (copies.isEmpty() || !NativeArrays.areAlike(copies.get(0), state.get(0))) {
      copies =
          state.stream()
              .map(array -> Nd4j.createUninitializedDetached(array.dataType(), array.shape()))
              .toList();
    }
    assign(copies, state);
    this.state = state;
    copiedAt = iteration;
  }

  /** Takes back this iteration in every block before this one. */
  void undoEarlierBlocks(int iteration) {
    for (Block block = previous; block != null; block = block.previous) {
      block.undo(iteration);
    }
  }

  private synchronized void undo(int iteration) {
    if (copiedAt == iteration) {
      assign(state, copies);
      copiedAt = -1;
    }
  }

  private static void assign(List<INDArray> targets, List<INDArray> sources) {
    for (int i = 0; i < targets.size(); i++) {
      NativeArrays.copy(sources.get(i), targets.get(i));
    }
  }
}
