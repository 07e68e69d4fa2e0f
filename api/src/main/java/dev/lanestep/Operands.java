package dev.lanestep;

import dev.lanestep.internal.Arguments;
import dev.lanestep.internal.memory.Memory;
import dev.lanestep.internal.step.DenseGradient;
import dev.lanestep.internal.step.Tensor;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * The memory of one tensor, for an {@link Updater}: weights, gradient, and state in the order of
 * {@link Updater#stateNames}. Operands are immutable views, and may serve any number of calls.
 *
 * <p>The factories throw {@link IllegalArgumentException} if the spans differ in length or type, or
 * share memory.
 */
public final class Operands {
  final Tensor tensor;

  private Operands(String name, @Nullable Memory weights, Memory gradient, Span[] state) {
    Objects.requireNonNull(name, "the parameter's name is null");
    Memory[] arrays = new Memory[state.length];
    for (int i = 0; i < arrays.length; i++) {
      arrays[i] = Objects.requireNonNull(state[i], "state").memory;
    }
    tensor = tensor(name, weights, gradient, arrays);
  }

  /**
   * A tensor whose weights a call updates in place.
   *
   * @param name what error messages call it
   */
  public static Operands of(String name, Span weights, Span gradient, Span... state) {
    return new Operands(name, weights.memory, gradient.memory, state);
  }

  /**
   * A tensor whose weights the caller updates. A call overwrites the gradient with what is to be
   * subtracted from them. A rule with weight decay, which needs the weights, cannot take it.
   *
   * @param name what error messages call it
   */
  public static Operands withoutWeights(String name, Span gradient, Span... state) {
    return new Operands(name, null, gradient.memory, state);
  }

  /**
   * As {@link #withoutWeights}, for a trainer that makes a gradient's rows anew at every step. A
   * call works on the equally long rows that the array then holds, so put the new ones in it
   * between calls. A row of another length is refused, but it is up to you that a row is used only
   * once in a call.
   *
   * @param state each covers all the rows, one after another
   */
  public static Operands ofGradientRows(String name, float[][] rows, Span... state) {
    return new Operands(name, null, Memory.ofCurrentRows("gradient", rows), state);
  }

  /** As {@link #ofGradientRows(String, float[][], Span...)}, in double precision. */
  public static Operands ofGradientRows(String name, double[][] rows, Span... state) {
    return new Operands(name, null, Memory.ofCurrentRows("gradient", rows), state);
  }

  static Tensor tensor(String name, @Nullable Memory weights, Memory gradient, Memory[] state) {
    if (weights != null) {
      checkMatches(name, "weights", weights, gradient);
    }
    for (Memory array : state) {
      checkMatches(name, "state", array, gradient);
    }
    Tensor tensor = new Tensor(name, List.of(), weights, new DenseGradient(gradient), state);
    tensor.checkApart();
    return tensor;
  }

  private static void checkMatches(String name, String role, Memory memory, Memory gradient) {
    if (memory.type != gradient.type || memory.length != gradient.length) {
      throw Arguments.refusal(
          "parameter \"%s\" has %s of %d %ss but a gradient of %d %ss",
          name, role, memory.length, memory.type, gradient.length, gradient.type);
    }
  }
}
