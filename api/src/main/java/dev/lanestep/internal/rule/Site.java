package dev.lanestep.internal.rule;

import dev.lanestep.internal.memory.Memory;
import dev.lanestep.internal.memory.Scratch;
import dev.lanestep.internal.memory.Tiles;
import dev.lanestep.kernel.Chunks;
import dev.lanestep.kernel.Step;
import java.util.List;

/**
 * Where a {@link Routine} works: one tensor at a time, all stored alike. A small tensor is stepped
 * whole by one thread, and a large one is shared out, so no result may depend on who runs a task.
 */
public interface Site {
  /** Some of the work on a tensor. */
  interface Task {
    /**
     * Does the parts from {@code from} up to {@code to}.
     *
     * @param local the running thread's own; see {@link #reserveLocal}
     */
    void run(int from, int to, Scratch local, Tiles tiles);
  }

  List<Long> shape();

  Memory weights();

  /** As it is stored, so without {@link Now#gain} or a clamp. */
  Memory gradient();

  Memory[] state();

  /** Memory that lasts while this tensor is stepped. The next one finds what it leaves. */
  Scratch scratch();

  /** Reserves an array for each thread, which lasts for one call of a {@link Task}. */
  void reserveLocal(int slot, int length);

  /**
   * Makes a loop for operands that are stored as these are. It clamps the {@link #gradient} and
   * flushes {@link #state}, as any rule's loop does. This allocates, so a routine calls it when it
   * is made.
   */
  Stage stage(Step scalars, Memory first, Memory second, Memory... state);

  /**
   * As {@link #stage}, with the gradient as the second operand, which it clears if that is asked
   * for. A routine's last reading of each element of the gradient is by such a stage.
   */
  Stage lastOnGradient(Step scalars, Memory first, Memory... state);

  /**
   * Runs a task on so many parts, and waits for it. The task itself shares nothing.
   *
   * @param work of all parts, in units of one SGD update
   */
  void share(int parts, long work, Task task);

  /** Runs an elementwise stage on the first {@code length} elements of its operands. */
  void run(Stage stage, Memory first, Memory second, Memory[] state, int length);

  /** The L2 norm of the start of the weights or of an array, at most as long as the weights. */
  double norm(Memory values, int length);

  /** For a task: the norm of one of the {@link Chunks} of the first {@code length} values. */
  double normOfChunk(Memory values, int chunk, int length, Tiles tiles);

  /** Tells the norm of the weights' move, if that can be large beside a small rate and gradient. */
  void noteMove(double norm);

  /** The norm of a whole, from the norms of its parts. */
  double combine(double[] norms, int from, int to);
}
