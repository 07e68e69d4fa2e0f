package dev.lanestep;

import com.fasterxml.jackson.core.JsonGenerator;
import dev.lanestep.SavedRun.Member;
import dev.lanestep.SavedRun.Pending;
import dev.lanestep.internal.safetensors.AtomicFile;
import dev.lanestep.internal.safetensors.Header;
import dev.lanestep.internal.safetensors.SafetensorsWriter;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;

/** Saves a run. */
final class CheckpointWriter {
  /** More than a parameter adds to the header for each character of its longest key. */
  private static final long BYTES_PER_CHARACTER = 100;

  private CheckpointWriter() {}

  static void save(Path path, EngineAccess engine, long steps, NonFinite policy)
      throws IOException {
    try {
      SavedRun run = engine.describe(steps);
      SafetensorsWriter<SavedArray> file = layOut(run);
      Divergence divergence = new Divergence(engine, policy);
      AtomicFile.replace(
          path,
          out -> {
            file.write(out, divergence::readAndInspect);
            divergence.checkMayReplace(path, run.longestKey());
          });
    } catch (IOException e) {
      throw failure("cannot save " + path, e);
    }
  }

  /** Refuses a model whose header could pass its limit at any moment of a run. */
  static void checkSavable(EngineAccess engine) {
    SavedRun run = engine.describe(0);
    if (BYTES_PER_CHARACTER * run.longestKey() * run.members().size() <= Header.MAX_BYTES) {
      return;
    }
    double longest = Double.MIN_NORMAL; // No other number has more characters.
    List<Member> members =
        run.members().stream()
            .map(member -> new Member(member.form(), Long.MAX_VALUE, false, member.form().rows()))
            .toList();
    try {
      layOut(new SavedRun(Long.MAX_VALUE, new Pending(false, longest, longest, longest), members));
    } catch (IOException e) {
      throw new IllegalArgumentException(
          "a checkpoint of these %d parameters could not be saved, as %s; join small parameters"
                  .formatted(members.size(), e.getMessage())
              + " into one array or table, or shorten their names",
          e);
    }
  }

  /** Some exceptions have only a path for a message, or nothing: their class is the cause. */
  static IOException failure(String what, IOException cause) {
    boolean plain = cause.getClass() == IOException.class;
    return new IOException(what + ": " + (plain ? cause.getMessage() : cause), cause);
  }

  private static SafetensorsWriter<SavedArray> layOut(SavedRun run) throws IOException {
    return new SafetensorsWriter<>(json -> writeMetadata(json, run), run.arrays());
  }

  @SuppressWarnings("ReferenceEquality") // A shortcut, as neighbours mostly share one rule.
  private static void writeMetadata(JsonGenerator json, SavedRun run) throws IOException {
    write(json, SavedRun.FORMAT, SavedRun.FORMAT_NAME);
    write(json, SavedRun.VERSION, SavedRun.FORMAT_VERSION);
    write(json, SavedRun.STEP, run.steps());
    write(json, SavedRun.ACCUMULATING, run.pending().accumulating());
    write(json, SavedRun.UNIT, run.pending().unit());
    write(json, SavedRun.TOTAL, run.pending().total());
    if (run.pending().scale() != 1) {
      write(json, SavedRun.SCALE, run.pending().scale());
    }
    Rule rule = null;
    String ruleText = "";
    for (Member member : run.members()) {
      if (member.form().rule() != rule) {
        rule = member.form().rule();
        ruleText = RuleJson.write(rule);
      }
      String name = member.form().name();
      write(json, SavedArray.key(SavedRun.RULE, name), ruleText);
      write(json, SavedArray.key(SavedRun.STEP, name), member.steps());
      write(json, SavedArray.key(SavedRun.FROZEN, name), member.frozen());
    }
  }

  private static void write(JsonGenerator json, String key, Object value) throws IOException {
    json.writeStringField(key, value.toString());
  }
}
