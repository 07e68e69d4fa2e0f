package dev.lanestep.internal.checkpoint;

import dev.lanestep.internal.memory.ElementType;
import dev.lanestep.internal.memory.Encoding;
import dev.lanestep.internal.memory.Memory;
import dev.lanestep.internal.safetensors.Dtype;
import dev.lanestep.internal.safetensors.Header;
import dev.lanestep.internal.safetensors.SafetensorsWriter;
import dev.lanestep.internal.safetensors.Tile;
import dev.lanestep.internal.step.Member;
import dev.lanestep.internal.step.SparseGradient;
import dev.lanestep.kernel.Form;
import dev.lanestep.kernel.Int8;
import java.io.IOException;
import java.io.InputStream;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One array of a parameter, as a checkpoint has it.
 *
 * @param role one of the constants here, or the name of an array of state
 * @param memory null for an accumulator and its rows, which may move until they are used
 */
record SavedArray(Member member, String role, Dtype dtype, int length, @Nullable Memory memory)
    implements SafetensorsWriter.Described {
  static final String WEIGHTS = "weights";
  static final String ACCUMULATOR = "accumulator";
  static final String ACCUMULATED_ROWS = "accumulated_rows";
  static final String AVERAGE = "average";
  static final String AVERAGED_UP_TO = "averaged_up_to";

  static SavedArray weights(Member member) {
    return of(member, WEIGHTS, member.tensor.weights);
  }

  static List<SavedArray> average(Member member, Memory values, Memory upTo) {
    return average(member, values, upTo, upTo.length);
  }

  /** The file has so many counts: one for each row, or one that stands for all. */
  static List<SavedArray> average(Member member, Memory values, Memory upTo, int counts) {
    return List.of(
        of(member, AVERAGE, values),
        new SavedArray(member, AVERAGED_UP_TO, dtypeOf(upTo), counts, upTo));
  }

  static SavedArray of(Member member, String role, Memory memory) {
    return new SavedArray(member, role, dtypeOf(memory), memory.length, memory);
  }

  /** Each value of 8-bit state is a bfloat16, and packing such values again changes none. */
  static SavedArray state(Member member, int place, Memory memory) {
    String role = member.recipe.formula.state().get(place).name();
    Dtype dtype = memory.kind == Form.ARRAY ? dtypeOf(memory) : Dtype.BF16;
    return new SavedArray(member, role, dtype, memory.length, memory);
  }

  /** The sum of micro-batches, which for a table has so many rows. */
  static SavedArray sum(Member member, int rows) {
    Memory weights = member.tensor.weights;
    int length = width(member) == 0 ? weights.length : rows * width(member);
    return new SavedArray(member, ACCUMULATOR, dtypeOf(weights), length, null);
  }

  static SavedArray rows(Member member, int rows) {
    return new SavedArray(member, ACCUMULATED_ROWS, Dtype.I32, rows, null);
  }

  /** That of a table's rows, or 0 for a dense parameter. */
  static int width(Member member) {
    return member.tensor.gradient instanceof SparseGradient table ? table.width : 0;
  }

  static SparseGradient sparseSum(Member member) {
    return (SparseGradient) member.tensor.source(true);
  }

  @Override
  public String key() {
    return Keys.of(role, member);
  }

  /** The parameter's if there is an element for each weight, and otherwise a vector's. */
  @Override
  public List<Long> shape() {
    return length == member.tensor.weights.length ? member.shape : List.of((long) length);
  }

  /** Whether it is the weights, or started as a copy of them. */
  boolean holdsWeights() {
    return role.equals(WEIGHTS)
        || role.equals(AVERAGE)
        || member.recipe.formula.state().stream()
            .anyMatch(state -> state.startsAsWeights() && state.name().equals(role));
  }

  /** Whether an entry has as many elements, of this type. */
  boolean fits(Header.Entry entry, Dtype type) {
    double count = entry.shape().stream().mapToDouble(size -> size).reduce(1, (a, b) -> a * b);
    return entry.dtype().equals(type.name()) && count == length;
  }

  /** Copies elements {@code at} to {@code at + count - 1} to the start of the tile. */
  void read(int at, int count, Tile tile) {
    if (!role.equals(ACCUMULATED_ROWS)) {
      values().read(at, count, dtype == Dtype.F64 ? tile.doubles : tile.floats);
      return;
    }
    for (int i = 0; i < count; i++) {
      tile.ints[i] = sparseSum(member).rowOf(at + i);
    }
  }

  /**
   * Takes elements from a file, for all but rows. If they must be rounded, the step decides how.
   */
  void load(InputStream in, Dtype inFile, int at, int count, Tile tile, long step)
      throws IOException {
    Memory values = values();
    if (role.equals(AVERAGED_UP_TO) && length == 1) {
      tile.read(in, inFile, 1);
      Arrays.fill((double[]) values.base, tile.doubles[0]);
    } else if (values.kind == Form.ARRAY) {
      tile.read(in, inFile, count, values.base, values.start + at);
    } else {
      if (member.recipe.encoding == Encoding.INT8) {
        // The tile ends inside a sheet, where old values would coarsen the new ones.
        values.clear(at + count, Math.min(Int8.SHEET, length - at - count));
      }
      tile.read(in, inFile, count);
      values.write(dtype == Dtype.F64 ? tile.doubles : tile.floats, at, count, step);
    }
  }

  private Memory values() {
    return memory != null ? memory : member.tensor.source(true).values();
  }

  private static Dtype dtypeOf(Memory memory) {
    return memory.type == ElementType.FLOAT ? Dtype.F32 : Dtype.F64;
  }
}
