package dev.lanestep.contract;

import dev.lanestep.AdamW;
import dev.lanestep.Backend;
import dev.lanestep.Optimizer;
import dev.lanestep.Rule;
import dev.lanestep.reference.Algorithm;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;

/**
 * Steps every rule, and one of them in every storage, until all have gone from their scalar loops
 * to their vector ones. Then it prints the fingerprint, whose runs change loops as they go.
 */
final class SwitchingRun {
  private static final int LENGTH = 3 * 4096;

  private SwitchingRun() {}

  public static void main(String[] args) {
    List<Optimizer> optimizers = new ArrayList<>();
    for (Algorithm algorithm : Algorithm.values()) {
      optimizers.add(
          optimizer(algorithm.specs().get(algorithm.specs().size() - 1).rule(), Storage.FLOAT));
      optimizers.add(optimizer(algorithm.specs().get(0).rule(), Storage.DOUBLE));
    }
    for (Storage storage : Storage.values()) {
      optimizers.add(optimizer(AdamW.defaults(), storage));
    }
    System.out.println(LoopsInUse.areVector(optimizers.get(0)) ? "warm" : "cold");
    while (!optimizers.isEmpty() && Backend.describe().startsWith("vector")) {
      optimizers.forEach(Optimizer::step);
      optimizers.removeIf(LoopsInUse::areVector);
      LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(20));
    }
    System.out.println(optimizers.isEmpty() ? "warm" : Backend.describe());
    System.out.println(Fingerprint.of());
  }

  private static Optimizer optimizer(Rule rule, Storage storage) {
    Layer layer = new Layer("w", storage, Layer.filled(LENGTH, 1), 64);
    layer.fillGradient(1);
    return layer.optimizer(rule, 1e-3).build();
  }
}
