package dev.lanestep.fuzz;

import dev.lanestep.reference.TensorSpec;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** A scenario's memory. Parts with one precision and storage share theirs, between sentinels. */
final class Memory {
  /** A stray read of this spoils a result, and a stray write is unlikely to repeat it. */
  private static final double SENTINEL = 12_345;

  private static final int LONGEST_GAP = 18;

  private final List<Tensor> tensors = new ArrayList<>();
  private final List<Region> gaps = new ArrayList<>();
  private final Map<List<?>, Flat> flats = new HashMap<>();

  Memory(List<TensorSpec> specs) {
    for (TensorSpec spec : specs) {
      tensors.add(new Tensor(spec, allocate(spec, specs), allocate(spec, specs)));
    }
  }

  List<Tensor> tensors() {
    return List.copyOf(tensors);
  }

  boolean sentinelsAreIntact() {
    return gaps.stream()
        .flatMapToDouble(gap -> Arrays.stream(gap.read()))
        .allMatch(x -> x == SENTINEL);
  }

  private Region allocate(TensorSpec spec, List<TensorSpec> all) {
    if (spec.storage() == TensorSpec.Storage.MATRIX) {
      return Region.matrix(spec.precision(), spec.rows(), spec.width());
    } else if (!spec.storage().isPart()) {
      return Region.allocate(spec.precision(), spec.storage(), spec.length());
    }
    int capacity = all.stream().mapToInt(each -> 2 * (each.length() + 2 * LONGEST_GAP)).sum();
    Flat flat =
        flats.computeIfAbsent(
            List.of(spec.precision(), spec.storage()),
            unused -> new Flat(Region.allocate(spec.precision(), spec.storage(), capacity)));
    // The length picks the gap, so that slices start at all alignments and some of them touch.
    int gap = spec.length() % (LONGEST_GAP + 1);
    guard(flat.take(gap));
    Region slice = flat.take(spec.length());
    guard(flat.take(gap));
    return slice;
  }

  private void guard(Region gap) {
    gap.fill(SENTINEL);
    gaps.add(gap);
  }

  /** Hands out memory from its start on. */
  private static final class Flat {
    private final Region whole;
    private int used;

    Flat(Region whole) {
      this.whole = whole;
    }

    Region take(int length) {
      used += length;
      return whole.slice(used - length, length);
    }
  }
}
