package dev.lanestep.internal.rule;

import dev.lanestep.internal.backend.Loop;
import dev.lanestep.internal.memory.Memory;
import dev.lanestep.internal.memory.Tiles;
import dev.lanestep.kernel.Adjustments;
import dev.lanestep.kernel.Step;

/** One loop of a {@link Routine}, with its scalars, ready to run. A {@link Site} makes it. */
public record Stage(Loop loop, Step scalars, Adjustments adjustments) {
  /** As {@link Loop#run}, on operands that are stored as those that the stage was made for. */
  public double run(
      Memory first, int at, Memory second, int secondAt, Memory[] state, int count, Tiles tiles) {
    return loop.run(scalars, adjustments, first, at, second, secondAt, state, count, tiles);
  }
}
