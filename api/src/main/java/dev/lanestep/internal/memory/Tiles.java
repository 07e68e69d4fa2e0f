package dev.lanestep.internal.memory;

import dev.lanestep.kernel.Chunks;
import java.util.Arrays;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** One thread's scratch arrays. They are reserved before a pass, which then allocates nothing. */
public final class Tiles {
  /** The tiles of one call stay in L1 together. Only the first may be longer, to hold a chunk. */
  public static final int LENGTH = 1024;

  /** The tiles of one type, one for each operand of a loop, and the columns of a sum. */
  @SuppressWarnings("ArrayRecordComponent") // As loops take it.
  public record OfType(Memory first, Memory second, Memory[] state, Memory columns) {}

  private final @Nullable OfType[] byType = new OfType[ElementType.values().length];

  /** For floats only. */
  @Nullable BitTiles bits;

  private @Nullable Int8Window window;

  /** Makes sure of tiles for a tensor with so many elements and arrays of state. */
  public void reserve(ElementType type, int length, int states) {
    OfType old = byType[type.index];
    int longest = Math.max(Math.min(length, Chunks.MAX), old == null ? 0 : old.first.length);
    if (old != null && old.first.length == longest && old.state.length >= states) {
      return;
    }
    Memory[] state = new Memory[Math.max(states, old == null ? 0 : old.state.length)];
    int usual = Math.min(longest, LENGTH);
    Arrays.setAll(state, unused -> Memory.allocate(type, usual));
    if (bits == null && type == ElementType.FLOAT && states > 0 && usual == LENGTH) {
      bits = new BitTiles();
    }
    if (type == ElementType.FLOAT && state.length > 0) {
      window = new Int8Window(longest);
    }
    byType[type.index] =
        new OfType(
            Memory.allocate(type, longest),
            Memory.allocate(type, usual),
            state,
            Memory.allocate(type, 16));
  }

  public Int8Window window() {
    return Objects.requireNonNull(window);
  }

  public OfType of(ElementType type) {
    return Objects.requireNonNull(byType[type.index]);
  }
}
