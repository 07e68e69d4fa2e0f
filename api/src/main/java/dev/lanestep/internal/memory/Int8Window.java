package dev.lanestep.internal.memory;

import dev.lanestep.kernel.Adjustments;
import dev.lanestep.kernel.Bfloat16;
import dev.lanestep.kernel.Form;
import dev.lanestep.kernel.Int8;
import dev.lanestep.kernel.derived.Int8CodecStep;
import dev.lanestep.kernel.derived.ScalarInt8Codec;
import java.util.Arrays;

/**
 * A few sheets of 8-bit state, unpacked into bfloat16 for as long as a loop works on them. So every
 * rule has 8-bit state with no kernel of its own, and only bytes go to and from main memory.
 */
public final class Int8Window {
  /** Packs or unpacks so many words. */
  public interface Codec {
    void run(Int8CodecStep step, int[] packed, int packedAt, int[] words, int at, int count);
  }

  /** One fold of a single array. */
  static final int WORDS = 2 * Int8.SHEET;

  private static final ScalarInt8Codec KERNEL = new ScalarInt8Codec(0);

  static final Codec SCALAR =
      (step, packed, packedAt, words, at, count) ->
          KERNEL.run(step, Adjustments.NONE, packed, packedAt, words, at, Memory.NONE, 0, count);

  /** Where the words start, behind the key of their noise. */
  private static final int FIRST = Int8.HEAD;

  private final int[] words;
  private final Bfloat16Memory[] views;

  /** An array of each length, for a loop's state. */
  private final Memory[][] states = new Memory[Form.MAX_OPERANDS - 1][];

  // What is open: the first element asked for, and the words.
  private int element;
  private int from;
  private int count;

  /** For tensors of at most so many elements. */
  Int8Window(int length) {
    words = new int[FIRST + Math.min(WORDS, length + 2 * Int8.COLUMNS)];
    views = Bfloat16Memory.views(words);
    Arrays.setAll(states, Memory[]::new);
  }

  /** Unpacks the sheets of the first of these elements, and returns how many of them it holds. */
  public int open(Memory state, int at, int length, Codec codec) {
    Int8Memory memory = (Int8Memory) state;
    boolean folded = memory.isFolded();
    int held;
    element = at;
    if (at < Int8.HEAD) {
      held = Math.min(length, Int8.HEAD - at);
      from = at;
      count = held;
      System.arraycopy(memory.packed, from, words, FIRST, count);
    } else {
      int size = folded ? 2 * WORDS : Int8.SHEET; // With more, main memory would stand idle.
      int inside = (at - Int8.HEAD) & (size - 1);
      held = Math.min(length, size - inside);
      boolean bothHalves = inside < WORDS && inside + held > WORDS;
      int first = folded ? Bfloat16.foldedWord(bothHalves ? at - inside : at) : at;
      int last = first + (bothHalves ? WORDS : held) - 1;
      int total = folded ? Bfloat16.foldedWords(memory.length) : memory.length;
      from = Int8.sheetStart(first);
      count = Math.min(Int8.sheetStart(last) - from + Int8.SHEET, total - from);
      codec.run(memory.unpacking, memory.packed, Int8.packedAt(from), words, FIRST, count);
    }
    for (Bfloat16Memory view : views) {
      view.moveTo(memory.seed, FIRST - from);
    }
    return held;
  }

  /** Packs what is open again. */
  public void close(Memory state, long step, Codec codec) {
    Int8Memory memory = (Int8Memory) state;
    if (from < Int8.HEAD) {
      System.arraycopy(words, FIRST, memory.packed, from, count);
    } else {
      // Each row of a table packs its sheet again, and so needs noise of its own.
      words[Int8.KEY] = (int) Bfloat16Memory.mix(Bfloat16Memory.mix(memory.seed + step) + element);
      codec.run(memory.packing, memory.packed, Int8.packedAt(from), words, FIRST, count);
    }
  }

  /** A loop's state, with this window in place of what is in 8 bits. It lasts for one call. */
  public Memory[] inPlaceOf(Memory[] state) {
    Memory[] own = states[state.length];
    for (int i = 0; i < own.length; i++) {
      Memory array = state[i] instanceof Int8Memory packed ? view(packed) : state[i];
      if (own[i] != array) { // Under G1, storing a reference is not free.
        own[i] = array;
      }
    }
    return own;
  }

  Bfloat16Memory view(Int8Memory memory) {
    return views[memory.isFolded() ? 2 : memory.place];
  }
}
