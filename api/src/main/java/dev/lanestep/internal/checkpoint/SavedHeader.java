package dev.lanestep.internal.checkpoint;

import static dev.lanestep.internal.checkpoint.SavedArray.ACCUMULATED_ROWS;
import static dev.lanestep.internal.checkpoint.SavedArray.ACCUMULATOR;

import dev.lanestep.internal.checkpoint.SavedRun.Pending;
import dev.lanestep.internal.memory.Encoding;
import dev.lanestep.internal.rule.RateHistory;
import dev.lanestep.internal.safetensors.Dtype;
import dev.lanestep.internal.safetensors.Header;
import dev.lanestep.internal.safetensors.Header.Entry;
import dev.lanestep.internal.step.Member;
import java.io.IOException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** What the keys of a header mean. Nothing else knows how the format's versions differ. */
public final class SavedHeader {
  // A parameter's roles in version 1, beside SavedRun.STEP.
  static final String RULE = "rule";
  static final String FROZEN = "frozen";

  private final CheckpointIndex index;
  private final boolean first;

  /** Refuses what is not a checkpoint, or is one from the future. */
  SavedHeader(CheckpointIndex index) throws IOException {
    if (!SavedRun.FORMAT_NAME.equals(index.find(SavedRun.FORMAT))) {
      throw new IOException(
          "it is not a Lanestep checkpoint, or its header is damaged; Weights.load reads a file of"
              + " plain weights");
    }
    this.index = index;
    this.first = checkVersion(index.get(SavedRun.VERSION, String.class)) == 1;
  }

  /** Returns the version, if this release can read it. */
  public static long checkVersion(String text) throws IOException {
    if (!text.matches("[1-9]\\d{0,17}")) {
      throw Header.damaged("\"" + SavedRun.VERSION + "\" cannot be \"" + text + "\"");
    }
    long version = Long.parseLong(text);
    if (version > SavedRun.FORMAT_VERSION) {
      throw new IOException(
          "it has format version %s, newer than this release of Lanestep, which reads up to %s"
              .formatted(version, SavedRun.FORMAT_VERSION));
    }
    return version;
  }

  boolean hasShapes() {
    return !first;
  }

  /** Whether its BF16 state holds the values of 8-bit state. */
  boolean hasInt8State() {
    return Encoding.INT8.name().equals(index.find(SavedRun.STATE_PRECISION));
  }

  SavedRun run() throws IOException {
    for (String key :
        List.of(
            SavedRun.SCALE,
            SavedRun.SCHEDULE_START,
            SavedRun.RATE_SCALE,
            SavedRun.STATE_PRECISION,
            SavedRun.MAY_HAVE_OVERFLOWED,
            SavedRun.AVERAGE_DECAY)) {
      checkAbsentIf(first, key);
    }
    if (index.find(SavedRun.STATE_PRECISION) != null && !hasInt8State()) {
      throw index.invalid(SavedRun.STATE_PRECISION);
    }
    boolean accumulating = index.flag(SavedRun.ACCUMULATING);
    double unit = index.amount(SavedRun.UNIT);
    double total = index.amount(SavedRun.TOTAL);
    double scale = first ? 1 : index.amount(SavedRun.SCALE);
    boolean powerOfTwo = scale == Math.scalb(1.0, Math.getExponent(scale));
    if (total == 0
        ? unit != 0 || scale != 1 || index.hasSums()
        : !(accumulating && unit > 0 && total >= 1 && powerOfTwo && scale <= 1)) {
      throw Header.damaged("its accumulation is inconsistent");
    }
    long steps = index.count(SavedRun.STEP);
    long start = first ? 0 : index.count(SavedRun.SCHEDULE_START);
    if (start > steps) {
      throw index.invalid(SavedRun.SCHEDULE_START);
    }
    double rateScale = first ? 1 : index.amount(SavedRun.RATE_SCALE);
    boolean mayHaveOverflowed =
        index.find(SavedRun.MAY_HAVE_OVERFLOWED) != null
            && index.flag(SavedRun.MAY_HAVE_OVERFLOWED);
    return new SavedRun(
        steps, start, rateScale, mayHaveOverflowed, new Pending(accumulating, unit, total, scale));
  }

  /** Of a parameter that the file has; {@code pending} says whether micro-batches are. */
  SavedParameter parameter(Member member, boolean pending) throws IOException {
    SavedParameter saved = parameter(member);
    boolean hasSum = pending && !saved.frozen();
    boolean hasRows = hasSum && saved.width() > 0;
    checkAbsentIf(!first || !hasSum, Keys.of(ACCUMULATOR, member));
    checkAbsentIf(!first || !hasRows, Keys.of(ACCUMULATED_ROWS, member));
    if (!first && (hasSum != (saved.sumAt() >= 0) || hasRows != (saved.rowsAt() >= 0))) {
      throw index.invalid(Keys.of(SavedParameter.ROLE, member));
    }
    return saved;
  }

  /** Null if the run did not average its weights. */
  @Nullable Double averageDecay() throws IOException {
    return index.find(SavedRun.AVERAGE_DECAY) == null ? null : index.amount(SavedRun.AVERAGE_DECAY);
  }

  boolean hasAverage(Member member) throws IOException {
    String key = Keys.of(SavedArray.AVERAGE, member);
    checkAbsentIf(index.find(SavedRun.AVERAGE_DECAY) == null, key);
    checkAbsentIf(index.find(key) == null, Keys.of(SavedArray.AVERAGED_UP_TO, member));
    return index.find(key) != null;
  }

  RateHistory history(Member member, SavedParameter saved) throws IOException {
    String peak = Keys.of(SavedParameter.PEAK_RATE, member);
    String count = Keys.of(SavedParameter.STEPS_AVERAGED, member);
    boolean has = member.recipe.formula.ownAverage() != null && saved.steps() > 0;
    checkAbsentIf(!has, peak);
    checkAbsentIf(!has, count);
    return has ? new RateHistory(index.amount(peak), index.amount(count)) : RateHistory.NONE;
  }

  String rule(Member member, SavedParameter saved) throws IOException {
    return index.get(
        first ? Keys.of(RULE, member) : Keys.numbered(SavedParameter.RULES, saved.rule()),
        String.class);
  }

  /** Where the file has this array, if it does. Its type and length may be others. */
  @Nullable Entry find(SavedArray array) throws IOException {
    if (first || array.memory() != null) {
      return index.find(array.key()) instanceof Entry entry ? entry : null;
    }
    SavedParameter saved = parameter(array.member());
    long at = array.role().equals(ACCUMULATOR) ? saved.sumAt() : saved.rowsAt();
    return at < 0 ? null : packed(array.dtype(), at, array.length());
  }

  private SavedParameter parameter(Member member) throws IOException {
    if (first) {
      return parameterOfVersion1(member);
    }
    String key = Keys.of(SavedParameter.ROLE, member);
    SavedParameter saved = SavedParameter.parse(index.get(key, String.class));
    if (saved == null) {
      throw index.invalid(key);
    }
    return saved;
  }

  /** There, only tables had two dimensions, and each accumulator was a tensor. */
  private SavedParameter parameterOfVersion1(Member member) throws IOException {
    List<Long> shape = index.get(Keys.of(SavedArray.WEIGHTS, member), Entry.class).shape();
    long rows =
        index.find(Keys.of(ACCUMULATED_ROWS, member)) instanceof Entry entry
                && entry.shape().size() == 1
            ? entry.shape().get(0)
            : 0;
    return new SavedParameter(
        0,
        index.count(Keys.of(SavedRun.STEP, member)),
        shape.size() == 2 ? (int) Math.min(shape.get(1), Integer.MAX_VALUE) : 0,
        index.flag(Keys.of(FROZEN, member)),
        -1,
        -1,
        (int) Math.min(rows, Integer.MAX_VALUE));
  }

  /** A part of the {@link PackedSums}, whose pieces follow each other in the file. */
  private @Nullable Entry packed(Dtype dtype, long at, long length) {
    long begin = 0;
    long end = 0;
    for (int i = 0;
        index.find(Keys.numbered(PackedSums.series(dtype), i)) instanceof Entry piece
            && piece.dtype().equals(dtype.name())
            && (i == 0 || piece.begin() == end);
        i++) {
      begin = i == 0 ? piece.begin() : begin;
      end = piece.end();
    }
    long from = dtype.bytes(List.of(at));
    long to = dtype.bytes(List.of(at + length));
    return to > end - begin
        ? null
        : new Entry(dtype.name(), List.of(length), begin + from, begin + to);
  }

  private void checkAbsentIf(boolean condition, String key) throws IOException {
    if (condition && index.find(key) != null) {
      throw Header.damaged("it cannot have \"" + key + "\"");
    }
  }
}
