package dev.lanestep.djl;

import ai.djl.training.optimizer.Adadelta;
import ai.djl.training.optimizer.Optimizer;
import ai.djl.training.tracker.ParameterTracker;
import ai.djl.training.tracker.Tracker;
import dev.lanestep.AdaDelta;
import dev.lanestep.AdaGrad;
import dev.lanestep.Adam;
import dev.lanestep.AdamFamily;
import dev.lanestep.AdamW;
import dev.lanestep.EpsilonPlacement;
import dev.lanestep.RmsProp;
import dev.lanestep.Rule;
import dev.lanestep.Sgd;
import dev.lanestep.Updater;
import java.util.List;
import java.util.Map;

/**
 * Reads the settings of a DJL optimizer, which has no getters, and says them in Lanestep's terms.
 */
final class Settings {
  private static final float DEFAULT_RMS_PROP_MOMENTUM = 0.9f;

  private final Optimizer original;

  Settings(Optimizer original) {
    this.original = original;
    if (!((Map<?, ?>) read(Optimizer.class, "updateCounts")).isEmpty()) {
      throw new IllegalArgumentException(
          "This optimizer has made updates, and its state would be lost: pass a new one");
    }
  }

  /** Whether this has every setting of the optimizer of a training config that was given none. */
  boolean isConfigDefault() {
    Settings standard = new Settings(Optimizer.adam().build());
    return original.getClass() == standard.original.getClass()
        && tracker().getClass() == standard.tracker().getClass()
        && adamNumbers().equals(standard.adamNumbers());
  }

  private List<Number> adamNumbers() {
    return List.of(
        tracker().getNewValue("", 1),
        own("beta1"),
        own("beta2"),
        own("epsilon"),
        common("weightDecays"),
        common("clipGrad"),
        common("rescaleGrad"),
        beginNumUpdate());
  }

  ParameterTracker tracker() {
    return original instanceof Adadelta
        ? Tracker.fixed(1)
        : (ParameterTracker) read(original.getClass(), "learningRateTracker");
  }

  int beginNumUpdate() {
    int begin = (Integer) read(Optimizer.class, "beginNumUpdate");
    require(begin >= 0, "beginNumUpdate must be at least 0, not " + begin);
    return begin;
  }

  Updater updater() {
    float clip = common("clipGrad");
    require(!Float.isNaN(clip), "clipGrad is NaN");
    return Updater.of(rule()).withClipValue(clip > 0 ? clip : Double.POSITIVE_INFINITY);
  }

  /** Goes by the exact class, as a subclass may update in any way. */
  Rule rule() {
    float decay = common("weightDecays");
    require(decay >= 0 && Float.isFinite(decay), "weightDecays must be at least 0, not " + decay);
    String name = original.getClass().getName();
    return switch (name) {
      case "ai.djl.training.optimizer.Sgd" ->
          momentum().withRateInMomentum(own("momentum") != 0).withWeightDecay(decay);
      case "ai.djl.training.optimizer.Nag" -> momentum().withNesterov(true).withWeightDecay(decay);
      case "ai.djl.training.optimizer.Adagrad" ->
          AdaGrad.defaults().withEpsilon(own("epsilon")).withWeightDecay(decay);
      case "ai.djl.training.optimizer.Adadelta" ->
          AdaDelta.defaults()
              .withDecay(own("rho"))
              .withEpsilon(own("epsilon"))
              .withWeightDecay(decay);
      case "ai.djl.training.optimizer.RmsProp" -> rmsProp().withWeightDecay(decay);
      case "ai.djl.training.optimizer.Adam" -> adam(Adam.defaults()).withWeightDecay(decay);
      case "ai.djl.training.optimizer.AdamW" -> adam(AdamW.defaults()).withWeightDecay(decay);
      default ->
          throw new IllegalArgumentException(
              "Lanestep replaces DJL's Sgd, Nag, Adagrad, Adadelta, RmsProp, Adam and AdamW, not "
                  + name);
    };
  }

  private Sgd momentum() {
    return Sgd.defaults().withMomentum(own("momentum"));
  }

  private RmsProp rmsProp() {
    RmsProp plain = RmsProp.defaults().withDecay(own("rho")).withEpsilon(own("epsilon"));
    if (!(Boolean) read(original.getClass(), "centered")) {
      float momentum = own("momentum");
      require(
          momentum == 0 || momentum == DEFAULT_RMS_PROP_MOMENTUM,
          "DJL's RmsProp has a momentum only when centered: add optCentered(true), or remove"
              + " optMomentum");
      return plain;
    }
    return plain
        .withCentered(true)
        .withEpsilonPlacement(EpsilonPlacement.INSIDE_ROOT)
        .withMomentum(own("momentum"))
        .withRateInMomentum(true);
  }

  private <R extends AdamFamily<R>> R adam(R defaults) {
    return defaults
        .withBetas(own("beta1"), own("beta2"))
        .withEpsilon(own("epsilon"))
        .withEpsilonPlacement(EpsilonPlacement.BEFORE_CORRECTION);
  }

  float rescale() {
    float rescale = common("rescaleGrad");
    require(
        Math.abs(rescale) <= Updater.MAX_GRADIENT_SCALE,
        "rescaleGrad must be within 1e9, not " + rescale);
    // In DJL a clip of 0 leaves nothing of the gradient, except in Adadelta, where it is off.
    return common("clipGrad") == 0 && !(original instanceof Adadelta) ? 0 : rescale;
  }

  private float common(String name) {
    return (Float) read(Optimizer.class, name);
  }

  private float own(String name) {
    return (Float) read(original.getClass(), name);
  }

  private Object read(Class<?> owner, String name) {
    return Fields.read(Fields.find(owner, name), original);
  }

  private static void require(boolean condition, String message) {
    if (!condition) {
      throw new IllegalArgumentException(message);
    }
  }
}
