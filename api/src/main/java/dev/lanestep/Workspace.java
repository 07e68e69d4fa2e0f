package dev.lanestep;

import dev.lanestep.kernel.ArrayOps;
import dev.lanestep.kernel.ElementType;
import java.util.ArrayList;
import java.util.List;

/** One thread's scratch arrays. Tiles, which hold a chunk each, are allocated on first use. */
final class Workspace {
  static final int GRADIENT_TILE = 0;
  static final int WEIGHT_TILE = 1;

  private static final float[] FLOAT_ZEROS = new float[Chunks.MAX];
  private static final double[] DOUBLE_ZEROS = new double[Chunks.MAX];

  private final Scratch<float[]> floats = new Scratch<>(ElementType.FLOAT);
  private final Scratch<double[]> doubles = new Scratch<>(ElementType.DOUBLE);

  @SuppressWarnings("unchecked") // There are only these two element types.
  <A> Scratch<A> of(ElementType<A> type) {
    return (Scratch<A>) (type == ElementType.FLOAT ? floats : doubles);
  }

  /** A tile of zeros that all threads share, and none may write. */
  @SuppressWarnings("unchecked") // There are only these two element types.
  static <A> A zeros(ElementType<A> type) {
    return (A) (type == ElementType.FLOAT ? FLOAT_ZEROS : DOUBLE_ZEROS);
  }

  /** The scratch arrays of one element type. */
  static final class Scratch<A> {
    final ElementType<A> type;
    final A partials;
    private final A[] tiles;
    private final List<A[]> stateTiles = new ArrayList<>();

    Scratch(ElementType<A> type) {
      this.type = type;
      this.partials = type.allocate(ArrayOps.PARTIALS);
      this.tiles = type.slots(WEIGHT_TILE + 1);
    }

    A tile(int number) {
      if (tiles[number] == null) {
        tiles[number] = type.allocate(Chunks.MAX);
      }
      return tiles[number];
    }

    /** A tile for each of {@code count} moments. */
    A[] stateTiles(int count) {
      while (stateTiles.size() <= count) {
        stateTiles.add(type.allocate(stateTiles.size(), Chunks.MAX));
      }
      return stateTiles.get(count);
    }
  }
}
