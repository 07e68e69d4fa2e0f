package dev.lanestep.internal.backend;

import dev.lanestep.internal.memory.Int8Window;
import dev.lanestep.internal.memory.Memory;
import dev.lanestep.internal.memory.Tiles;
import dev.lanestep.kernel.Adjustments;
import dev.lanestep.kernel.Form;
import dev.lanestep.kernel.Step;
import dev.lanestep.kernel.derived.Int8CodecStep;
import org.jspecify.annotations.Nullable;

/** A loop on 8-bit state: the loop on bfloat16, between unpacking and packing a window. */
final class Int8Loop implements Int8Window.Codec {
  /** These kinds have {@link WarmUp} make arrays of ints. */
  private static final long ON_INTS = Form.operand(0, Form.PAIRED) | Form.operand(1, Form.PAIRED);

  private final Loop unpacking = Loop.of(new Int8CodecStep(false, 0), ON_INTS);
  private final Loop packing = Loop.of(new Int8CodecStep(true, 0), ON_INTS);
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
    for (int done = 0, n; done < count; done += n) {
      n = window.open(state[0], at + done, count - done, this);
      inBfloat16.run(
          step, adjustments, first, at + done, second, secondAt + done, unpacked, n, tiles);
      if (step.writes(2)) {
        window.close(state[0], adjustments.step(), this);
      }
    }
    for (int i = 1; i < state.length; i++) {
      if (unpacked[i] == state[i]) {
        unpacked[i] = unpacked[0]; // Or the window would keep state alive that has been dropped.
      }
    }
  }

  @Override
  public void run(Int8CodecStep step, int[] packed, int packedAt, int[] words, int at, int count) {
    (step.packs() ? packing : unpacking).run(step, packed, packedAt, words, at, count);
  }
}
