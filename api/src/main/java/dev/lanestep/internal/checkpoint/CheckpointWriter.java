package dev.lanestep.internal.checkpoint;

import com.fasterxml.jackson.core.JsonGenerator;
import dev.lanestep.internal.checkpoint.SavedRun.Pending;
import dev.lanestep.internal.memory.Encoding;
import dev.lanestep.internal.memory.Memory;
import dev.lanestep.internal.rule.Options;
import dev.lanestep.internal.rule.RateHistory;
import dev.lanestep.internal.safetensors.AtomicFile;
import dev.lanestep.internal.safetensors.Dtype;
import dev.lanestep.internal.safetensors.Header;
import dev.lanestep.internal.safetensors.SafetensorsWriter;
import dev.lanestep.internal.safetensors.SafetensorsWriter.Described;
import dev.lanestep.internal.step.Average;
import dev.lanestep.internal.step.Member;
import dev.lanestep.internal.step.Training;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** Saves a run. */
public final class CheckpointWriter {
  /** More than a parameter adds to the header for each character of its longest key. */
  private static final long BYTES_PER_CHARACTER = 100;

  private final Training training;
  private final SavedRun run;
  private final Map<Member, RateHistory> histories = new LinkedHashMap<>();
  private final Map<Options, Integer> rules = new LinkedHashMap<>();
  private final Map<Member, SavedParameter> parameters = new LinkedHashMap<>();
  private final Map<Dtype, PackedSums> sums = new EnumMap<>(Dtype.class);
  private final List<Described> tensors = new ArrayList<>();

  private CheckpointWriter(Training training, SavedRun run) {
    this.training = training;
    this.run = run;
  }

  /** Says with {@code skips} whether a step on a bad gradient is skipped. */
  public static void save(Path path, Training training, Map<String, String> metadata, boolean skips)
      throws IOException {
    training.checkWhole();
    training.model.checkReachable();
    try {
      CheckpointWriter writer = new CheckpointWriter(training, SavedRun.of(training));
      for (Member member : training.model.members) {
        long steps = training.model.steps(member);
        boolean hasRows =
            writer.run.isPending() && !member.isFrozen() && SavedArray.width(member) > 0;
        int rows = hasRows ? SavedArray.sparseSum(member).touched() : 0;
        writer.add(
            member,
            steps,
            member.isFrozen(),
            steps > 0 ? member.state() : Memory.NONE,
            rows,
            training.model.history(member));
        Average average = member.tensor.average;
        if (average != null) {
          writer.tensors.addAll(SavedArray.average(member, average.values, average.upTo));
        }
      }
      SafetensorsWriter<Described> file = writer.layOut(CallerMetadata.pieces(metadata));
      Divergence divergence = new Divergence(training.model.members, skips);
      AtomicFile.replace(
          path,
          out -> {
            file.write(
                out,
                (tensor, at, count, tile) -> {
                  if (tensor instanceof PackedSums.Piece piece) {
                    piece.read(at, count, tile, divergence::readAndInspect);
                  } else {
                    divergence.readAndInspect((SavedArray) tensor, at, count, tile);
                  }
                });
            divergence.checkMayReplace(path);
          });
    } catch (IOException e) {
      throw failure("cannot save " + path, e);
    }
  }

  /** Refuses a model whose header could pass its limit at any moment of a run. */
  public static void checkSavable(Training training) {
    List<Member> members = training.model.members;
    long bound = BYTES_PER_CHARACTER * Keys.longest(members) * members.size();
    if (bound + CallerMetadata.MAX_BYTES <= Header.MAX_BYTES) {
      return;
    }
    double longest = Double.MIN_NORMAL; // No other number has more characters.
    Pending pending = new Pending(false, longest, longest, longest);
    var writer =
        new CheckpointWriter(
            training, new SavedRun(Long.MAX_VALUE, Long.MAX_VALUE, longest, true, pending));
    for (Member member : members) {
      Memory weights = member.tensor.weights; // No array of state is longer.
      Memory[] state =
          member.recipe.formula.state().stream().map(s -> weights).toArray(Memory[]::new);
      int width = SavedArray.width(member);
      writer.add(
          member,
          Long.MAX_VALUE,
          false,
          state,
          width == 0 ? 0 : weights.length / width,
          new RateHistory(longest, longest));
      if (training.averaging != null) {
        writer.tensors.addAll(SavedArray.average(member, weights, weights));
      }
    }
    try {
      writer.layOut(CallerMetadata.longestPieces());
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

  private void add(
      Member member, long steps, boolean frozen, Memory[] state, int rows, RateHistory history) {
    Memory weights = training.markOf(member).trainingWeights(member.tensor.weights);
    tensors.add(SavedArray.of(member, SavedArray.WEIGHTS, weights));
    if (steps > 0 && member.recipe.formula.ownAverage() != null) {
      histories.put(member, history);
    }
    for (int place = 0; place < state.length; place++) {
      tensors.add(SavedArray.state(member, place, state[place]));
    }
    int width = SavedArray.width(member);
    boolean hasSum = run.isPending() && !frozen;
    parameters.put(
        member,
        new SavedParameter(
            rules.computeIfAbsent(member.recipe.formula.options, unused -> rules.size()),
            steps,
            width,
            frozen,
            hasSum ? pack(SavedArray.sum(member, rows)) : -1,
            hasSum && width > 0 ? pack(SavedArray.rows(member, rows)) : -1,
            rows));
  }

  private long pack(SavedArray array) {
    return sums.computeIfAbsent(array.dtype(), PackedSums::new).add(array);
  }

  private SafetensorsWriter<Described> layOut(List<String> callers) throws IOException {
    sums.values().forEach(packed -> tensors.addAll(packed.pieces()));
    return new SafetensorsWriter<>(json -> writeMetadata(json, callers), tensors);
  }

  private void writeMetadata(JsonGenerator json, List<String> callers) throws IOException {
    write(json, SavedRun.FORMAT, SavedRun.FORMAT_NAME);
    write(json, SavedRun.VERSION, SavedRun.FORMAT_VERSION);
    write(json, SavedRun.STEP, run.steps());
    write(json, SavedRun.SCHEDULE_START, run.scheduleStart());
    write(json, SavedRun.RATE_SCALE, run.rateScale() + 0.0);
    if (run.mayHaveOverflowed()) {
      write(json, SavedRun.MAY_HAVE_OVERFLOWED, true);
    }
    if (training.averaging != null) {
      write(json, SavedRun.AVERAGE_DECAY, training.averaging.decay);
    }
    if (parameters.keySet().stream().anyMatch(member -> member.recipe.encoding == Encoding.INT8)) {
      write(json, SavedRun.STATE_PRECISION, Encoding.INT8);
    }
    write(json, SavedRun.ACCUMULATING, run.pending().accumulating());
    write(json, SavedRun.UNIT, run.pending().unit());
    write(json, SavedRun.TOTAL, run.pending().total());
    write(json, SavedRun.SCALE, run.pending().scale());
    CallerMetadata.write(json, callers);
    for (Map.Entry<Options, Integer> rule : rules.entrySet()) {
      String key = Keys.numbered(SavedParameter.RULES, rule.getValue());
      write(json, key, RuleJson.write(rule.getKey()));
    }
    for (Map.Entry<Member, SavedParameter> parameter : parameters.entrySet()) {
      write(json, Keys.of(SavedParameter.ROLE, parameter.getKey()), parameter.getValue().line());
    }
    for (Map.Entry<Member, RateHistory> past : histories.entrySet()) {
      write(json, Keys.of(SavedParameter.PEAK_RATE, past.getKey()), past.getValue().peak());
      write(json, Keys.of(SavedParameter.STEPS_AVERAGED, past.getKey()), past.getValue().count());
    }
  }

  private static void write(JsonGenerator json, String key, Object value) throws IOException {
    json.writeStringField(key, value.toString());
  }
}
