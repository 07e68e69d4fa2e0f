package dev.lanestep.contract;

import static dev.lanestep.contract.Numbers.noise;

import dev.lanestep.AdaGrad;
import dev.lanestep.Adam;
import dev.lanestep.AdamW;
import dev.lanestep.Backend;
import dev.lanestep.EpsilonPlacement;
import dev.lanestep.NaturalGradient;
import dev.lanestep.Optimizer;
import dev.lanestep.RmsProp;
import dev.lanestep.Rule;
import dev.lanestep.Sgd;
import dev.lanestep.reference.Algorithm;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Collectors;

/** A hash of the norms and weights of a fixed run of every rule, to compare across JVMs. */
final class Fingerprint {
  /**
   * One hash for {@link #FIRST_RULES} together, then one for each other rule of the table. Only a
   * deliberate change to the arithmetic may change one.
   */
  static final String EXPECTED = "4aa1e7cd3bda7da8 LION=21513c44ccf0bf9c N_ADAM=e476d4b5ee9da114";

  /** Past the first flush of the state. */
  private static final int STEPS = 34;

  /** Both kinds of rows of partial sums, and a tail. */
  private static final int LENGTH = 111;

  private static final List<Rule> FIRST_RULES =
      List.of(
          Sgd.defaults().withMomentum(0.9).withNesterov(true).withWeightDecay(0.1),
          AdaGrad.defaults().withInitialAccumulator(0.1),
          RmsProp.defaults().withMomentum(0.5).withEpsilonPlacement(EpsilonPlacement.INSIDE_ROOT),
          Adam.defaults().withBetas(0.8, 0.9).withWeightDecay(0.1),
          AdamW.defaults(),
          NaturalGradient.defaults());

  private Fingerprint() {}

  /** Prints the back end, whether Lanestep is on the module path, and the fingerprint. */
  public static void main(String[] args) {
    System.out.println(Backend.describe());
    System.out.println(Optimizer.class.getModule().isNamed() ? "module path" : "class path");
    System.out.println(of(() -> {}));
  }

  /** Runs all optimizers side by side, and calls {@code interlude} after their first step. */
  static String of(Runnable interlude) {
    List<Run> runs = new ArrayList<>(List.of(new Run("", FIRST_RULES)));
    for (Algorithm algorithm : Algorithm.values()) {
      if (FIRST_RULES.stream().noneMatch(algorithm.libraryDefaults().getClass()::isInstance)) {
        runs.add(
            new Run(
                algorithm + "=",
                List.of(algorithm.specs().get(algorithm.specs().size() - 1).rule())));
      }
    }
    for (int step = 0; step < STEPS; step++) {
      for (Run run : runs) {
        run.step(step);
      }
      if (step == 0) {
        interlude.run();
      }
    }
    return runs.stream()
        .map(run -> run.label + Long.toHexString(run.hash))
        .collect(Collectors.joining(" "));
  }

  /** Some rules, each in several storages, under one hash. */
  private static final class Run {
    final String label;
    final List<Layer> layers = new ArrayList<>();
    final List<Optimizer> optimizers = new ArrayList<>();
    long hash;

    Run(String label, List<Rule> rules) {
      this.label = label;
      for (Rule rule : rules) {
        for (Storage storage :
            List.of(Storage.FLOAT, Storage.DOUBLE_SLICE, Storage.BFLOAT16_ROWS)) {
          Layer layer = new Layer("w", storage, noise(LENGTH, 1), 37);
          layers.add(layer);
          optimizers.add(layer.optimizer(rule, 0.01).clipNorm(5).build());
        }
      }
    }

    void step(int step) {
      for (int i = 0; i < layers.size(); i++) {
        for (int batch = 0; batch <= step % 2; batch++) {
          layers.get(i).setGradient(noise(LENGTH, 10L * step + batch));
          optimizers.get(i).accumulate(2 + batch);
        }
        hash = 31 * hash + Double.hashCode(optimizers.get(i).step().gradientNorm());
        hash = 31 * hash + Arrays.hashCode(layers.get(i).weights());
      }
    }
  }
}
