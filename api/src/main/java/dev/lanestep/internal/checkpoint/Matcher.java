package dev.lanestep.internal.checkpoint;

import dev.lanestep.internal.memory.Encoding;
import dev.lanestep.internal.memory.Memory;
import dev.lanestep.internal.rule.Options;
import dev.lanestep.internal.rule.RateHistory;
import dev.lanestep.internal.safetensors.Dtype;
import dev.lanestep.internal.safetensors.Header;
import dev.lanestep.internal.safetensors.Header.Entry;
import dev.lanestep.internal.step.Average;
import dev.lanestep.internal.step.Averaging;
import dev.lanestep.internal.step.Member;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Decides whether a file's parameter is the optimizer's, and finds its arrays. */
final class Matcher {
  /** An array, and where and in which type the file has it. */
  record Placed(SavedArray array, Dtype dtype, long begin, long end) {}

  /**
   * A parameter that can be restored.
   *
   * @param state what its state is to be read into; nothing at step 0
   * @param average the same for its average, if both runs have one
   */
  @SuppressWarnings("ArrayRecordComponent") // Never compared.
  record Match(
      Member member,
      SavedParameter saved,
      Memory[] state,
      RateHistory history,
      @Nullable Average average,
      List<Placed> arrays) {}

  private record Rules(String saved, Options built) {}

  private final CheckpointIndex index;
  private final SavedHeader header;
  private final boolean pending;
  private final @Nullable Averaging averaging;
  private final Changes changes;
  private final Map<Rules, List<String>> comparedRules = new HashMap<>();

  Matcher(
      CheckpointIndex index,
      SavedHeader header,
      boolean pending,
      @Nullable Averaging averaging,
      Changes changes) {
    this.index = index;
    this.header = header;
    this.pending = pending;
    this.averaging = averaging;
    this.changes = changes;
  }

  /** Notes the changes only if it succeeds. An {@link IOException} means that the file is bad. */
  Match match(Member member) throws IOException, Mismatch {
    SavedParameter saved = header.parameter(member, pending);
    List<String> differences = new ArrayList<>(compareRules(member, saved));
    checkStateNames(member, saved, differences);
    List<Placed> arrays = new ArrayList<>(List.of(weights(member, saved)));
    if (pending && !saved.frozen()) {
      addSums(member, saved, arrays);
    }
    Memory[] state = saved.steps() > 0 ? member.state() : Memory.NONE;
    for (int place = 0; place < state.length; place++) {
      SavedArray array = SavedArray.state(member, place, state[place]);
      Placed placed = state(array);
      arrays.add(placed);
      String inFile = precision(placed.dtype, header.hasInt8State());
      String here = precision(array.dtype(), member.recipe.encoding == Encoding.INT8);
      if (!inFile.equals(here)) {
        differences.add(
            "the state is %s in the file, and is converted to %s".formatted(inFile, here));
      }
    }
    Average average = average(member, saved, arrays, differences);
    if (saved.frozen() != member.isFrozen()) {
      differences.add(
          saved.frozen()
              ? "frozen in the file, so now frozen; unfreeze after the load to undo that"
              : "not frozen in the file, so now unfrozen; freeze after the load to undo that");
    }
    differences.stream().distinct().forEach(difference -> changes.add(member, difference));
    return new Match(member, saved, state, header.history(member, saved), average, arrays);
  }

  private static String precision(Dtype dtype, boolean int8) {
    return int8 && dtype == Dtype.BF16 ? Encoding.INT8.name() : dtype.name();
  }

  private List<String> compareRules(Member member, SavedParameter saved)
      throws IOException, Mismatch {
    Rules rules = new Rules(header.rule(member, saved), member.recipe.formula.options);
    List<String> differences = comparedRules.get(rules);
    if (differences == null) {
      differences = RuleJson.differences(rules.saved, rules.built);
      comparedRules.put(rules, differences);
    }
    return differences;
  }

  /** A number can switch state on or off, as a momentum of 0 does. */
  private void checkStateNames(Member member, SavedParameter saved, List<String> differences)
      throws IOException, Mismatch {
    String surplus = index.unknownKeyOf(member);
    String fault =
        surplus == null ? null : "it has the key \"" + surplus + "\", which this optimizer lacks";
    for (String role : member.recipe.formula.stateNames()) {
      if (saved.steps() > 0 && index.find(Keys.of(role, member)) == null) {
        fault = "it lacks \"" + Keys.of(role, member) + "\"";
      }
    }
    if (fault != null && differences.isEmpty()) {
      throw Header.damaged(fault);
    } else if (fault != null) {
      throw new Mismatch(String.join(", and ", differences) + ", so it has other arrays of state");
    }
  }

  /** A vector has no shape to speak of, and so fits any of its length. */
  private Placed weights(Member member, SavedParameter saved) throws IOException, Mismatch {
    SavedArray array = SavedArray.weights(member);
    Entry entry = index.get(array.key(), Entry.class);
    boolean bothShaped = header.hasShapes() && entry.shape().size() > 1 && member.shape.size() > 1;
    int width = SavedArray.width(member);
    if ((bothShaped && !entry.shape().equals(member.shape)) || !array.fits(entry, array.dtype())) {
      throw new Mismatch(describe(array, entry));
    } else if (width > 0 && saved.width() > 0 && width != saved.width()) {
      throw new Mismatch(
          "its rows have width %d in the file, but %d here".formatted(saved.width(), width));
    }
    return place(array, entry, array.dtype());
  }

  private Placed state(SavedArray array) throws IOException, Mismatch {
    Entry entry = index.get(array.key(), Entry.class);
    List<Dtype> readable =
        array.dtype() == Dtype.F64 ? List.of(Dtype.F64) : List.of(Dtype.F32, Dtype.BF16);
    for (Dtype dtype : readable) {
      if (array.fits(entry, dtype)) {
        return place(array, entry, dtype);
      }
    }
    throw new Mismatch(describe(array, entry));
  }

  private @Nullable Average average(
      Member member, SavedParameter saved, List<Placed> arrays, List<String> differences)
      throws IOException {
    if (!header.hasAverage(member) || averaging == null) {
      return null;
    } else if (saved.width() > 0 && SavedArray.width(member) == 0) {
      differences.add("averaged by rows in the file, so the average starts again from its weights");
      return null;
    }
    Average average =
        member.tensor.average != null
            ? member.tensor.average
            : new Average(averaging, member.tensor, 0);
    int counts = saved.width() > 0 ? average.upTo.length : 1;
    for (SavedArray array : SavedArray.average(member, average.values, average.upTo, counts)) {
      Entry entry = index.get(array.key(), Entry.class);
      if (!array.fits(entry, array.dtype())) {
        throw Header.damaged(member.tensor + ": " + describe(array, entry));
      }
      arrays.add(place(array, entry, array.dtype()));
    }
    return average;
  }

  private void addSums(Member member, SavedParameter saved, List<Placed> arrays)
      throws IOException, Mismatch {
    int width = SavedArray.width(member);
    if (width != saved.width()) {
      throw new Mismatch(
          "its accumulated micro-batches are %s in the file, but its gradient here is not"
              .formatted(width == 0 ? "sparse" : "dense"));
    } else if ((long) saved.rows() * width > member.tensor.weights.length) {
      throw Header.damaged(member.tensor + " cannot have " + saved.rows() + " accumulated rows");
    }
    arrays.add(sum(SavedArray.sum(member, saved.rows())));
    if (width > 0) {
      arrays.add(sum(SavedArray.rows(member, saved.rows())));
    }
  }

  private Placed sum(SavedArray array) throws IOException {
    Entry entry = header.find(array);
    if (entry == null || !array.fits(entry, array.dtype())) {
      throw Header.damaged("it lacks all or part of \"" + array.key() + "\"");
    }
    return place(array, entry, array.dtype());
  }

  private static Placed place(SavedArray array, Entry entry, Dtype dtype) throws IOException {
    if (entry.end() - entry.begin() != dtype.bytes(List.of((long) array.length()))) {
      throw wrongOffsets(array);
    }
    return new Placed(array, dtype, entry.begin(), entry.end());
  }

  static IOException wrongOffsets(SavedArray array) {
    return Header.damaged("the offsets of \"" + array.key() + "\" are wrong");
  }

  private static String describe(SavedArray array, Entry entry) {
    return "%s: %s of %s in the file, but %s of %s here"
        .formatted(
            array.role(),
            entry.dtype(),
            describe(entry.shape()),
            array.dtype(),
            describe(array.shape()));
  }

  private static String describe(List<Long> shape) {
    return shape.size() == 1 ? "length " + shape.get(0) : "shape " + shape;
  }
}
