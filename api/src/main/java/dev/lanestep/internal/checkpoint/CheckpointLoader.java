package dev.lanestep.internal.checkpoint;

import static dev.lanestep.internal.checkpoint.SavedArray.ACCUMULATED_ROWS;

import dev.lanestep.internal.checkpoint.Matcher.Match;
import dev.lanestep.internal.checkpoint.Matcher.Placed;
import dev.lanestep.internal.checkpoint.SavedRun.Pending;
import dev.lanestep.internal.safetensors.Dtype;
import dev.lanestep.internal.safetensors.Header;
import dev.lanestep.internal.safetensors.Header.Entry;
import dev.lanestep.internal.safetensors.SafetensorsReader;
import dev.lanestep.internal.safetensors.Tile;
import dev.lanestep.internal.step.Member;
import dev.lanestep.internal.step.SparseGradient;
import dev.lanestep.internal.step.Training;
import java.io.IOException;
import java.io.InputStream;
import java.io.RandomAccessFile;
import java.lang.System.Logger.Level;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * Loads a checkpoint. {@link #prepare} checks and allocates everything, and changes nothing; {@link
 * #apply} allocates nothing.
 */
public final class CheckpointLoader {
  private static final System.Logger LOG = System.getLogger("dev.lanestep.load");
  private static final String REMEDY =
      "; loadMatching restores the parameters that match, and Weights.load takes weights alone";

  public final Map<String, String> metadata;
  public final List<String> missing = new ArrayList<>();
  public final List<String> unused;
  public final List<String> changes;

  private final Path path;
  private final Training training;
  private final SafetensorsReader file;
  private final List<Match> matches = new ArrayList<>();
  private final Tile tile = new Tile();
  private final byte[] skipped = new byte[Tile.LENGTH];
  private final SavedRun run;
  private final long dataBytes;

  /** In the order of the file. */
  private final List<Placed> arrays = new ArrayList<>();

  /** For each parameter that has a sparse accumulator, its rows. */
  private final Map<Member, int[]> pendingRows = new HashMap<>();

  /** Gradients that differ from these are new to a run that accumulates. */
  private final long[] gradientHashes;

  private final InputStream data;

  private CheckpointLoader(RandomAccessFile source, Path path, Training training, boolean strict)
      throws IOException {
    this.path = path;
    this.training = training;
    List<Member> members = training.model.members;
    CheckpointIndex index = new CheckpointIndex(members, strict);
    file = new SafetensorsReader(source, Keys.longest(members), index);
    SavedHeader header = new SavedHeader(index);
    dataBytes = file.verify(); // First, so that damage is not reported as some mismatch.
    SavedRun saved = header.run();
    metadata = index.callers.parse();
    unused = index.otherParameters;
    Changes found = new Changes();
    boolean allHaveSums =
        matchAll(
            index,
            new Matcher(index, header, saved.isPending(), training.averaging, found),
            strict,
            found);
    run = allHaveSums ? saved : saved.withNothingPending();
    if (saved.isPending() && !allHaveSums) {
      found.add("the accumulated micro-batches are dropped, as they are not of every parameter");
    }
    noteChangedRates(found);
    found.noteAveraging(header.averageDecay(), training.averaging);
    changes = found.sentences();
    arrange(index);
    allocateSums();
    gradientHashes =
        members.stream()
            .mapToLong(m -> saved.pending().accumulating() ? m.hashGradient() : 0)
            .toArray();
    data = file.data();
  }

  /** A {@code strict} load refuses a file whose parameters are not exactly the optimizer's. */
  public static CheckpointLoader prepare(
      RandomAccessFile source, Path path, Training training, boolean strict) throws IOException {
    training.checkNotAveraged();
    training.model.checkReachable();
    CheckpointLoader loader;
    try {
      loader = new CheckpointLoader(source, path, training, strict);
    } catch (IOException e) {
      throw CheckpointWriter.failure("cannot load " + path, e);
    }
    loader.log();
    return loader;
  }

  public void apply() throws IOException {
    try {
      restoreCounts();
      readArrays();
      file.checkUnchanged();
      for (int i = 0; i < matches.size(); i++) {
        training.endLoad(matches.get(i).member());
      }
      training.endLoad(run.steps());
    } catch (IOException e) {
      throw CheckpointWriter.failure(
          "the optimizer needs another load, as it read only part of " + path, e);
    }
  }

  /** Returns whether every parameter that will train has matched. */
  private boolean matchAll(CheckpointIndex index, Matcher matcher, boolean strict, Changes found)
      throws IOException {
    for (Member member : training.model.members) {
      if (strict && !index.has(member)) {
        throw new IOException("it has no " + member.tensor + REMEDY);
      }
    }
    if (strict && !unused.isEmpty()) {
      throw new IOException(
          "it has " + Changes.list(unused) + ", which this optimizer lacks" + REMEDY);
    } else if (index.unknownKey != null) {
      throw new IOException(
          "it has the key \"" + index.unknownKey + "\", which this optimizer lacks");
    }
    boolean all = true;
    for (Member member : training.model.members) {
      try {
        if (index.has(member)) {
          matches.add(matcher.match(member));
          continue;
        }
      } catch (Mismatch mismatch) {
        if (strict) {
          throw new IOException(member.tensor + ": " + mismatch.getMessage() + REMEDY, mismatch);
        }
        found.add(member, "not restored, as " + mismatch.getMessage());
        unused.add(member.tensor.name);
      }
      missing.add(member.tensor.name);
      all &= member.isFrozen();
    }
    if (matches.isEmpty()) {
      throw new IOException(
          "none of the optimizer's parameters matches the file's %s%s; Weights.load takes weights"
                  .formatted(
                      Changes.list(unused),
                      found.sentences().stream()
                          .limit(1)
                          .map(" (%s)"::formatted)
                          .findAny()
                          .orElse(""))
              + " alone, and can rename them");
    } else if (!missing.isEmpty() && training.isPartlyLoaded()) {
      throw new IOException(
          "an earlier load failed partway, and this one would not restore "
              + Changes.list(missing)
              + "; load a checkpoint that has every parameter, or build the parameters and the optimizer anew");
    }
    return all;
  }

  /** Says what the load undoes of the caller's own calls. */
  private void noteChangedRates(Changes found) {
    double scale = training.rates.scale();
    if (scale != 1 && scale != run.rateScale()) {
      found.add(
          "the rate scale was %s, and is now the file's %s; setRateScale after the load to undo that"
              .formatted(scale, run.rateScale()));
    }
    if (training.rates.wasRestartedAt(training.steps()) && run.scheduleStart() != run.steps()) {
      found.add(
          "the schedules go on from the file's step %s; restartSchedule after the load, not before"
              .formatted(run.steps() - run.scheduleStart()));
    }
  }

  /** Sorts the arrays as the file has them, and refuses overlaps and gaps. */
  private void arrange(CheckpointIndex index) throws IOException {
    for (Match match : matches) {
      for (Placed placed : match.arrays()) {
        if (run.isPending() || placed.array().memory() != null) {
          arrays.add(placed);
        }
      }
    }
    arrays.sort(Comparator.comparingLong(Placed::begin).thenComparingLong(Placed::end));
    long offset = 0;
    for (Placed placed : arrays) {
      if (placed.begin() < offset || placed.end() > dataBytes) {
        throw Matcher.wrongOffsets(placed.array());
      }
      offset = placed.end();
    }
    if (index.tensorBytes != dataBytes) {
      throw Header.damaged("its tensors overlap, or leave a gap");
    }
  }

  private void allocateSums() throws IOException {
    for (Placed placed : arrays) {
      Member member = placed.array().member();
      if (placed.array().memory() == null
          && member.tensor.prepareSum() instanceof SparseGradient sum
          && placed.array().role().equals(ACCUMULATED_ROWS)) {
        sum.reserve(placed.array().length());
        pendingRows.put(member, readRows(placed, sum.rows));
      }
    }
  }

  private int[] readRows(Placed placed, int limit) throws IOException {
    InputStream in = file.peek(new Entry("I32", List.of(), placed.begin(), placed.end()));
    int[] rows = new int[placed.array().length()];
    for (int at = 0, count; at < rows.length; at += count) {
      count = Math.min(Tile.LENGTH, rows.length - at);
      tile.read(in, Dtype.I32, count);
      System.arraycopy(tile.ints, 0, rows, at, count);
    }
    BitSet seen = new BitSet();
    for (int row : rows) {
      if (row < 0 || row >= limit || seen.get(row)) {
        throw new IOException(
            "%s: its accumulated row %s is out of range or repeated"
                .formatted(placed.array().member().tensor, row));
      }
      seen.set(row);
    }
    return rows;
  }

  private void log() {
    List<String> lines = new ArrayList<>(changes);
    if (!missing.isEmpty()) {
      lines.add(Changes.list(missing) + ": left as before");
    }
    if (!unused.isEmpty()) {
      lines.add(Changes.list(unused) + ": in the file, but not used");
    }
    lines.forEach(line -> LOG.log(Level.INFO, "loading " + path + ": " + line));
  }

  /** Takes over all but the elements. */
  private void restoreCounts() {
    training.beginLoad(run.steps());
    for (int i = 0; i < matches.size(); i++) {
      Match match = matches.get(i);
      Member member = match.member();
      training.markOf(member).beginLoad();
      training.model.set(member, match.saved().steps(), match.saved().frozen());
      if (match.saved().steps() > 0) {
        member.keepState(match.state());
      }
      member.restoreHistory(match.history());
      member.tensor.average = match.average();
      member.recipe.mayHaveOverflowed &= !missing.isEmpty();
      member.recipe.mayHaveOverflowed |= run.mayHaveOverflowed();
      int[] rows = pendingRows.get(member);
      if (rows != null) {
        SavedArray.sparseSum(member).clear();
        for (int row : rows) {
          SavedArray.sparseSum(member).slotFor(row);
        }
      }
    }
    Pending pending = run.pending();
    training.accumulation.restore(
        pending.accumulating(), pending.unit(), pending.total(), pending.scale(), gradientHashes);
    training.rates.restore(run.scheduleStart(), run.rateScale());
  }

  private void readArrays() throws IOException {
    long offset = 0;
    for (int i = 0; i < arrays.size(); i++) {
      Placed placed = arrays.get(i);
      SavedArray array = placed.array();
      skip(placed.begin() - offset);
      offset = placed.end();
      int[] rows = placed.dtype() == Dtype.I32 ? pendingRows.get(array.member()) : null;
      for (int at = 0, count; at < array.length(); at += count) {
        count = Math.min(Tile.LENGTH, array.length() - at);
        if (rows == null) {
          array.load(data, placed.dtype(), at, count, tile, training.model.steps(array.member()));
          continue;
        }
        tile.read(data, Dtype.I32, count);
        if (!Arrays.equals(tile.ints, 0, count, rows, at, at + count)) {
          throw SafetensorsReader.changed(); // No checksum covered the first reading of the rows.
        }
      }
    }
    skip(dataBytes - offset);
  }

  /** Reads bytes for the checksum alone. */
  private void skip(long bytes) throws IOException {
    for (long left = bytes; left > 0; left -= skipped.length) {
      var unusedCount = data.readNBytes(skipped, 0, (int) Math.min(left, skipped.length));
    }
  }
}
