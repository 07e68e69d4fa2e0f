package dev.lanestep.internal.backend;

import dev.lanestep.internal.memory.Int8Window;
import dev.lanestep.internal.memory.Memory;
import dev.lanestep.internal.memory.Tiles;
import dev.lanestep.kernel.Adjustments;
import dev.lanestep.kernel.Form;
import dev.lanestep.kernel.Int8;
import dev.lanestep.kernel.Kernel;
import dev.lanestep.kernel.Step;
import dev.lanestep.kernel.derived.Int8CodecStep;
import org.jspecify.annotations.Nullable;

/**
 * A loop on 8-bit state: the loop on bfloat16, between unpacking and packing a window. Windows are
 * so short that choosing a kernel for each call would cost a sixth, so this goes straight to them.
 */
final class Int8Loop {
  /** These kinds have {@link WarmUp} make arrays of ints. */
  private static final long ON_INTS = Form.operand(0, Form.PAIRED) | Form.operand(1, Form.PAIRED);

  private final Loop unpacking = Loop.of(new Int8CodecStep(false, 0), ON_INTS);
  private final Loop packing = Loop.of(new Int8CodecStep(true, 0), ON_INTS);
  private final Int8Window.Codec plainCodec = codec(false);
  private final Int8Window.Codec inspectingCodec = codec(true);
  private final Loop inBfloat16;

  private Int8Loop(Loop inBfloat16) {
    this.inBfloat16 = inBfloat16;
  }

  /** Null unless the form has 8-bit state. */
  static @Nullable Int8Loop of(Step example, long form) {
    long unpacked = Form.unpacked(form);
    return unpacked == form ? null : new Int8Loop(Loop.of(example, unpacked));
  }

  boolean isVector() {
    return inBfloat16.isVector() && unpacking.isVector() && packing.isVector();
  }

  void run(
      Step step,
      Adjustments adjustments,
      Memory first,
      int at,
      Memory second,
      int secondAt,
      Memory[] state,
      int count,
      Tiles tiles) {
    Int8Window window = tiles.window();
    Memory[] unpacked = window.inPlaceOf(state);
    boolean inspects = packing.isDue(count);
    for (int done = 0, n; done < count; done += n) {
      Int8Window.Codec codec = inspects ? inspectingCodec : plainCodec;
      n = window.open(state[0], at + done, count - done, codec);
      Kernel lanes = inBfloat16.vector;
      if (lanes == null) {
        inBfloat16.run(
            step, adjustments, first, at + done, second, secondAt + done, unpacked, n, tiles);
      } else {
        try {
          inBfloat16.runVector(
              lanes,
              inspects,
              step,
              adjustments,
              first.base,
              first.start + at + done,
              second.base,
              second.start + secondAt + done,
              unpacked,
              at + done,
              n);
        } catch (Throwable e) {
          throw Loop.unchecked(e);
        }
      }
      if (step.writes(2)) {
        window.close(state[0], adjustments.step(), codec);
      }
      inspects &= at + done < Int8.HEAD; // One window is enough, but the head is no vector's work.
    }
    for (int i = 1; i < state.length; i++) {
      if (unpacked[i] == state[i]) {
        unpacked[i] = unpacked[0]; // Or the window would keep state alive that has been dropped.
      }
    }
  }

  private Int8Window.Codec codec(boolean inspects) {
    return (step, packed, packedAt, words, at, count) -> {
      Loop loop = step.packs() ? packing : unpacking;
      Kernel lanes = loop.vector;
      if (lanes == null) {
        loop.run(step, packed, packedAt, words, at, count);
        return;
      }
      try {
        loop.runVector(
            lanes,
            inspects,
            step,
            Adjustments.NONE,
            packed,
            packedAt,
            words,
            at,
            Memory.NONE,
            0,
            count);
      } catch (Throwable e) {
        throw Loop.unchecked(e);
      }
    };
  }
}
