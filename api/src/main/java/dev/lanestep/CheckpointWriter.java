package dev.lanestep;

import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.IdentityHashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** Saves an optimizer in the format that docs/checkpoints.md describes. */
final class CheckpointWriter {
  static final String FORMAT = "lanestep";
  static final int VERSION = 1;

  private final Map<String, String> metadata = new LinkedHashMap<>();
  private final List<Section> sections = new ArrayList<>();
  private final IdentityHashMap<Rule, String> rules = new IdentityHashMap<>();

  private CheckpointWriter(Model model, Accumulation accumulation, long steps) throws IOException {
    metadata.put(Keys.FORMAT, FORMAT);
    metadata.put(Keys.VERSION, Integer.toString(VERSION));
    metadata.put(Keys.STEP, Long.toString(steps));
    metadata.put(Keys.ACCUMULATING, Boolean.toString(accumulation.used));
    metadata.put(Keys.UNIT, Double.toString(accumulation.unit));
    metadata.put(Keys.TOTAL, Double.toString(accumulation.total));
    for (Tensor<?> tensor : model.tensors) {
      add(new SavedTensor<>(tensor), accumulation.total > 0, model.workspace);
    }
  }

  static void save(Path path, Model model, Accumulation accumulation, long steps)
      throws IOException {
    try {
      CheckpointWriter checkpoint = new CheckpointWriter(model, accumulation, steps);
      SafetensorsWriter file = new SafetensorsWriter(checkpoint.metadata, checkpoint.sections);
      AtomicFile.replace(path, file::write);
    } catch (IOException e) {
      throw failure("cannot save " + path, e);
    }
  }

  /** Some exceptions have only a path for a message, or nothing: their class is the cause. */
  static IOException failure(String what, IOException cause) {
    boolean plain = cause.getClass() == IOException.class;
    return new IOException(what + ": " + (plain ? cause.getMessage() : cause), cause);
  }

  private void add(SavedTensor<?> saved, boolean pending, Workspace workspace) throws IOException {
    Tensor<?> tensor = saved.tensor;
    if (!rules.containsKey(tensor.rule)) {
      rules.put(tensor.rule, RuleJson.write(tensor.rule));
    }
    metadata.put(saved.key(Keys.RULE), rules.get(tensor.rule));
    metadata.put(saved.key(Keys.STEP), Long.toString(tensor.cohort.steps));
    metadata.put(saved.key(Keys.FROZEN), Boolean.toString(tensor.frozen));
    sections.addAll(saved.weightsAndState(workspace));
    if (pending && !tensor.frozen) {
      sections.addAll(saved.accumulator(saved.isSparse() ? saved.sparseSum().touchedRows() : 0));
    }
  }
}
