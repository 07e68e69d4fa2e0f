package dev.lanestep.contract;

import dev.lanestep.Optimizer;
import dev.lanestep.reference.Option;
import dev.lanestep.reference.RuleSpec;
import dev.lanestep.reference.RuleTable;
import java.util.Arrays;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.stream.DoubleStream;

/** A row of the rule table in one storage. */
record Setup(RuleSpec spec, Storage storage) {
  static void forEach(Consumer<Setup> check) {
    forEach(setup -> true, check);
  }

  /** Runs the check on every setup that it applies to, and names the one that fails. */
  static void forEach(Predicate<Setup> applies, Consumer<Setup> check) {
    List<Setup> setups =
        RuleTable.rows().stream()
            .flatMap(spec -> Arrays.stream(Storage.values()).map(each -> new Setup(spec, each)))
            .filter(setup -> setup.spec.allows(setup.storage.precision()))
            .filter(setup -> !setup.spec.needsWholeTensors() || !setup.storage.isRows())
            .filter(applies)
            .toList();
    if (setups.isEmpty()) {
      throw new AssertionError("the check applies to no setup");
    }
    for (Setup setup : setups) {
      try {
        check.accept(setup);
      } catch (AssertionError | RuntimeException e) {
        throw new AssertionError(setup + ": " + e.getMessage(), e);
      }
    }
  }

  Setup withoutDecay() {
    return spec.has(Option.WEIGHT_DECAY)
        ? new Setup(spec.with(Option.WEIGHT_DECAY, 0.0), storage)
        : this;
  }

  boolean isElementwise() {
    return spec.isElementwise();
  }

  Optimizer.Builder optimizer(Layer layer) {
    return layer.optimizer(spec.rule(), 0.1);
  }

  List<String> stateNames() {
    return spec.stateNames();
  }

  /** Every array of the layer's state, end to end. */
  double[] state(Optimizer optimizer, Layer layer) {
    return stateNames().stream()
        .flatMapToDouble(name -> Arrays.stream(optimizer.state(layer.parameter, name)))
        .toArray();
  }

  /** All that a step can change about the layers: their weights, state and step counts. */
  double[] snapshot(Optimizer optimizer, Layer... layers) {
    DoubleStream.Builder all = DoubleStream.builder();
    for (Layer layer : layers) {
      Arrays.stream(layer.weights()).forEach(all);
      Arrays.stream(state(optimizer, layer)).forEach(all);
      all.add((double) optimizer.stepCount(layer.parameter));
    }
    return all.build().toArray();
  }
}
