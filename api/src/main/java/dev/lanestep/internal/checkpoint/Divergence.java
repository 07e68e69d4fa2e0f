package dev.lanestep.internal.checkpoint;

import static java.util.stream.Collectors.toMap;

import dev.lanestep.internal.safetensors.Dtype;
import dev.lanestep.internal.safetensors.Header;
import dev.lanestep.internal.safetensors.SafetensorsReader;
import dev.lanestep.internal.safetensors.Tile;
import java.io.IOException;
import java.io.InputStream;
import java.io.RandomAccessFile;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Keeps a diverged run from replacing a sound file. It watches the tiles that a save writes, and
 * only if one has a bad value does it look whether the old file has that value in that place too.
 */
final class Divergence {
  private final EngineAccess engine;
  private final boolean skips;
  private final Map<String, SavedArray> suspects = new LinkedHashMap<>();

  Divergence(EngineAccess engine, boolean skips) {
    this.engine = engine;
    this.skips = skips;
  }

  void readAndInspect(SavedArray array, int at, int count, Tile tile) {
    engine.read(array, at, count, tile);
    // Under SKIP a bad micro-batch is routine, and the resumed run drops it as this one will.
    boolean harmless = skips && array.role().equals(SavedArray.ACCUMULATOR);
    if (!harmless && array.dtype() != Dtype.I32 && nextBad(array, tile, 0, count) < count) {
      suspects.put(array.key(), array);
    }
  }

  /** Throws if there is a file, and a bad value would be new to it. */
  void checkMayReplace(Path path, int longestKey) throws IOException {
    if (suspects.isEmpty() || Files.notExists(path) || Files.size(path) == 0) {
      return;
    }
    try (RandomAccessFile file = SafetensorsReader.open(path)) {
      Map<String, InputStream> old = findSuspects(file, longestKey);
      for (SavedArray array : suspects.values()) {
        compare(array, old.get(array.key()));
      }
    }
  }

  private Map<String, InputStream> findSuspects(RandomAccessFile file, int longestKey) {
    Map<String, Header.Entry> entries = new HashMap<>();
    Header.Visitor keepAlike =
        (key, entry) -> {
          if (suspects.containsKey(key) && suspects.get(key).fits(entry)) {
            entries.put(key, entry);
          }
        };
    try {
      SafetensorsReader old = new SafetensorsReader(file, longestKey, keepAlike);
      return entries.entrySet().stream()
          .collect(toMap(Map.Entry::getKey, e -> old.peek(e.getValue())));
    } catch (IOException unreadable) {
      return Map.of(); // It may be sound all the same, so every bad value counts as new.
    }
  }

  private void compare(SavedArray array, @Nullable InputStream old) throws IOException {
    Tile now = new Tile();
    Tile before = new Tile();
    for (int at = 0, count; at < array.length(); at += count) {
      count = Math.min(Tile.LENGTH, array.length() - at);
      engine.read(array, at, count, now);
      if (old != null) {
        before.read(old, array.dtype(), count);
      }
      for (int i = 0; (i = nextBad(array, now, i, count)) < count; i++) {
        double value = now.get(array.dtype(), i);
        if (Double.compare(value, before.get(array.dtype(), i)) != 0) {
          throw new IOException(
              ("the run has diverged (parameter \"%s\": %s at index %s is %s), so the file is left"
                      + " as it was; load it to go back, or save to a new path")
                  .formatted(array.name(), array.role(), at + i, value));
        }
      }
    }
  }

  /** The first index from {@code from} on that is not finite and no mask, or else {@code count}. */
  private int nextBad(SavedArray array, Tile tile, int from, int count) {
    boolean masks =
        array.role().equals(SavedArray.WEIGHTS) && !engine.mayHaveOverflowed(array.parameter());
    Dtype dtype = array.dtype();
    for (int i = from; i < count; i++) {
      double value = tile.get(dtype, i);
      if (!Double.isFinite(value) && !(masks && value < 0)) {
        return i;
      }
    }
    return count;
  }
}
