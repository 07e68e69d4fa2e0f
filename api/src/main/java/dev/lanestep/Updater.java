package dev.lanestep;

import dev.lanestep.internal.Arguments;
import dev.lanestep.internal.memory.Encoding;
import dev.lanestep.internal.memory.Memory;
import dev.lanestep.internal.parallel.Workers;
import dev.lanestep.internal.step.Caller;
import dev.lanestep.internal.step.Engine;
import dev.lanestep.internal.step.Recipe;
import dev.lanestep.internal.step.Tensor;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicReferenceArray;
import org.jspecify.annotations.Nullable;

/**
 * Applies a rule to weights, gradients and state that the caller owns, which replaces the inner
 * loop of an existing trainer.
 *
 * <pre>{@code
 * Updater adam = Updater.of(Adam.defaults());
 * adam.apply(++step, 1e-3, weights, gradient, m, v);
 * }</pre>
 *
 * <p>It gives the same bits as an {@link Optimizer}, and a call that throws or skips has changed no
 * weight or state. An updater keeps only scratch space between calls, so one can serve any number
 * of tensors, from any number of threads.
 */
public final class Updater {
  /** The largest gradient scale that a call takes. */
  public static final double MAX_GRADIENT_SCALE = 1e9;

  private static final int SLOTS =
      Integer.highestOneBit(4 * Runtime.getRuntime().availableProcessors());

  private final Rule rule;
  private final double clipValue;
  private final boolean zeroGradients;
  private final NonFinite onNonFinite;
  private final int threads;
  private final Recipe recipe;
  private final Engine engine;

  /** A call takes one out while it runs. Each thread mostly finds its own in its slot. */
  private final AtomicReferenceArray<@Nullable Caller> idle = new AtomicReferenceArray<>(SLOTS);

  private Updater(
      Rule rule, double clipValue, boolean zeroGradients, NonFinite onNonFinite, int threads) {
    this.rule = Objects.requireNonNull(rule, "rule");
    this.clipValue = clipValue;
    this.zeroGradients = zeroGradients;
    this.onNonFinite = Objects.requireNonNull(onNonFinite, "policy");
    this.threads = Workers.checkThreads(threads);
    this.recipe = new Recipe(rule.formula(), Encoding.FULL, clipValue, null, 1);
    Arguments.check(
        !recipe.formula.hasStages(), "%s needs shapes, so only an Optimizer can apply it", rule);
    Arguments.check(
        recipe.formula.ownAverage() == null,
        "%s needs the rates of earlier steps, so only an Optimizer can apply it",
        rule);
    this.engine =
        new Engine(Double.POSITIVE_INFINITY, onNonFinite != NonFinite.UNCHECKED, zeroGradients);
  }

  /**
   * An updater that does not clip, leaves gradients alone, fails on bad ones, and uses as many
   * threads as help.
   *
   * @throws IllegalArgumentException if an option of the rule is out of range
   */
  public static Updater of(Rule rule) {
    return new Updater(rule, Double.POSITIVE_INFINITY, false, NonFinite.FAIL, Integer.MAX_VALUE);
  }

  /** Clamps each scaled gradient element to this magnitude, before weight decay is added. */
  public Updater withClipValue(double maxValue) {
    return new Updater(rule, maxValue, zeroGradients, onNonFinite, threads);
  }

  /**
   * Says whether gradients are cleared, also by a call that a bad one makes fail or skip. One that
   * has been overwritten with its update is not.
   */
  public Updater withZeroGradients(boolean zeroGradients) {
    return new Updater(rule, clipValue, zeroGradients, onNonFinite, threads);
  }

  /** Says what a bad gradient leads to. */
  public Updater withOnNonFinite(NonFinite policy) {
    return new Updater(rule, clipValue, zeroGradients, policy, threads);
  }

  /** Uses at most this many threads: the caller's, and helpers. */
  public Updater withThreads(int threads) {
    return new Updater(rule, clipValue, zeroGradients, onNonFinite, threads);
  }

  /**
   * The arrays of state that the rule needs, in the order in which calls take them. The caller
   * starts them at zero, or for AdaGrad at its initial accumulator.
   */
  public List<String> stateNames() {
    return recipe.formula.stateNames();
  }

  /** As {@link #apply(long, double, double, List)}, on whole arrays. */
  public boolean apply(
      long step, double rate, float[] weights, float[] gradient, float[]... state) {
    return step(step, rate, 1, unnamed(Memory.ofArray("weights", weights), gradient, state));
  }

  /** As {@link #apply(long, double, double, List)}, on whole arrays. */
  public boolean apply(
      long step, double rate, double[] weights, double[] gradient, double[]... state) {
    return step(step, rate, 1, unnamed(Memory.ofArray("weights", weights), gradient, state));
  }

  /** As {@link #apply(long, double, double, List)}, with the gradients unscaled. */
  public boolean apply(long step, double rate, Operands... operands) {
    return apply(step, rate, 1, List.of(operands));
  }

  /**
   * Takes one step on all of these tensors, or on none. {@link NaturalGradient} takes its norm over
   * them.
   *
   * @param step the number of this step, from 1. Every rule needs it to rise, as tiny state is
   *     flushed to zero at every 32nd.
   * @param gradientScale what gradients are multiplied by first, from 0 to 1e9
   * @return false if a bad gradient was skipped
   * @throws ArithmeticException under {@link NonFinite#FAIL}, if a gradient is bad
   * @throws IllegalArgumentException if a number is out of range, or the operands do not fit the
   *     rule or share memory
   */
  public boolean apply(long step, double rate, double gradientScale, List<Operands> operands) {
    Tensor[] tensors = new Tensor[operands.size()];
    int count = 0;
    for (Operands each : operands) {
      tensors[count++] = each.tensor;
    }
    return step(step, rate, gradientScale, tensors);
  }

  private boolean step(long step, double rate, double gradientScale, Tensor... tensors) {
    if (step < 1) {
      throw Arguments.refusal("steps count from 1, but this one is %d", step);
    }
    if (!(gradientScale >= 0 && gradientScale <= MAX_GRADIENT_SCALE)) {
      throw Arguments.refusal("the gradient scale must be from 0 to 1e9, but is %s", gradientScale);
    }
    Arguments.checkRate(rate, step);
    int slot = (int) Thread.currentThread().getId() & (SLOTS - 1);
    Caller spare = idle.getAndSet(slot, null);
    Caller caller = spare != null ? spare : new Caller(engine, recipe, threads);
    try {
      String fault = caller.step(tensors, step, rate, gradientScale);
      if (fault != null && onNonFinite == NonFinite.FAIL) {
        throw new ArithmeticException(fault);
      }
      return fault == null;
    } finally {
      idle.setRelease(slot, caller);
    }
  }

  /**
   * Advances the state, and overwrites the gradient with what is to be subtracted from the weights.
   *
   * @return false if a bad gradient was skipped, so that there is nothing to subtract
   * @see Operands#withoutWeights
   */
  public boolean update(long step, double rate, float[] gradient, float[]... state) {
    return step(step, rate, 1, unnamed(null, gradient, state));
  }

  /** As {@link #update(long, double, float[], float[]...)}, in double precision. */
  public boolean update(long step, double rate, double[] gradient, double[]... state) {
    return step(step, rate, 1, unnamed(null, gradient, state));
  }

  private static Tensor unnamed(@Nullable Memory weights, Object gradient, Object[] state) {
    Memory[] arrays = new Memory[state.length];
    for (int i = 0; i < arrays.length; i++) {
      arrays[i] = Memory.ofArray("state", state[i]);
    }
    return Operands.tensor("unnamed", weights, Memory.ofArray("gradient", gradient), arrays);
  }
}
