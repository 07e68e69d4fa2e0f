package dev.lanestep.internal.backend;

import dev.lanestep.internal.memory.ElementType;
import dev.lanestep.internal.memory.Memory;
import dev.lanestep.internal.memory.Tiles;
import dev.lanestep.kernel.Adjustments;
import dev.lanestep.kernel.Form;
import dev.lanestep.kernel.Kernel;
import dev.lanestep.kernel.Step;
import java.util.Arrays;

/**
 * A loop on its scalar kernels. C2 vectorizes those by itself, but only over arrays that share one
 * offset, so all other memory is copied through tiles.
 */
final class ScalarLoop {
  /** Below this, copying costs more than it gains. */
  private static final int SHORT = 16;

  /** The JIT first compiles a method within this many calls, or else after 60,000 iterations. */
  private static final int PRIMING_CALLS = 260;

  final Kernel withOneOffset;
  final Kernel withAnyOffsets;

  private final long form;

  ScalarLoop(Step example, long form) {
    Kernel any = example.scalar(form);
    Kernel one = example.scalar(form | Form.ONE_OFFSET);
    this.withAnyOffsets = Loop.specialize(any).orElse(any);
    this.withOneOffset =
        example.isElementwise() ? Loop.specialize(one).orElse(one) : withAnyOffsets;
    this.form = form;
    if (example.isElementwise()) {
      prime(example);
    }
  }

  /** Flushes in a pass of its own: kernels for every 32nd step would long stay uncompiled. */
  ScalarLoop(ScalarLoop withoutFlush) {
    this.withAnyOffsets = withoutFlush.withAnyOffsets;
    this.withOneOffset = withoutFlush.withOneOffset;
    this.form = withoutFlush.form | Form.FLUSHES;
  }

  /** Spares the first long call some 10 ms in the interpreter. */
  private void prime(Step example) {
    Memory scratch = Memory.allocate(ElementType.inForm(form), 2 * SHORT);
    Memory[] state = new Memory[Form.MAX_OPERANDS - 2];
    Arrays.fill(state, scratch);
    try {
      for (int call = 0; call < PRIMING_CALLS; call++) {
        withOneOffset.run(
            example, Adjustments.NONE, scratch.base, 0, scratch.base, 0, state, 0, scratch.length);
      }
    } catch (Throwable e) {
      throw Loop.unchecked(e);
    }
  }

  static boolean haveOneOffset(Memory first, int at, Memory second, int secondAt, Memory[] state) {
    boolean same = first.start + at == second.start + secondAt;
    for (Memory array : state) {
      same &= array.start == first.start;
    }
    return same;
  }

  /** Runs in place if all operands are {@code inArrays} and that pays, and otherwise in tiles. */
  double run(
      boolean inArrays,
      Step step,
      Adjustments adjustments,
      Memory first,
      int at,
      Memory second,
      int secondAt,
      Memory[] state,
      int count,
      Tiles tiles)
      throws Throwable {
    boolean oneOffset = haveOneOffset(first, at, second, secondAt, state);
    if (!inArrays || (!oneOffset && count >= SHORT && step.isElementwise())) {
      runInTiles(step, adjustments, first, at, second, secondAt, state, count, tiles);
      return 0;
    }
    double sum =
        (oneOffset ? withOneOffset : withAnyOffsets)
            .run(
                step,
                adjustments,
                first.base,
                first.start + at,
                second.base,
                second.start + secondAt,
                state,
                at,
                count);
    flush(adjustments, state, state.length, at, count);
    return sum;
  }

  /** Follows a kernel, on the first {@code arrays} arrays of state. */
  private void flush(Adjustments adjustments, Memory[] state, int arrays, int at, int count) {
    for (int i = 0; (form & Form.FLUSHES) != 0 && i < arrays; i++) {
      double zero = Form.sign(form, 2 + i) == 0 ? 0.0 : -0.0;
      ElementType.flush(
          state[i].base, state[i].start + at, count, adjustments.thresholds()[i], zero);
    }
  }

  private void runInTiles(
      Step step,
      Adjustments adjustments,
      Memory first,
      int at,
      Memory second,
      int secondAt,
      Memory[] state,
      int count,
      Tiles tiles)
      throws Throwable {
    Tiles.OfType own = tiles.of(first.type);
    boolean same = first == second && at == secondAt;
    Object firstTile = own.first().base;
    Object secondTile = same ? firstTile : own.second().base;
    for (int done = 0, n; done < count; done += n) {
      n = Math.min(Tiles.LENGTH, count - done);
      first.read(at + done, n, firstTile);
      if (!same) {
        second.read(secondAt + done, n, secondTile);
      }
      for (int i = 0; i < state.length; i++) {
        state[i].read(at + done, n, own.state()[i].base, tiles);
      }
      withOneOffset.run(step, adjustments, firstTile, 0, secondTile, 0, own.state(), 0, n);
      flush(adjustments, own.state(), state.length, 0, n);
      if (step.writes(0)) {
        first.write(firstTile, at + done, n, 0);
      }
      if (step.writes(1) || (form & Form.ZEROES) != 0) {
        second.write(secondTile, secondAt + done, n, 0);
      }
      for (int i = 0; i < state.length && step.writes(2); i++) {
        state[i].write(own.state()[i].base, at + done, n, adjustments.step(), tiles);
      }
    }
  }
}
