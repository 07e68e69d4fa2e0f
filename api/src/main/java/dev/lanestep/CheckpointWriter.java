package dev.lanestep;

import com.fasterxml.jackson.core.JsonGenerator;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** Saves an optimizer in the format that docs/checkpoints.md describes. */
final class CheckpointWriter {
  static final String FORMAT = "lanestep";
  static final int VERSION = 1;

  private final List<SavedTensor<?>> tensors;
  private final Accumulation accumulation;
  private final long steps;

  private CheckpointWriter(Model model, Accumulation accumulation, long steps) {
    this.tensors = new Keys(model).tensors;
    this.accumulation = accumulation;
    this.steps = steps;
  }

  static void save(Path path, Model model, Accumulation accumulation, long steps)
      throws IOException {
    try {
      CheckpointWriter checkpoint = new CheckpointWriter(model, accumulation, steps);
      SafetensorsWriter file =
          new SafetensorsWriter(checkpoint::writeMetadata, checkpoint.sections());
      AtomicFile.replace(path, channel -> file.write(channel, model.workspace));
    } catch (IOException e) {
      throw failure("cannot save " + path, e);
    }
  }

  /** Some exceptions have only a path for a message, or nothing: their class is the cause. */
  static IOException failure(String what, IOException cause) {
    boolean plain = cause.getClass() == IOException.class;
    return new IOException(what + ": " + (plain ? cause.getMessage() : cause), cause);
  }

  private List<Section> sections() {
    List<Section> sections = new ArrayList<>();
    for (SavedTensor<?> saved : tensors) {
      sections.addAll(saved.weightsAndState());
      if (accumulation.total > 0 && !saved.tensor.frozen) {
        sections.addAll(saved.accumulator(saved.isSparse() ? saved.sparseSum().touchedRows() : 0));
      }
    }
    return sections;
  }

  @SuppressWarnings("ReferenceEquality") // A shortcut, as neighbours mostly share one rule.
  private void writeMetadata(JsonGenerator json) throws IOException {
    write(json, Keys.FORMAT, FORMAT);
    write(json, Keys.VERSION, VERSION);
    write(json, Keys.STEP, steps);
    write(json, Keys.ACCUMULATING, accumulation.used());
    write(json, Keys.UNIT, accumulation.unit);
    write(json, Keys.TOTAL, accumulation.total);
    if (accumulation.scale != 1) {
      write(json, Keys.SCALE, accumulation.scale);
    }
    Rule rule = null;
    String ruleText = "";
    for (SavedTensor<?> saved : tensors) {
      if (saved.tensor.rule != rule) {
        rule = saved.tensor.rule;
        ruleText = RuleJson.write(rule);
      }
      write(json, saved.key(SavedTensor.RULE), ruleText);
      write(json, saved.key(SavedTensor.STEP), saved.tensor.cohort.steps);
      write(json, saved.key(SavedTensor.FROZEN), saved.tensor.frozen);
    }
  }

  private static void write(JsonGenerator json, Key key, Object value) throws IOException {
    json.writeStringField(key.toString(), value.toString());
  }
}
