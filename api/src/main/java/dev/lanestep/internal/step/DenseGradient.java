package dev.lanestep.internal.step;

import dev.lanestep.internal.memory.Memory;
import dev.lanestep.internal.memory.Overlaps;
import dev.lanestep.internal.memory.Tiles;
import dev.lanestep.kernel.Chunks;
import dev.lanestep.kernel.Form;
import org.jspecify.annotations.Nullable;

/** A gradient for every weight. */
public final class DenseGradient extends Gradient {
  private final Memory values;

  public DenseGradient(Memory values) {
    super(values.length);
    this.values = values;
  }

  @Override
  public Memory values() {
    return values;
  }

  @Override
  int count() {
    return length;
  }

  @Override
  int weightIndex(int element) {
    return element;
  }

  @Override
  int size() {
    return length;
  }

  @Override
  long flags() {
    return Form.ZEROES;
  }

  @Override
  void addTo(Overlaps overlaps) {
    values.addTo(overlaps);
  }

  @Override
  Gradient prepareSum(@Nullable Gradient sum) {
    return sum != null ? sum : new DenseGradient(Memory.allocate(values.type, length));
  }

  @Override
  void accumulate(Gradient sum, int from, int to, StepGroup group, Tiles tiles) {
    group.add(sum.values(), values, start(from), start(to) - start(from), tiles);
  }

  @Override
  void clear(int from, int to) {
    values.clear(start(from), start(to) - start(from));
  }

  @Override
  double norm(int chunk, Tiles tiles) {
    values.prefetch(start(chunk), start(chunk + 1) - start(chunk));
    return Norms.in(values).ofChunk(values, chunk, length, tiles);
  }

  /** The norm's fixed order of sums takes a copy of rows, while this reads each where it is. */
  @Override
  double bound(int chunk, Tiles tiles) {
    double bound = 0;
    for (int at = start(chunk), end = start(chunk + 1); at < end; ) {
      Memory part = values.partOfLongRow(at, end - at);
      if (part == null) {
        return norm(chunk, tiles);
      }
      bound = Math.max(bound, Norms.in(part).ofChunk(part, 0, part.length, tiles));
      at += part.length;
    }
    return bound;
  }

  @Override
  int start(int chunk) {
    return Chunks.start(chunk, length);
  }

  @Override
  void update(Tensor tensor, int from, int to, StepGroup group, Tiles tiles) {
    for (int at = start(from), end = start(to), count; at < end; at += count) {
      count = values.prefetch(at, tensor.weights.prefetch(at, end - at));
      group.update(tensor, at, values, at, count, tiles);
    }
  }
}
