package dev.lanestep.fuzz;

import dev.lanestep.reference.Precision;
import dev.lanestep.reference.TensorSpec;
import dev.lanestep.reference.TensorSpec.Storage;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/** A scenario's arrays. All slices of one precision share an array, between sentinels. */
final class Memory {
  /** A stray read of this spoils a result, and a stray write is unlikely to repeat it. */
  private static final double SENTINEL = 12_345;

  private static final int LONGEST_GAP = 18;

  private final List<Tensor> tensors = new ArrayList<>();
  private final List<Region> gaps = new ArrayList<>();

  Memory(List<TensorSpec> specs) {
    int capacity =
        specs.stream()
            .filter(Memory::isSlice)
            .mapToInt(s -> 2 * (s.length() + 2 * LONGEST_GAP))
            .sum();
    Flat floats = new Flat(new Region(Precision.FLOAT, capacity));
    Flat doubles = new Flat(new Region(Precision.DOUBLE, capacity));
    for (TensorSpec spec : specs) {
      Flat flat = spec.precision() == Precision.FLOAT ? floats : doubles;
      tensors.add(new Tensor(spec, allocate(spec, flat), allocate(spec, flat)));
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

  private static boolean isSlice(TensorSpec spec) {
    return spec.storage() == Storage.SLICE;
  }

  private Region allocate(TensorSpec spec, Flat flat) {
    if (!isSlice(spec)) {
      return new Region(spec.precision(), spec.length());
    }
    // The length picks the gap, so that slices start at all alignments and some of them touch.
    int gap = spec.length() % (LONGEST_GAP + 1);
    guard(flat.take(gap));
    Region slice = flat.take(spec.length());
    guard(flat.take(gap));
    return slice;
  }

  private void guard(Region gap) {
    for (int i = 0; i < gap.length(); i++) {
      gap.set(i, SENTINEL);
    }
    gaps.add(gap);
  }

  /** Hands out an array from its start on. */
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
