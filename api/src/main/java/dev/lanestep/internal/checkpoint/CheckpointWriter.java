package dev.lanestep.internal.checkpoint;

import com.fasterxml.jackson.core.JsonGenerator;
import dev.lanestep.internal.checkpoint.SavedRun.Member;
import dev.lanestep.internal.checkpoint.SavedRun.Pending;
import dev.lanestep.internal.rule.Options;
import dev.lanestep.internal.safetensors.AtomicFile;
import dev.lanestep.internal.safetensors.Header;
import dev.lanestep.internal.safetensors.SafetensorsWriter;
import dev.lanestep.internal.step.Training;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;

/** Saves a run. */
public final class CheckpointWriter {
  /** More than a parameter adds to the header for each character of its longest key. */
  private static final long BYTES_PER_CHARACTER = 100;

  private CheckpointWriter() {}

  /** Says with {@code skips} whether a step on a bad gradient is skipped. */
  public static void save(Path path, Training training, boolean skips) throws IOException {
    try {
      EngineAccess engine = new EngineAccess(training);
      SavedRun run = engine.describe();
      SafetensorsWriter<SavedArray> file = layOut(run);
      Divergence divergence = new Divergence(engine, skips);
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
  public static void checkSavable(Training training) {
    SavedRun run = new EngineAccess(training).describe();
    if (BYTES_PER_CHARACTER * run.longestKey() * run.members().size() <= Header.MAX_BYTES) {
      return;
    }
    double longest = Double.MIN_NORMAL; // No other number has more characters.
    List<Member> members =
        run.members().stream()
            .map(member -> new Member(member.built(), Long.MAX_VALUE, false, member.built().rows()))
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
    Options rule = null;
    String ruleText = "";
    for (Member member : run.members()) {
      if (member.built().rule() != rule) {
        rule = member.built().rule();
        ruleText = RuleJson.write(rule);
      }
      String name = member.built().name();
      write(json, SavedArray.key(SavedRun.RULE, name), ruleText);
      write(json, SavedArray.key(SavedRun.STEP, name), member.steps());
      write(json, SavedArray.key(SavedRun.FROZEN, name), member.frozen());
    }
  }

  private static void write(JsonGenerator json, String key, Object value) throws IOException {
    json.writeStringField(key, value.toString());
  }
}
