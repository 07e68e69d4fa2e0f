package dev.lanestep.internal.checkpoint;

import dev.lanestep.internal.safetensors.Dtype;
import dev.lanestep.internal.safetensors.SafetensorsWriter;
import dev.lanestep.internal.safetensors.Tile;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;

/**
 * All accumulators of one type, end to end. As tensors of their own, they would make a header half
 * as large again in mid-accumulation.
 */
final class PackedSums {
  static final List<Dtype> TYPES = List.of(Dtype.F64, Dtype.F32, Dtype.I32);

  /** The elements of each tensor but the last. */
  private static final int PIECE_LENGTH = 1 << 30;

  /** One tensor of the file. */
  record Piece(PackedSums whole, int number, int length) implements SafetensorsWriter.Described {
    @Override
    public String key() {
      return Keys.numbered(series(dtype()), number);
    }

    @Override
    public Dtype dtype() {
      return whole.dtype;
    }

    @Override
    public List<Long> shape() {
      return List.of((long) length);
    }

    void read(int at, int count, Tile tile, SafetensorsWriter.Elements<SavedArray> source) {
      whole.read((long) number * PIECE_LENGTH + at, count, tile, source);
    }
  }

  private final Dtype dtype;
  private final TreeMap<Long, SavedArray> byStart = new TreeMap<>();
  private long length;

  PackedSums(Dtype dtype) {
    this.dtype = dtype;
  }

  static String series(Dtype dtype) {
    return "accumulators." + dtype;
  }

  /** Appends an array, and returns where it starts. */
  long add(SavedArray array) {
    byStart.put(length, array); // Which replaces an empty one.
    length += array.length();
    return length - array.length();
  }

  List<Piece> pieces() {
    List<Piece> pieces = new ArrayList<>();
    for (long left = length; left > 0; left -= PIECE_LENGTH) {
      pieces.add(new Piece(this, pieces.size(), (int) Math.min(left, PIECE_LENGTH)));
    }
    return pieces;
  }

  /** Goes from the last array to the first, as each arrives at the start of the tile. */
  private void read(long at, int count, Tile tile, SafetensorsWriter.Elements<SavedArray> source) {
    Object values =
        dtype == Dtype.F64 ? tile.doubles : dtype == Dtype.F32 ? tile.floats : tile.ints;
    for (long end = at + count, begin; end > at; end = begin) {
      Map.Entry<Long, SavedArray> part = Objects.requireNonNull(byStart.lowerEntry(end));
      begin = Math.max(at, part.getKey());
      source.read(part.getValue(), (int) (begin - part.getKey()), (int) (end - begin), tile);
      System.arraycopy(values, 0, values, (int) (begin - at), (int) (end - begin));
    }
  }
}
