package dev.lanestep;

import java.util.ArrayList;
import java.util.List;

/**
 * The buffers that some parameters use. One that views a {@code MemorySegment} fails once that is
 * closed, and on other threads if it is confined, so each thread tries them all before it writes.
 */
final class Buffers {
  private final List<Parameter> owners = new ArrayList<>();
  private final List<Slice<?>> slices = new ArrayList<>();

  void add(Parameter owner, List<? extends Slice<?>> memory) {
    for (Slice<?> slice : memory) {
      if (slice.inBuffer()) {
        owners.add(owner);
        slices.add(slice);
      }
    }
  }

  /** Throws unless this thread can use every buffer. */
  void checkReachable() {
    for (int i = 0; i < slices.size(); i++) {
      try {
        slices.get(i).touch();
      } catch (RuntimeException e) {
        throw new IllegalStateException(
            owners.get(i) + ": its memory is closed, or confined to another thread", e);
      }
    }
  }

  boolean areReachable() {
    try {
      checkReachable();
      return true;
    } catch (IllegalStateException e) {
      return false;
    }
  }
}
