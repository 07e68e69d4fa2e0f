package dev.lanestep.kernel;

import java.lang.reflect.Constructor;
import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;
import java.util.function.Consumer;

/** Calls on scratch data that show the JIT every branch of a loop. */
final class Exercises {
  /** Too short for a vector, whole vectors, and vectors with every kind of tail. */
  private static final int[] LENGTHS = {1, 256, 603};

  private static final int ROOM = 1024;
  private static final int MAX_STATE_ARRAYS = 3;
  private static final int OPTION_SAMPLES = 64;

  private Exercises() {}

  static <A> Consumer<RuleLoop<Step, A>> rule(Class<? extends Step> steps, ElementType<A> type) {
    A weights = type.allocate(ROOM);
    A gradients = type.allocate(ROOM);
    A[] state = type.allocate(MAX_STATE_ARRAYS, ROOM);
    List<Step> samples = samples(steps);
    SplittableRandom random = new SplittableRandom(0);
    return loop -> {
      for (int length : LENGTHS) {
        Step step = samples.get(random.nextInt(samples.size()));
        // Unequal offsets keep these options out of the profile of the auto-vectorized loop.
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
        ops.sumSquares(source, 0, length, partials);
        ops.flush(target, 0, length, length % 3);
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

  /** Steps with each option on or off at random. A number is off when it is zero. */
  private static List<Step> samples(Class<? extends Step> steps) {
    Constructor<?> constructor = steps.getConstructors()[0];
    Class<?>[] types = constructor.getParameterTypes();
    SplittableRandom random = new SplittableRandom(0);
    List<Step> samples = new ArrayList<>();
    while (samples.size() < OPTION_SAMPLES) {
      Object[] arguments = new Object[types.length];
      for (int i = 0; i < types.length; i++) {
        boolean on = random.nextBoolean();
        arguments[i] = types[i] == boolean.class ? (Object) on : (Object) (on ? 0.5 : 0.0);
      }
      try {
        samples.add(steps.cast(constructor.newInstance(arguments)));
      } catch (ReflectiveOperationException e) {
        throw new LinkageError(steps + " is not a record of doubles and booleans", e);
      }
    }
    return samples;
  }
}
