package dev.lanestep;

import java.lang.reflect.Array;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** A tensor with a gradient for every weight. Its parts are its chunks. */
final class DenseTensor<A> extends Tensor<A> {
  /** Flushing tiny state at every step would be a pass of its own; this often, it costs little. */
  private static final int FLUSH_PERIOD = 32;

  private final A gradient;
  private final int gradientOffset;
  private final int length;
  private final int parts;
  private @Nullable A accumulator;

  DenseTensor(
      Parameter parameter, Storage.Dense<A> storage, Cohort cohort, StatePrecision precision) {
    super(parameter, storage.weights(), parameter.length(), cohort, precision);
    this.gradient = storage.gradient().array();
    this.gradientOffset = storage.gradient().offset();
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
      accumulator = type.allocate(length);
    }
  }

  A accumulator() {
    return Objects.requireNonNull(accumulator);
  }

  @Override
  void accumulate(int from, int to, double keep, double share) {
    A sum = accumulator();
    int at = Chunks.start(from);
    if (keep == 0) {
      System.arraycopy(gradient, gradientOffset + at, sum, at, cost(from, to));
      return;
    }
    if (keep != 1) {
      ops.get().scale(sum, at, sum, at, keep, cost(from, to));
    }
    ops.get().addScaled(sum, at, gradient, gradientOffset + at, share, cost(from, to));
  }

  @Override
  void clearGradient(int from, int to) {
    ops.get().fill(gradient, gradientOffset + Chunks.start(from), cost(from, to), 0);
  }

  @Override
  double norm(int part, boolean accumulated, Workspace workspace) {
    return Norms.ofChunk(
        ops.get(),
        source(accumulated),
        sourceAt(part, accumulated),
        cost(part, part + 1),
        workspace.of(type));
  }

  @Override
  @Nullable Suspect findPast(int part, boolean accumulated, double limit) {
    A source = source(accumulated);
    int index =
        ops.get().indexPast(source, sourceAt(part, accumulated), cost(part, part + 1), limit);
    return index < 0
        ? null
        : new Suspect(index - sourceAt(0, accumulated), Array.getDouble(source, index));
  }

  @Override
  void update(int from, int to, boolean accumulated, Workspace workspace) {
    boolean flush = cohort.steps % FLUSH_PERIOD == 0;
    int stride = updatesInPlace() && !flush ? to - from : 1;
    for (int part = from; part < to; part += stride) {
      updatePiece(
          Chunks.start(part),
          cost(part, part + stride),
          source(accumulated),
          sourceAt(part, accumulated),
          flush,
          workspace);
    }
  }

  private A source(boolean accumulated) {
    return accumulated ? accumulator() : gradient;
  }

  private int sourceAt(int part, boolean accumulated) {
    return (accumulated ? 0 : gradientOffset) + Chunks.start(part);
  }
}
