package dev.lanestep;

import java.lang.reflect.Array;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** A tensor with a gradient for every weight. Its parts are its chunks. */
final class DenseTensor<A> extends Tensor<A> {
  /** Flushing tiny state at every step would be a pass of its own; this often, it costs little. */
  private static final int FLUSH_PERIOD = 32;

  /**
   * A tensor this long comes from main memory. If it goes through tiles, it does so in pieces short
   * enough for the hardware to fetch the next while the loop works on this one.
   */
  private static final int STREAMED_LENGTH = 1 << 19;

  private static final int STREAMED_PIECE = 320;

  private final Slice<A> gradient;
  private final int length;
  private final int parts;
  private @Nullable Slice<A> accumulator;

  DenseTensor(Parameter parameter, Storage.Dense<A> storage, Cohort cohort, State<A> state) {
    super(parameter, storage.weights(), storage.yieldsUpdate(), parameter.length(), cohort, state);
    this.gradient = storage.gradient();
    this.length = parameter.length();
    this.parts = Chunks.count(length);
  }

  @Override
  int parts() {
    return parts;
  }

  @Override
  int cost(int from, int to) {
    return (to == parts ? length : Chunks.start(to)) - Chunks.start(from);
  }

  @Override
  void prepareAccumulator() {
    if (accumulator == null) {
      accumulator = Slice.whole("accumulator", type, type.allocate(length));
    }
  }

  A accumulator() {
    return Objects.requireNonNull(source(true).array);
  }

  @Override
  void accumulate(int from, int to, double keep, double share, Workspace workspace) {
    A sum = accumulator();
    int stride = gradient.array != null ? to - from : 1;
    for (int part = from; part < to; part += stride) {
      int at = Chunks.start(part);
      int count = cost(part, part + stride);
      A values = gradient.open(at, count, workspace, Workspace.GRADIENT_TILE);
      if (keep == 0) {
        System.arraycopy(values, gradient.offset(at), sum, at, count);
        continue;
      }
      if (keep != 1) {
        ops.get().scale(sum, at, sum, at, keep, count);
      }
      ops.get().addScaled(sum, at, values, gradient.offset(at), share, count);
    }
  }

  @Override
  void clearGradient(int from, int to) {
    gradient.clear(Chunks.start(from), cost(from, to));
  }

  @Override
  long hashGradient(long hash, boolean whole) {
    for (long i = 0; i < length; i += whole ? 1 : length / 4 + 1) {
      hash = mix(hash, (int) i, gradient.peek((int) i));
    }
    return hash;
  }

  @Override
  double norm(int part, boolean accumulated, Workspace workspace) {
    Slice<A> source = source(accumulated);
    int at = Chunks.start(part);
    int count = cost(part, part + 1);
    A values = source.open(at, count, workspace, Workspace.GRADIENT_TILE);
    return Norms.ofChunk(ops.get(), values, source.offset(at), count, workspace.of(type));
  }

  @Override
  @Nullable Suspect findPast(int part, boolean accumulated, double limit, Workspace workspace) {
    Slice<A> source = source(accumulated);
    int at = Chunks.start(part);
    int count = cost(part, part + 1);
    A values = source.open(at, count, workspace, Workspace.GRADIENT_TILE);
    int index = ops.get().indexPast(values, source.offset(at), count, limit);
    return index < 0
        ? null
        : new Suspect(at + index - source.offset(at), Array.getDouble(values, index));
  }

  @Override
  void update(int from, int to, boolean accumulated, Workspace workspace) {
    Slice<A> source = source(accumulated);
    boolean flush = cohort.steps % FLUSH_PERIOD == 0;
    boolean inPlace = source.array != null && updatesInPlace();
    boolean streams = !inPlace && length >= STREAMED_LENGTH && !(state instanceof Bfloat16State);
    int stride = inPlace && !flush ? to - from : 1;
    for (int part = from; part < to; part += stride) {
      int end = Chunks.start(part) + cost(part, part + stride);
      for (int at = Chunks.start(part), count; at < end; at += count) {
        count = streams ? Math.min(STREAMED_PIECE, end - at) : end - at;
        A values = source.open(at, count, workspace, Workspace.GRADIENT_TILE);
        updatePiece(at, count, values, source.offset(at), flush, workspace);
      }
    }
  }

  private Slice<A> source(boolean accumulated) {
    return accumulated ? Objects.requireNonNull(accumulator) : gradient;
  }
}
