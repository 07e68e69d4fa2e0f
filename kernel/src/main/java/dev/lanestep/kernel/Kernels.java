package dev.lanestep.kernel;

import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import java.util.function.Supplier;

/** Finds the loops by name, and keeps one tiered pair of each for the JVM. */
public final class Kernels {
  private static final Map<String, Tiered<?>> PAIRS = new ConcurrentHashMap<>();

  private Kernels() {}

  /**
   * The loop for steps with the same options on as {@code example}. Unlike a bare vector loop, it
   * leaves no tail.
   */
  public static <A> Tiered<RuleLoop<Step, A>> rule(Step example, ElementType<A> type) {
    return rule(example, type, "");
  }

  /**
   * As {@link #rule}, but the loop stores what it would have subtracted from the weights. It does
   * not depend on them, so they may be the gradients; the step must have no weight decay.
   */
  public static <A> Tiered<RuleLoop<Step, A>> update(Step example, ElementType<A> type) {
    return rule(example, type, "Update");
  }

  private static <A> Tiered<RuleLoop<Step, A>> rule(
      Step example, ElementType<A> type, String form) {
    String name = type.className() + example.getClass().getSimpleName().replaceFirst("Step$", form);
    return shared(name, () -> Kernels.<A>rulePair(name))
        .expect(Exercises.optionsOn(example), () -> Exercises.rule(example, type));
  }

  /** The loops that belong to no rule. */
  public static <A> Tiered<ArrayOps<A>> ops(ElementType<A> type) {
    return pair(type.className() + "Ops", () -> Exercises.ops(type));
  }

  /** The conversions to and from bfloat16. */
  public static Tiered<Bfloat16Ops> bfloat16() {
    return pair("Bfloat16Ops", Exercises::bfloat16);
  }

  private static <A> Tiered<RuleLoop<Step, A>> rulePair(String name) {
    RuleLoop<Step, A> general = load("scalar.Scalar" + name);
    RuleLoop<Step, A> scalar = new ByOffsets<>(load("scalar.Lockstep" + name), general);
    boolean vector = BackendChoice.get().vector();
    return new Tiered<>(
        scalar, vector ? new WithTail<>(load("vector.Vector" + name), general) : scalar);
  }

  private static <K> Tiered<K> pair(String name, Supplier<Consumer<K>> exercise) {
    return shared(
        name,
        () -> {
          K scalar = load("scalar.Scalar" + name);
          K preferred = BackendChoice.get().vector() ? load("vector.Vector" + name) : scalar;
          return new Tiered<>(scalar, preferred).expect(name, exercise);
        });
  }

  @SuppressWarnings("unchecked") // A key always stands for the same interface and array type.
  private static <K> Tiered<K> shared(String key, Supplier<Tiered<K>> create) {
    return (Tiered<K>) PAIRS.computeIfAbsent(key, unused -> create.get());
  }

  // By name, as derived classes have no source, and vector classes must not load without their API.
  @SuppressWarnings({"unchecked", "TypeParameterUnusedInFormals"})
  private static <K> K load(String name) {
    try {
      return (K)
          Class.forName(Kernels.class.getPackageName() + "." + name).getConstructor().newInstance();
    } catch (ReflectiveOperationException e) {
      throw new LinkageError(
          "the Lanestep kernel lacks its class "
              + name
              + "; if you minimize a jar, keep all of lanestep-kernel",
          e);
    }
  }

  /** Takes the loop that C2 auto-vectorizes whenever all arrays share an offset. */
  private record ByOffsets<A>(RuleLoop<Step, A> lockstep, RuleLoop<Step, A> general)
      implements RuleLoop<Step, A> {
    @Override
    public int update(Step step, A p, int pAt, A g, int gAt, A[] state, int stateAt, int length) {
      boolean shared = gAt == pAt && (stateAt == pAt || state.length == 0);
      return (shared ? lockstep : general).update(step, p, pAt, g, gAt, state, stateAt, length);
    }
  }

  /** Finishes a vector loop with scalar code, as masked lanes are slow without AVX-512. */
  private record WithTail<A>(RuleLoop<Step, A> body, RuleLoop<Step, A> tail)
      implements RuleLoop<Step, A> {
    @Override
    public int update(Step step, A p, int pAt, A g, int gAt, A[] state, int stateAt, int length) {
      int done = body.update(step, p, pAt, g, gAt, state, stateAt, length);
      if (done < length) {
        tail.update(step, p, pAt + done, g, gAt + done, state, stateAt + done, length - done);
      }
      return length;
    }
  }
}
