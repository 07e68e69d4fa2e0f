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
import dev.lanestep.reference.RuleTable;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** A hash of the norms and weights of a fixed run of every rule, to compare across JVMs. */
final class Fingerprint {
  /**
   * One hash for {@link #FIRST_RULES} together, then one for each other rule of the table. Only a
   * deliberate change to the arithmetic may change one.
   */
  static final String EXPECTED =
      "1dd216029229b419 LION=fe5307c6e51797e N_ADAM=c09c9861d391780"
          + " R_ADAM=982e6c131d2ac59a ADA_MAX=f70e4de826780274 ADA_DELTA=c3d2ce1e3265f48c"
          + " LAMB=4c6a3838f12b8227 ADAFACTOR=544918305072f725 MUON=9782bbb86d30a145"
          + " SCHEDULE_FREE_ADAM_W=7a6fc64e1bf0cc69"
          + " / 3b5796660cf4316f LION=21690b94fcad74f9 N_ADAM=5a5a2fef3c3c31bb"
          + " R_ADAM=a4ab755d47f176d6 ADA_MAX=bc471f9ed4208eee ADA_DELTA=d874fe569ff2b76d"
          + " LAMB=e8b1993e2edf6b91 ADAFACTOR=fc9e61badebc5484 MUON=d906ef6ecf45823e"
          + " SCHEDULE_FREE_ADAM_W=552ee627c24569ca"
          + " / 75f046ea3eefca3a";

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
    System.out.println(of());
  }

  /** The hashes in full precision, those with bfloat16 state, and the first with 8-bit state. */
  static String of() {
    Run int8 = new Run("", FIRST_RULES, new Storage[] {Storage.INT8});
    IntStream.range(0, STEPS).forEach(int8::step);
    return String.join(
        " / ",
        of(Storage.FLOAT, Storage.DOUBLE_SLICE),
        of(Storage.BFLOAT16_ROWS),
        Long.toHexString(int8.hash));
  }

  private static String of(Storage... storages) {
    List<Run> runs = new ArrayList<>(List.of(new Run("", FIRST_RULES, storages)));
    for (Algorithm algorithm : Algorithm.values()) {
      if (FIRST_RULES.stream().noneMatch(algorithm.libraryDefaults().getClass()::isInstance)) {
        Rule fullest = algorithm.specs().get(algorithm.specs().size() - 1).rule();
        runs.add(new Run(algorithm + "=", List.of(fullest), storages));
      }
    }
    for (int step = 0; step < STEPS; step++) {
      for (Run run : runs) {
        run.step(step);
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

    Run(String label, List<Rule> rules, Storage[] storages) {
      this.label = label;
      for (Rule rule : rules) {
        for (Storage storage : storages) {
          boolean dense = storage.isRows() && needsWholeTensors(rule);
          Layer layer = new Layer("w", dense ? Storage.BFLOAT16 : storage, noise(LENGTH, 1), 37);
          layers.add(layer);
          optimizers.add(layer.optimizer(rule, 0.01).clipNorm(5).build());
        }
      }
    }

    private static boolean needsWholeTensors(Rule rule) {
      return RuleTable.rows().stream()
          .anyMatch(row -> row.needsWholeTensors() && row.rule().equals(rule));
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
