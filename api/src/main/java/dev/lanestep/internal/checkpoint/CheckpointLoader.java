package dev.lanestep.internal.checkpoint;

import static dev.lanestep.internal.checkpoint.SavedArray.ACCUMULATED_ROWS;
import static dev.lanestep.internal.checkpoint.SavedArray.key;

import dev.lanestep.internal.checkpoint.SavedRun.Built;
import dev.lanestep.internal.checkpoint.SavedRun.Member;
import dev.lanestep.internal.checkpoint.SavedRun.Pending;
import dev.lanestep.internal.rule.Options;
import dev.lanestep.internal.safetensors.Dtype;
import dev.lanestep.internal.safetensors.Header;
import dev.lanestep.internal.safetensors.Header.Entry;
import dev.lanestep.internal.safetensors.SafetensorsReader;
import dev.lanestep.internal.safetensors.Tile;
import dev.lanestep.internal.step.Training;
import java.io.IOException;
import java.io.InputStream;
import java.io.RandomAccessFile;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * Loads a checkpoint. The constructor checks and allocates everything, and changes nothing; {@link
 * #apply} allocates nothing.
 */
public final class CheckpointLoader {
  private record Placed(SavedArray array, Entry entry) {}

  private final EngineAccess engine;
  private final CheckpointIndex index;
  private final SafetensorsReader file;
  private final Map<String, Options> matchedRules = new HashMap<>();
  private final Tile tile = new Tile();
  private final SavedRun run;

  /** In the order of the file. */
  private final List<Placed> arrays = new ArrayList<>();

  /** For each parameter that has a sparse accumulator, its rows. */
  private final int[][] pendingRows;

  private final InputStream data;

  private CheckpointLoader(RandomAccessFile source, EngineAccess engine) throws IOException {
    this.engine = engine;
    SavedRun current = engine.describe();
    index = new CheckpointIndex(current);
    file = new SafetensorsReader(source, current.longestKey(), index);
    checkFormat();
    long dataBytes = file.verify(); // First, so that damage is not reported as some mismatch.
    run = new SavedRun(index.count(SavedRun.STEP), readPending(), new ArrayList<>());
    for (Member member : current.members()) {
      run.members().add(match(member.built()));
    }
    for (SavedArray array : run.arrays()) {
      arrays.add(match(array));
    }
    if (index.stranger != null) {
      throw new IOException("it has " + index.stranger + ", which this optimizer lacks");
    }
    arrange(dataBytes);
    pendingRows = new int[run.members().size()][];
    for (Placed placed : arrays) {
      if (placed.array.role().equals(ACCUMULATED_ROWS)) {
        pendingRows[placed.array.parameter()] = readRows(placed.array, file.peek(placed.entry));
      }
    }
    data = file.data();
    engine.prepareToLoad(run);
  }

  public static void load(RandomAccessFile source, Path path, Training training)
      throws IOException {
    CheckpointLoader loader;
    try {
      loader = new CheckpointLoader(source, new EngineAccess(training));
    } catch (IOException e) {
      throw CheckpointWriter.failure("cannot load " + path, e);
    }
    try {
      loader.apply();
    } catch (IOException e) {
      throw CheckpointWriter.failure(
          "the optimizer needs another load, as it read only part of " + path, e);
    }
  }

  private void apply() throws IOException {
    engine.beginLoad(run, pendingRows);
    for (int i = 0; i < arrays.size(); i++) {
      SavedArray array = arrays.get(i).array;
      for (int at = 0, count; at < array.length(); at += count) {
        count = Math.min(Tile.LENGTH, array.length() - at);
        tile.read(data, array.dtype(), count);
        if (array.dtype() != Dtype.I32) {
          engine.write(array, at, count, tile);
        } else if (!Arrays.equals(
            tile.ints, 0, count, pendingRows[array.parameter()], at, at + count)) {
          throw SafetensorsReader.changed(); // No checksum covered the first reading of the rows.
        }
      }
    }
    file.checkUnchanged();
    engine.endLoad(run);
  }

  /** Refuses what is not a checkpoint, or is one from the future. */
  private void checkFormat() throws IOException {
    if (!SavedRun.FORMAT_NAME.equals(index.find(SavedRun.FORMAT))) {
      throw new IOException("it is not a Lanestep checkpoint, or its header is damaged");
    }
    long version = index.count(SavedRun.VERSION);
    if (version == 0) {
      throw index.invalid(SavedRun.VERSION);
    }
    if (version > SavedRun.FORMAT_VERSION) {
      throw new IOException(
          "it has format version %s, newer than this release of Lanestep, which reads up to %s"
              .formatted(version, SavedRun.FORMAT_VERSION));
    }
  }

  private Pending readPending() throws IOException {
    boolean accumulating = index.flag(SavedRun.ACCUMULATING);
    double unit = index.amount(SavedRun.UNIT);
    double total = index.amount(SavedRun.TOTAL);
    double scale = index.find(SavedRun.SCALE) == null ? 1 : index.amount(SavedRun.SCALE);
    boolean powerOfTwo = scale == Math.scalb(1.0, Math.getExponent(scale));
    if (total == 0
        ? unit != 0 || scale != 1
        : !(accumulating && unit > 0 && total >= 1 && powerOfTwo && scale <= 1)) {
      throw Header.damaged("its accumulation is inconsistent");
    }
    return new Pending(accumulating, unit, total, scale);
  }

  private Member match(Built built) throws IOException {
    String name = built.name();
    if (index.find(key(SavedArray.WEIGHTS, name)) == null) {
      throw new IOException("it has no parameter \"" + name + "\"");
    }
    String rule = index.get(key(SavedRun.RULE, name), String.class);
    @SuppressWarnings("ReferenceEquality") // A shortcut, as most parameters share one rule.
    boolean known = matchedRules.put(rule, built.rule()) == built.rule();
    String difference = known ? null : RuleJson.difference(rule, built.rule());
    if (difference != null) {
      throw mismatch(name, difference);
    }
    boolean frozen = index.flag(key(SavedRun.FROZEN, name));
    int rows = 0;
    if (built.table()
        && run.pending().total() > 0
        && !frozen
        && index.find(key(ACCUMULATED_ROWS, name)) instanceof Entry entry) {
      if (entry.shape().size() != 1 || entry.shape().get(0) > built.rows()) {
        throw mismatch(name, "its accumulated rows cannot have " + describe(entry.shape()));
      }
      rows = entry.shape().get(0).intValue();
    }
    return new Member(built, index.count(key(SavedRun.STEP, name)), frozen, rows);
  }

  private Placed match(SavedArray array) throws IOException {
    Entry entry = index.get(array.key(), Entry.class);
    if (!array.fits(entry)) {
      throw mismatch(
          array.name(),
          "%s: %s of %s in the file, but %s of %s here"
              .formatted(
                  array.role(),
                  entry.dtype(),
                  describe(entry.shape()),
                  array.dtype(),
                  describe(array.shape())));
    }
    return new Placed(array, entry);
  }

  /** Sorts the arrays as the file has them, and refuses a file that is not made of these alone. */
  private void arrange(long dataBytes) throws IOException {
    arrays.sort(
        Comparator.comparing(
            Placed::entry, Comparator.comparingLong(Entry::begin).thenComparingLong(Entry::end)));
    long offset = 0;
    for (Placed placed : arrays) {
      long end = offset + placed.array.dtype().bytes(placed.array.shape());
      if (placed.entry.begin() != offset || placed.entry.end() != end) {
        throw Header.damaged("the offsets of \"" + placed.array.key() + "\" are wrong");
      }
      offset = end;
    }
    if (offset != dataBytes || index.tensorCount != arrays.size()) {
      throw Header.damaged("it has a tensor too many");
    }
  }

  private int[] readRows(SavedArray array, InputStream in) throws IOException {
    int[] rows = new int[array.length()];
    for (int at = 0, count; at < rows.length; at += count) {
      count = Math.min(Tile.LENGTH, rows.length - at);
      tile.read(in, Dtype.I32, count);
      System.arraycopy(tile.ints, 0, rows, at, count);
    }
    BitSet seen = new BitSet();
    for (int row : rows) {
      if (row < 0 || row >= run.members().get(array.parameter()).built().rows() || seen.get(row)) {
        throw mismatch(array.name(), "its accumulated row " + row + " is out of range or repeated");
      }
      seen.set(row);
    }
    return rows;
  }

  private static String describe(List<Long> shape) {
    return shape.size() == 1 ? "length " + shape.get(0) : "shape " + shape;
  }

  private static IOException mismatch(String name, String difference) {
    return new IOException("parameter \"" + name + "\": " + difference);
  }
}
