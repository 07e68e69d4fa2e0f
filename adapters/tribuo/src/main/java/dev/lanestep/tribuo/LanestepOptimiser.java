package dev.lanestep.tribuo;

import com.oracle.labs.mlrg.olcut.config.Config;
import com.oracle.labs.mlrg.olcut.provenance.ConfiguredObjectProvenance;
import com.oracle.labs.mlrg.olcut.provenance.impl.ConfiguredObjectProvenanceImpl;
import dev.lanestep.Updater;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;
import org.tribuo.math.Parameters;
import org.tribuo.math.StochasticGradientOptimiser;
import org.tribuo.math.la.Tensor;

/**
 * What Lanestep's optimisers for Tribuo share. An instance trains one model at a time, and steps
 * from several threads take turns. Tribuo's trainers work on a {@link #copy}, so they may share
 * one.
 */
public abstract sealed class LanestepOptimiser implements StochasticGradientOptimiser, Cloneable
    permits LanestepAdaDelta, LanestepAdaGrad, LanestepAdam, LanestepRMSProp, LanestepSGD {
  @Config(description = "The most threads that a step may use, or 0 for as many as help.")
  private int threads;

  private @Nullable Training training;

  /** The thread that began the training in progress. */
  private @Nullable Thread initialiser;

  LanestepOptimiser() {}

  /** Translates the configured fields. */
  abstract Recipe recipe();

  /**
   * Returns a copy whose steps use at most this many threads. The default, 0, is as many as help.
   * Results do not depend on it.
   */
  public final LanestepOptimiser withThreads(int threads) {
    LanestepOptimiser copy = copy();
    copy.threads = threads;
    copy.postConfig();
    return copy;
  }

  /** Refuses settings that are out of range. OLCUT calls this. */
  @Override
  public final void postConfig() {
    updater(recipe());
  }

  /**
   * Starts training a model, with new state.
   *
   * @throws IllegalStateException if another thread has done so, and not yet called {@link #reset}
   */
  @Override
  public final synchronized void initialise(Parameters parameters) {
    if (initialiser != null && !initialiser.equals(Thread.currentThread())) {
      throw new IllegalStateException(
          "this optimiser holds the state of a model that the thread \""
              + initialiser.getName()
              + "\" trains; give each model a copy(), or call reset() when one is done");
    }
    Recipe recipe = recipe();
    training = new Training(recipe, updater(recipe), parameters.get());
    initialiser = Thread.currentThread();
  }

  /**
   * Overwrites the gradients with the updates that the trainer should add, and returns them. A call
   * that throws has changed neither them nor the optimiser.
   *
   * @throws ArithmeticException if a gradient is not finite, or so large that state could overflow
   * @throws IllegalArgumentException if the tensors do not match the parameters, share memory or
   *     are not of Tribuo's four plain classes, or if the weight is not from 0 to 1e9
   */
  @Override
  public final synchronized Tensor[] step(Tensor[] updates, double weight) {
    if (training == null) {
      throw new IllegalStateException("call initialise before step, and again after reset");
    }
    training.step(updates, weight);
    return updates;
  }

  @Override
  public final synchronized void reset() {
    training = null;
    initialiser = null;
  }

  @Override
  public final LanestepOptimiser copy() {
    try {
      LanestepOptimiser copy = (LanestepOptimiser) clone();
      copy.reset();
      return copy;
    } catch (CloneNotSupportedException e) {
      throw new AssertionError(e);
    }
  }

  @Override
  public final ConfiguredObjectProvenance getProvenance() {
    return new ConfiguredObjectProvenanceImpl(this, "StochasticGradientOptimiser");
  }

  @Override
  public final String toString() {
    return getClass().getSimpleName() + new TreeMap<>(getProvenance().getConfiguredParameters());
  }

  private Updater updater(Recipe recipe) {
    requireNonNegative("threads", threads);
    Updater updater = Updater.of(recipe.rule());
    return threads == 0 ? updater : updater.withThreads(threads);
  }

  static void requireNonNegative(String property, double value) {
    if (!(value >= 0 && Double.isFinite(value))) {
      throw new IllegalArgumentException(
          property + " must be finite and at least 0, but is " + value);
    }
  }

  /** The rule checks this too, but under a name that the user did not write. */
  static void requireFraction(String property, double value) {
    if (!(value >= 0 && value < 1)) {
      throw new IllegalArgumentException(
          property + " must be at least 0 and below 1, but is " + value);
    }
  }
}
