package dev.lanestep;

import dev.lanestep.kernel.ArrayOps;
import dev.lanestep.kernel.ElementType;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** One thread's scratch arrays. The larger ones are allocated on first use. */
final class Workspace {
  private final Scratch<float[]> floats = new Scratch<>(ElementType.FLOAT);
  private final Scratch<double[]> doubles = new Scratch<>(ElementType.DOUBLE);
  private final List<float[][]> stateTiles = new ArrayList<>();

  @SuppressWarnings("unchecked") // There are only these two element types.
  <A> Scratch<A> of(ElementType<A> type) {
    return (Scratch<A>) (type == ElementType.FLOAT ? floats : doubles);
  }

  /** Room for a chunk of each of {@code count} moments. */
  float[][] stateTiles(int count) {
    while (stateTiles.size() <= count) {
      stateTiles.add(ElementType.FLOAT.allocate(stateTiles.size(), Chunks.MAX));
    }
    return stateTiles.get(count);
  }

  /** The scratch arrays of one element type. */
  static final class Scratch<A> {
    final ElementType<A> type;
    final A partials;
    private @Nullable A tile;

    Scratch(ElementType<A> type) {
      this.type = type;
      this.partials = type.allocate(ArrayOps.PARTIALS);
    }

    /** Room for one chunk. */
    A tile() {
      if (tile == null) {
        tile = type.allocate(Chunks.MAX);
      }
      return tile;
    }
  }
}
