package dev.lanestep.internal.rule;

import dev.lanestep.internal.memory.Memory;
import dev.lanestep.kernel.Step;
import java.util.List;
import java.util.function.IntConsumer;

/**
 * One part of a step that a single loop cannot take. A tensor's stages run in order, each shared
 * among threads. All are made before anything is written, and none may fail or allocate, so a
 * result reaches later stages through an array.
 */
@SuppressWarnings("ArrayRecordComponent") // Nothing compares two.
public sealed interface Stage {
  /**
   * What stages work on.
   *
   * @param gradient as it is stored, so without {@link Now#gain} or a clamp
   */
  record Site(List<Long> shape, Memory weights, Memory gradient, Memory[] state) {}

  /** A loop over all elements. A gradient as its second operand is clamped as any loop's is. */
  record Elements(Step scalars, Memory first, Memory second, Memory... state) implements Stage {}

  /** Takes a sum of squares for each chunk, and folds those in order into a norm. */
  record Norm(Memory values, double[] result, int index) implements Stage {}

  /**
   * Any other work, such as on the rows of a matrix.
   *
   * @param work in units of one SGD update
   */
  record Tasks(int count, long work, IntConsumer task) implements Stage {}
}
