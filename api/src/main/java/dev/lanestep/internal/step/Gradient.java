package dev.lanestep.internal.step;

import dev.lanestep.internal.memory.Memory;
import dev.lanestep.internal.memory.Overlaps;
import dev.lanestep.internal.memory.Tiles;
import dev.lanestep.kernel.Form;
import org.jspecify.annotations.Nullable;

/**
 * A tensor's gradient, or a sum of such. Its work is cut into numbered chunks, which different
 * threads may run at once.
 */
public abstract sealed class Gradient permits DenseGradient, SparseGradient {
  /** The number of weights that it is for. */
  public final int length;

  Gradient(int length) {
    this.length = length;
  }

  /** Holds the elements, of which the first {@link #count} are in use. */
  public abstract Memory values();

  abstract int count();

  /** The index of the weight that an element belongs to. */
  abstract int weightIndex(int element);

  /** The number of elements by which it is cut into chunks, and shared among threads. */
  abstract int size();

  /** The flags that it lets a loop have, such as {@link Form#ZEROES} if zeros clear it. */
  abstract long flags();

  abstract void addTo(Overlaps overlaps);

  /** Keeps other threads from changing it, where that can be done, or throws if one is doing so. */
  void enter() {}

  void leave() {}

  /** A sum that this can be added to without allocating: the one given, if that will do. */
  abstract Gradient prepareSum(@Nullable Gradient sum);

  abstract void accumulate(Gradient sum, int from, int to, StepGroup group, Tiles tiles);

  abstract void clear(int from, int to);

  abstract double norm(int chunk, Tiles tiles);

  /** What no element of a chunk exceeds, and not finite if one is not. It may be quicker. */
  double bound(int chunk, Tiles tiles) {
    return norm(chunk, tiles);
  }

  /** The first element of a chunk, or for the one after the last, {@link #count}. */
  abstract int start(int chunk);

  /** Applies the group's step to the weights and state of some chunks. */
  abstract void update(Tensor tensor, int from, int to, StepGroup group, Tiles tiles);

  /** Continues a hash over all elements, or over a few. Zeros leave 0 as it is. */
  final long hash(long hash, boolean whole) {
    for (long i = 0; i < count(); i += whole ? 1 : count() / 4 + 1) {
      long bits = Double.doubleToLongBits(values().get((int) i) + 0.0);
      hash = (hash + bits * (2L * weightIndex((int) i) + 1)) * 0x9E3779B97F4A7C15L;
      hash ^= hash >>> 32;
    }
    return hash;
  }
}
