package dev.lanestep;

import dev.lanestep.internal.Arguments;
import dev.lanestep.internal.memory.Memory;
import dev.lanestep.internal.step.DenseGradient;
import dev.lanestep.internal.step.Tensor;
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
      arrays[i] =
          matching(name, "state", Objects.requireNonNull(state[i], "state").memory, gradient);
    }
    tensor =
        new Tensor(
            name,
            weights == null ? null : matching(name, "weights", weights, gradient),
            new DenseGradient(gradient),
            arrays);
    tensor.checkApart();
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

  private static Memory matching(String name, String role, Memory memory, Memory gradient) {
    if (memory.type != gradient.type || memory.length != gradient.length) {
      throw Arguments.refusal(
          "parameter \"%s\" has %s of %d %ss but a gradient of %d %ss",
          name, role, memory.length, memory.type, gradient.length, gradient.type);
    }
    return memory;
  }
}
