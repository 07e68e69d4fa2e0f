package dev.lanestep;

import java.lang.reflect.Array;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** A table with a gradient for some rows. As these change with every step, it is one part. */
final class RowTensor<A> extends Tensor<A> {
  /** Scattered rows miss every cache; this many are fetched together, and still fit in L1. */
  private static final int PREFETCH_ROWS = 24;

  final RowGradient<A> gradient;
  private @Nullable RowGradient<A> accumulator;

  RowTensor(Parameter parameter, Storage.Rows<A> storage, Cohort cohort, State<A> state) {
    super(
        parameter,
        storage.weights(),
        /* yieldsUpdate= */ false,
        storage.gradient().width,
        cohort,
        state);
    this.gradient = storage.gradient();
  }

  @Override
  int parts() {
    return 1;
  }

  @Override
  int cost(int from, int to) {
    return Math.min(parameter.length(), Chunks.MAX);
  }

  @Override
  void prepareAccumulator() {
    if (accumulator == null) {
      accumulator = new RowGradient<>(type, gradient.rows, width);
    }
    accumulator.reserveFor(gradient);
  }

  A table() {
    return Objects.requireNonNull(weights.array);
  }

  RowGradient<A> accumulator() {
    return Objects.requireNonNull(accumulator);
  }

  @Override
  void accumulate(int from, int to, double keep, double share, Workspace workspace) {
    RowGradient<A> sum = accumulator();
    if (keep == 0) {
      sum.forget();
    } else if (keep != 1) {
      ops.get().scale(sum.values(), 0, sum.values(), 0, keep, elements(sum));
    }
    for (int slot = 0; slot < gradient.touchedRows(); slot++) {
      sum.addScaled(gradient.rowOf(slot), gradient.values(), slot * width, share);
    }
  }

  @Override
  void clearGradient(int from, int to) {
    gradient.forget();
  }

  @Override
  long hashGradient(long hash, boolean whole) {
    for (long i = 0; i < elements(gradient); i += whole ? 1 : elements(gradient) / 4 + 1) {
      int index = gradient.rowOf((int) i / width) * width + (int) i % width;
      hash = mix(hash, index, Array.getDouble(gradient.values(), (int) i));
    }
    return hash;
  }

  @Override
  double norm(int part, boolean accumulated, Workspace workspace) {
    RowGradient<A> source = source(accumulated);
    return Norms.of(ops.get(), source.values(), elements(source), workspace.of(type));
  }

  @Override
  @Nullable Suspect findPast(int part, boolean accumulated, double limit, Workspace workspace) {
    RowGradient<A> source = source(accumulated);
    int index = ops.get().indexPast(source.values(), 0, elements(source), limit);
    return index < 0
        ? null
        : new Suspect(
            source.rowOf(index / width) * width + index % width,
            Array.getDouble(source.values(), index));
  }

  @Override
  void update(int from, int to, boolean accumulated, Workspace workspace) {
    RowGradient<A> source = source(accumulated);
    for (int slot = 0; slot < source.touchedRows(); slot++) {
      if (slot % PREFETCH_ROWS == 0) {
        prefetch(source, slot);
      }
      int rowAt = source.rowOf(slot) * width;
      for (int chunk = 0; chunk < Chunks.count(width); chunk++) {
        int at = Chunks.start(chunk);
        // Always flushed, as a row might never be touched at the steps of a period.
        updatePiece(
            rowAt + at,
            Chunks.length(chunk, width),
            source.values(),
            slot * width + at,
            true,
            workspace);
      }
    }
  }

  private void prefetch(RowGradient<A> source, int slot) {
    source.prefetch(table(), slot, PREFETCH_ROWS);
    if (state instanceof FullState<A> full) {
      for (A moment : full.moments) {
        source.prefetch(moment, slot, PREFETCH_ROWS);
      }
    }
  }

  private RowGradient<A> source(boolean accumulated) {
    return accumulated ? accumulator() : gradient;
  }

  private int elements(RowGradient<A> rows) {
    return rows.touchedRows() * width;
  }
}
