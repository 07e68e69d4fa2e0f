package dev.lanestep.internal.backend;

import dev.lanestep.internal.memory.Memory;
import dev.lanestep.internal.memory.Tiles;
import dev.lanestep.kernel.Adjustments;
import dev.lanestep.kernel.Form;
import dev.lanestep.kernel.Kernel;
import dev.lanestep.kernel.Step;
import org.jspecify.annotations.Nullable;

/**
 * A loop on its scalar kernels. C2 vectorizes those by itself, but only over arrays that share one
 * offset, so all other memory is copied through tiles.
 */
final class ScalarLoop {
  /** Below this, copying costs more than it gains. */
  private static final int SHORT = 16;

  final Kernel withOneOffset;
  final Kernel withAnyOffsets;

  private final boolean zeroes;

  ScalarLoop(Step example, long form) {
    Kernel any = example.scalar(form);
    Kernel one = example.scalar(form | Form.ONE_OFFSET);
    withAnyOffsets = Loop.specialize(any).orElse(any);
    withOneOffset = example.isElementwise() ? Loop.specialize(one).orElse(one) : withAnyOffsets;
    zeroes = (form & Form.ZEROES) != 0;
  }

  static boolean haveOneOffset(Memory first, int at, Memory second, int secondAt, Memory[] state) {
    boolean same = first.start + at == second.start + secondAt;
    for (Memory array : state) {
      same &= array.start == first.start;
    }
    return same;
  }

  /** The kernel that should take these arrays as they are, if one should. */
  @Nullable Kernel inPlace(Step step, boolean oneOffset, int count) {
    return oneOffset
        ? withOneOffset
        : count < SHORT || !step.isElementwise() ? withAnyOffsets : null;
  }

  void runInTiles(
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
      if (step.writes(0)) {
        first.write(firstTile, at + done, n, 0);
      }
      if (step.writes(1) || zeroes) {
        second.write(secondTile, secondAt + done, n, 0);
      }
      for (int i = 0; i < state.length && step.writes(2); i++) {
        state[i].write(own.state()[i].base, at + done, n, adjustments.step(), tiles);
      }
    }
  }
}
