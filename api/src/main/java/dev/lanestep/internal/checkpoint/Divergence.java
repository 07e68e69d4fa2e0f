package dev.lanestep.internal.checkpoint;

import dev.lanestep.internal.safetensors.Dtype;
import dev.lanestep.internal.safetensors.Header;
import dev.lanestep.internal.safetensors.SafetensorsReader;
import dev.lanestep.internal.safetensors.Tile;
import dev.lanestep.internal.step.Member;
import java.io.IOException;
import java.io.InputStream;
import java.io.RandomAccessFile;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Keeps a diverged run from replacing a sound file. It watches the tiles that a save writes, and
 * only if one has a bad value does it look whether the old file has that value in that place too.
 */
final class Divergence {
  private final List<Member> members;
  private final boolean skips;
  private final Set<SavedArray> suspects = new LinkedHashSet<>();

  Divergence(List<Member> members, boolean skips) {
    this.members = members;
    this.skips = skips;
  }

  void readAndInspect(SavedArray array, int at, int count, Tile tile) {
    array.read(at, count, tile);
    // Under SKIP a bad micro-batch is routine, and the resumed run drops it as this one will.
    boolean harmless = skips && array.role().equals(SavedArray.ACCUMULATOR);
    if (!harmless && array.dtype() != Dtype.I32 && nextBad(array, tile, 0, count) < count) {
      suspects.add(array);
    }
  }

  /** Throws if there is a file, and a bad value would be new to it. */
  void checkMayReplace(Path path) throws IOException {
    if (suspects.isEmpty() || Files.notExists(path) || Files.size(path) == 0) {
      return;
    }
    try (RandomAccessFile file = SafetensorsReader.open(path)) {
      Map<SavedArray, InputStream> old = findSuspects(file);
      for (SavedArray array : suspects) {
        compare(array, old.get(array));
      }
    }
  }

  private Map<SavedArray, InputStream> findSuspects(RandomAccessFile file) {
    Map<SavedArray, InputStream> found = new HashMap<>();
    try {
      CheckpointIndex index = new CheckpointIndex(members, /* strict= */ true);
      SafetensorsReader old = new SafetensorsReader(file, Keys.longest(members), index);
      SavedHeader header = new SavedHeader(index);
      for (SavedArray array : suspects) {
        Header.Entry entry = header.find(array);
        if (entry != null && array.fits(entry, array.dtype())) {
          found.put(array, old.peek(entry));
        }
      }
      return found;
    } catch (IOException unreadable) {
      return Map.of(); // It may be sound all the same, so every bad value counts as new.
    }
  }

  private void compare(SavedArray array, @Nullable InputStream old) throws IOException {
    Tile now = new Tile();
    Tile before = new Tile();
    for (int at = 0, count; at < array.length(); at += count) {
      count = Math.min(Tile.LENGTH, array.length() - at);
      array.read(at, count, now);
      if (old != null) {
        before.read(old, array.dtype(), count);
      }
      for (int i = 0; (i = nextBad(array, now, i, count)) < count; i++) {
        double value = now.get(array.dtype(), i);
        if (Double.compare(value, before.get(array.dtype(), i)) != 0) {
          throw new IOException(
              ("the run has diverged (parameter \"%s\": %s at index %s is %s), so the file is left"
                      + " as it was; load it to go back, or save to a new path")
                  .formatted(array.member().tensor.name, array.role(), at + i, value));
        }
      }
    }
  }

  /** The first index from {@code from} on that is not finite and no mask, or else {@code count}. */
  private static int nextBad(SavedArray array, Tile tile, int from, int count) {
    boolean masks = false;
    boolean wide = array.dtype() == Dtype.F64;
    for (int i = from; ; i++) {
      i = wide ? nextNotFinite(tile.doubles, i, count) : nextNotFinite(tile.floats, i, count);
      if (i == count) {
        return i;
      }
      // If no step could have made a weight infinite, the caller did.
      masks = masks || (array.holdsWeights() && !array.member().recipe.mayHaveOverflowed);
      if (!(masks && tile.get(array.dtype(), i) < 0)) {
        return i;
      }
    }
  }

  /** A sum with a term that is not finite is not finite, so one test clears eight values. */
  private static int nextNotFinite(float[] x, int from, int count) {
    int i = from;
    while (i + 8 <= count
        && Float.isFinite(
            x[i] + x[i + 1] + x[i + 2] + x[i + 3] + x[i + 4] + x[i + 5] + x[i + 6] + x[i + 7])) {
      i += 8;
    }
    while (i < count && Float.isFinite(x[i])) {
      i++;
    }
    return i;
  }

  private static int nextNotFinite(double[] x, int from, int count) {
    int i = from;
    while (i < count && Double.isFinite(x[i])) {
      i++;
    }
    return i;
  }
}
