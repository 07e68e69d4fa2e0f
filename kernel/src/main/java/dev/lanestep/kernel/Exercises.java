package dev.lanestep.kernel;

import java.lang.reflect.RecordComponent;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;

/** Calls on scratch data that show the JIT every path that real calls will take through a loop. */
final class Exercises {
  /** Too short for a vector, whole vectors, and vectors with every kind of tail. */
  private static final int[] LENGTHS = {1, 64, 1115};

  private static final int ROOM = 1200;
  private static final int MAX_STATE_ARRAYS = 3;

  private Exercises() {}

  /** The components that are neither false nor zero, which is all that a loop branches on. */
  static List<String> optionsOn(Step step) {
    List<String> names = new ArrayList<>();
    for (RecordComponent component : step.getClass().getRecordComponents()) {
      try {
        Object value = component.getAccessor().invoke(step);
        if (value.equals(true) || (value instanceof Double number && number != 0)) {
          names.add(component.getName());
        }
      } catch (ReflectiveOperationException e) {
        throw new LinkageError(step.getClass() + " is not a public record", e);
      }
    }
    return names;
  }

  static <A> Consumer<RuleLoop<Step, A>> rule(Step step, ElementType<A> type) {
    A weights = type.allocate(ROOM);
    A gradients = type.allocate(ROOM);
    A[] state = type.allocate(MAX_STATE_ARRAYS, ROOM);
    return loop -> {
      for (int length : LENGTHS) {
        // With unequal offsets the yardstick is the scalar loop that serves as the tail.
        loop.update(step, weights, 0, gradients, 8, state, 16, length);
      }
    };
  }

  static <A> Consumer<ArrayOps<A>> ops(ElementType<A> type) {
    A source = type.allocate(ROOM);
    A target = type.allocate(ROOM);
    A partials = type.allocate(ArrayOps.PARTIALS);
    return ops -> {
      for (int length : LENGTHS) {
        ops.scale(target, 0, source, length % 3, 0.5, length);
        ops.addScaled(target, 0, source, length % 3, 0.5, length);
        ops.clamp(target, 0, source, length % 3, 0.5, length);
        ops.sumSquares(source, 0, length, partials);
        ops.fill(target, 0, length, 0);
        ops.flush(target, 0, length, 0); // The tail branches on each value, so show it both ways.
        ops.flush(target, 0, length, 1);
      }
    };
  }

  static Consumer<Bfloat16Ops> bfloat16() {
    int[] packed = new int[ROOM];
    float[] values = new float[2 * ROOM];
    return ops -> {
      for (int pairs : LENGTHS) {
        ops.widen(packed, 0, values, pairs);
        ops.narrow(values, packed, 0, pairs, pairs);
      }
    };
  }
}
