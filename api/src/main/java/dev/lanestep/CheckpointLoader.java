package dev.lanestep;

import dev.lanestep.SafetensorsHeader.Entry;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.IntConsumer;

/**
 * Loads a checkpoint: the constructor checks everything, and only {@link #apply} changes anything.
 */
final class CheckpointLoader {
  /** What the file says of one parameter; {@code rows} are those of a sparse accumulator. */
  private record Restored(
      SavedTensor<?> saved, long steps, boolean frozen, boolean pending, int rows) {}

  private final Model model;
  private final SafetensorsReader file;
  private final CheckpointMetadata metadata;
  private final Map<String, Rule> matchedRules = new HashMap<>();
  private final List<Restored> parameters = new ArrayList<>();
  private final List<Section> sections = new ArrayList<>();
  private final Layout layout;
  private final long steps;
  private final boolean accumulating;
  private final double unit;
  private final double total;
  private final double scale;

  private CheckpointLoader(FileInput.Reads reads, long size, Model model) throws IOException {
    this.model = model;
    Keys keys = new Keys(model);
    file = new SafetensorsReader(reads, size, model.maxThreads, keys);
    metadata = new CheckpointMetadata(file.header);
    file.verify(metadata::checkFormat); // First, so that damage is not reported as some mismatch.
    steps = metadata.count(Keys.STEP);
    accumulating = metadata.flag(Keys.ACCUMULATING);
    unit = metadata.amount(Keys.UNIT);
    total = metadata.amount(Keys.TOTAL);
    scale = file.header.value(Keys.SCALE) == null ? 1 : metadata.amount(Keys.SCALE);
    if (total == 0
        ? unit != 0 || scale != 1
        : !(accumulating && unit > 0 && total >= 1 && scale > 0 && scale <= 1)) {
      throw SafetensorsHeader.damaged("its accumulation is inconsistent");
    }
    for (SavedTensor<?> saved : keys.tensors) {
      parameters.add(match(saved));
    }
    if (file.header.stranger != null) {
      throw new IOException(
          "it has " + keys.describeUnknown(file.header.stranger) + ", which this optimizer lacks");
    }
    layout = file.arrange(sections);
    for (Restored parameter : parameters) {
      readRows(parameter, row -> {});
    }
  }

  static FileChannel open(Path path) throws IOException {
    // A pipe could not be read twice, and opening one might never return.
    if (!Files.readAttributes(path, BasicFileAttributes.class).isRegularFile()) {
      throw new IOException("cannot load " + path + ": it is a directory or a device, not a file");
    }
    return FileChannel.open(path);
  }

  /** Loads the file that {@code reads} reads, and returns its step count. */
  static long load(
      FileInput.Reads reads, long size, Path path, Model model, Accumulation accumulation)
      throws IOException {
    String failure = "cannot load " + path;
    try {
      CheckpointLoader loader = new CheckpointLoader(reads, size, model);
      failure = "the optimizer needs another load, as it read only part of " + path;
      loader.apply(accumulation);
      return loader.steps;
    } catch (IOException e) {
      throw CheckpointWriter.failure(failure, e);
    }
  }

  private void apply(Accumulation accumulation) throws IOException {
    // Allocated first, so that running out of memory here still changes nothing.
    parameters.stream().filter(Restored::pending).forEach(p -> p.saved.tensor.prepareAccumulator());
    model.partlyLoaded = true;
    for (Restored parameter : parameters) {
      SavedTensor<?> saved = parameter.saved;
      model.set(saved.tensor, parameter.steps, parameter.frozen);
      if (parameter.pending && saved.isSparse()) {
        saved.sparseSum().clear();
        readRows(parameter, saved::addRow);
      }
    }
    file.read(layout, model.buffers::areReachable);
    accumulation.restore(accumulating, unit, total, scale);
    model.partlyLoaded = false;
  }

  private Restored match(SavedTensor<?> saved) throws IOException {
    if (!file.header.hasTensor(saved.key(SavedTensor.WEIGHTS))) {
      throw new IOException("it has no " + saved.tensor.parameter);
    }
    matchRule(saved);
    boolean frozen = metadata.flag(saved.key(SavedTensor.FROZEN));
    boolean pending = total > 0 && !frozen;
    matchSections(saved, saved.weightsAndState());
    int rows = pending && saved.isSparse() ? accumulatedRows(saved) : 0;
    if (pending) {
      matchSections(saved, saved.accumulator(rows));
    }
    return new Restored(saved, metadata.count(saved.key(SavedTensor.STEP)), frozen, pending, rows);
  }

  private void matchRule(SavedTensor<?> saved) throws IOException {
    String text = metadata.text(saved.key(SavedTensor.RULE));
    Rule rule = saved.tensor.rule;
    @SuppressWarnings("ReferenceEquality") // A shortcut, as most parameters share one rule.
    boolean known = matchedRules.put(text, rule) == rule;
    String difference = known ? null : RuleJson.difference(text, rule);
    if (difference != null) {
      throw mismatch(saved, difference);
    }
  }

  private void matchSections(SavedTensor<?> saved, List<Section> expected) throws IOException {
    for (Section section : expected) {
      Entry entry = file.header.entry(section.key());
      if (!entry.dtype().equals(section.dtype().name())) {
        throw mismatch(saved, section, "type " + entry.dtype(), "type " + section.dtype());
      }
      if (!entry.shape().equals(section.shape())) {
        throw mismatch(saved, section, describe(entry.shape()), describe(section.shape()));
      }
      sections.add(section);
    }
  }

  private int accumulatedRows(SavedTensor<?> saved) throws IOException {
    List<Long> shape = file.header.entry(saved.key(SavedTensor.ACCUMULATED_ROWS)).shape();
    if (shape.size() != 1 || shape.get(0) > saved.tableRows()) {
      throw mismatch(saved, "its accumulated rows cannot have " + describe(shape));
    }
    return shape.get(0).intValue();
  }

  /** Checks the rows of a sparse accumulator, and hands each on. */
  private void readRows(Restored parameter, IntConsumer action) throws IOException {
    if (parameter.rows == 0) {
      return;
    }
    SavedTensor<?> saved = parameter.saved;
    BitSet seen = new BitSet();
    int[] next = new int[1];
    try (FileInput in = file.peek(saved.key(SavedTensor.ACCUMULATED_ROWS))) {
      for (int slot = 0; slot < parameter.rows; slot++) {
        in.move(Dtype.I32, next, 0, 1);
        int row = next[0];
        if (row < 0 || row >= saved.tableRows() || seen.get(row)) {
          throw mismatch(saved, "its accumulated row " + row + " is out of range or repeated");
        }
        seen.set(row);
        action.accept(row);
      }
    }
  }

  private static String describe(List<Long> shape) {
    return shape.size() == 1 ? "length " + shape.get(0) : "shape " + shape;
  }

  private static IOException mismatch(
      SavedTensor<?> saved, Section section, String there, String here) {
    String role = section.key().role();
    return mismatch(saved, "%s: %s in the file, but %s here".formatted(role, there, here));
  }

  private static IOException mismatch(SavedTensor<?> saved, String difference) {
    return new IOException(saved.tensor.parameter + ": " + difference);
  }
}
