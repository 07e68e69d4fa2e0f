package dev.lanestep.djl;

import ai.djl.ndarray.NDArray;
import ai.djl.training.optimizer.Optimizer;
import ai.djl.training.tracker.ParameterTracker;
import ai.djl.training.tracker.Tracker;
import dev.lanestep.NonFinite;
import dev.lanestep.Operands;
import dev.lanestep.Span;
import dev.lanestep.Updater;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * Takes the place of one of DJL's optimizers, for weights on the PyTorch engine's CPU device.
 *
 * <pre>{@code
 * config.optOptimizer(LanestepOptimizer.of(Optimizer.adam().build()));
 * }</pre>
 *
 * <p>The tracker, hyperparameters and way of counting updates are the original's. The state is on
 * the Java heap. An update uses at most as many threads as the engine has for one operation. Calls
 * from several threads take turns. For other rules, clipping by norm and checkpoints, see {@link
 * LanestepTrainer}.
 */
public final class LanestepOptimizer extends Optimizer {
  private final Updater updater;
  private final float rescale;
  private final ParameterTracker tracker;
  private final long updatesBefore;
  private final Map<String, History> histories = new HashMap<>();

  /** DJL's clock: the most updates that any parameter has had. Its own cannot be turned back. */
  private long clock;

  /** Whether any update has had a rate above 0. */
  private boolean hasDescended;

  private boolean hasWarnedOfRate;
  private boolean hasWarnedOfSkip;

  private LanestepOptimizer(Settings settings, NonFinite onNonFinite) {
    super(Optimizer.sgd()); // Any builder serves, as nothing inherited is used.
    updater = settings.updater().withOnNonFinite(onNonFinite).withThreads(Torch.threads());
    rescale = settings.rescale();
    tracker = settings.tracker();
    updatesBefore = settings.beginNumUpdate();
  }

  /**
   * Returns an optimizer that does the work of {@code original}, and fails on a bad gradient.
   *
   * @param original DJL's {@code Sgd}, {@code Nag}, {@code Adagrad}, {@code Adadelta}, {@code
   *     RmsProp}, {@code Adam} or {@code AdamW}, before its first update; it is only read
   * @throws IllegalArgumentException for any other optimizer, or a hyperparameter out of range
   * @throws IllegalStateException for a version of DJL that lacks something that is needed
   */
  public static Optimizer of(Optimizer original) {
    return of(original, NonFinite.FAIL);
  }

  /**
   * As {@link #of(Optimizer)}, with a choice of what a bad gradient does to the update of its
   * parameter. DJL's own optimizers are {@link NonFinite#UNCHECKED}.
   */
  public static Optimizer of(Optimizer original, NonFinite onNonFinite) {
    return Versions.guard(() -> new LanestepOptimizer(new Settings(original), onNonFinite));
  }

  /**
   * Updates {@code weight} in place and clears the gradient that is attached to it. A call that
   * throws or skips changes no weight, state or count.
   *
   * @throws ArithmeticException for a bad gradient; the attached one is cleared all the same
   * @throws IllegalArgumentException for an array that cannot be used, or a bad learning rate
   */
  @Override
  public synchronized void update(String parameterId, NDArray weight, NDArray grad) {
    History known = histories.get(parameterId);
    String name = known == null ? History.name(parameterId, weight) : known.name;
    Tensors.check(name, weight, grad);
    History history = known;
    if (history == null || history.updates == 0) {
      history = new History(name, weight, updater.stateNames().size());
      histories.put(parameterId, history); // Allocates, so it cannot wait until weights change.
    }
    history.checkFits(weight);

    long step = Math.max(clock, updatesBefore + history.updates + 1);
    float rate = rate(parameterId, step, history);
    try (Tensors tensors = new Tensors(name, weight, grad)) {
      // DJL lets a negative rescale turn descent into ascent, and an updater takes no such scale.
      Span gradient = rescale < 0 ? tensors.gradient().negated() : tensors.gradient();
      Operands operands = Operands.of(name, tensors.weights(), gradient, history.state);
      if (updater.apply(step, rate, Math.abs(rescale), List.of(operands))) {
        tensors.storeWeights();
        history.updates++;
        history.hasDescended |= rate > 0;
        hasDescended |= rate > 0;
        clock = step;
      } else if (!hasWarnedOfSkip) {
        hasWarnedOfSkip = true;
        Log.warn(name + ": skipped a bad gradient at update " + step + "; no more are logged");
      }
    } catch (ArithmeticException badGradient) {
      // The next backward pass adds to this gradient, so a NaN left there would stay for good.
      Torch.clearGradient(weight);
      throw badGradient;
    }
    Torch.clearGradient(weight);
  }

  private float rate(String parameterId, long step, History history) {
    float rate = tracker.getNewValue(parameterId, (int) Math.min(step, Integer.MAX_VALUE));
    // A LinearTracker with a minimum of 0 can end below it, which should not end a training run.
    // Only a plain Tracker gives all parameters one rate, and so excuses one that starts late.
    boolean hasFallen = tracker instanceof Tracker ? hasDescended : history.hasDescended;
    if (!Float.isFinite(rate) || (rate < 0 && !hasFallen)) {
      throw Tensors.refusal(
          history.name, "the tracker gives a learning rate of " + rate + " at update " + step);
    }
    if (rate < 0 && !hasWarnedOfRate) {
      hasWarnedOfRate = true;
      Log.warn(
          "The tracker's rate is " + rate + " at update " + step + "; negative rates count as 0");
    }
    return Math.max(rate, 0);
  }
}
