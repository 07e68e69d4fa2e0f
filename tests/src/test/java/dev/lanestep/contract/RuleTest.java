package dev.lanestep.contract;

import static dev.lanestep.EpsilonPlacement.BEFORE_CORRECTION;
import static dev.lanestep.EpsilonPlacement.INSIDE_ROOT;
import static dev.lanestep.contract.BuilderTest.refused;
import static java.lang.Double.NaN;
import static java.lang.Double.POSITIVE_INFINITY;
import static org.assertj.core.api.Assertions.assertThat;

import dev.lanestep.AdaGrad;
import dev.lanestep.Adam;
import dev.lanestep.AdamW;
import dev.lanestep.Optimizer;
import dev.lanestep.RmsProp;
import dev.lanestep.Rule;
import dev.lanestep.Sgd;
import dev.lanestep.reference.Algorithm;
import dev.lanestep.reference.Option;
import dev.lanestep.reference.RuleTable;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.DoubleFunction;
import org.junit.jupiter.api.Test;

/** Rules are values, and their options are checked when an optimizer is built. */
class RuleTest {
  private static final Map<String, DoubleFunction<Rule>> FRACTIONS = options(Option.Kind.FRACTION);
  private static final Map<String, DoubleFunction<Rule>> AMOUNTS = options(Option.Kind.AMOUNT);
  private static final Map<String, DoubleFunction<Rule>> EPSILONS = options(Option.Kind.EPSILON);

  /** Every rule's options of one kind, under the names that messages give them. */
  private static Map<String, DoubleFunction<Rule>> options(Option.Kind kind) {
    Map<String, DoubleFunction<Rule>> options = new TreeMap<>();
    for (Algorithm algorithm : Algorithm.values()) {
      String rule = algorithm.libraryDefaults().getClass().getSimpleName();
      for (Option option : algorithm.options().keySet()) {
        boolean hasOwnRange = option == Option.BETA1 && algorithm.defaults().hasOwnAverage();
        if (option.kind == kind && !hasOwnRange) {
          options.put(rule + ": " + option.label, x -> algorithm.defaults().with(option, x).rule());
        }
      }
    }
    assertThat(options).isNotEmpty();
    return options;
  }

  @Test
  void optionsAreRefusedOutsideTheirRangesAndWorkAtTheirEnds() {
    checkRange(FRACTIONS, List.of(0.0, 0.999999), List.of(-1e-9, 1.0, NaN));
    checkRange(AMOUNTS, List.of(0.0, 1e30), List.of(-1e-9, 2e30, POSITIVE_INFINITY, NaN));
    checkRange(options(Option.Kind.EXPONENT), List.of(0.0, -1e30), List.of(1e-9, -2e30, NaN));
    checkRange(options(Option.Kind.THRESHOLD), List.of(1.0, 1e30), List.of(0.999, 2e30, NaN));
    checkRange(EPSILONS, List.of(1e-16, 1e30), List.of(0.0, -1.0, 2e30, NaN));
  }

  private static void checkRange(
      Map<String, DoubleFunction<Rule>> options, List<Double> good, List<Double> bad) {
    options.forEach(
        (name, rule) -> {
          good.forEach(value -> assertHarmless(Storage.FLOAT, rule.apply(value)));
          for (double value : bad) {
            refused(builder(Storage.FLOAT, rule.apply(value)), name + " must be", "is " + value);
          }
        });
  }

  @Test
  void anEpsilonThatWouldRoundToZeroIsRefused() {
    for (DoubleFunction<Rule> rule : EPSILONS.values()) {
      refused(builder(Storage.FLOAT, rule.apply(1e-46)), "\"w\"", "would round to zero in float");
      refused(builder(Storage.DOUBLE, rule.apply(1e-320)), "would round to zero in double");
      assertHarmless(Storage.DOUBLE, rule.apply(1e-46));
    }
    // What counts is epsilon after the first step's bias correction has been folded into it.
    Adam adam = Adam.defaults().withEpsilon(1e-36).withEpsilonPlacement(INSIDE_ROOT);
    refused(builder(Storage.FLOAT, adam), "round to zero");
    assertHarmless(Storage.FLOAT, adam.withBiasCorrection(false));
  }

  @Test
  void optionsThatDoNotGoTogetherAreRefused() {
    Sgd nesterov = Sgd.defaults().withNesterov(true);
    Map.of(
            nesterov,
            "nesterov needs a momentum above 0",
            nesterov.withMomentum(0.9).withAveragedMomentum(true),
            "nesterov does not go with averagedMomentum",
            AdaGrad.defaults().withEpsilonPlacement(BEFORE_CORRECTION),
            "AdaGrad: epsilonPlacement must be OUTSIDE_ROOT or INSIDE_ROOT",
            RmsProp.defaults().withEpsilonPlacement(BEFORE_CORRECTION),
            "RmsProp: epsilonPlacement must be OUTSIDE_ROOT or INSIDE_ROOT",
            RmsProp.defaults().withCentered(true),
            "centered needs FULL state",
            AdamW.defaults().withAmsGrad(true),
            "AdamW: amsGrad needs FULL state")
        .forEach((rule, phrase) -> refused(builder(Storage.BFLOAT16, rule), phrase));
  }

  @Test
  void rulesAreEqualExactlyWhenTheirKindAndOptionsAre() {
    List<Rule> rules = RuleTable.rules();
    List<Rule> again = RuleTable.rules();
    assertThat(rules).isEqualTo(again).hasSameHashCodeAs(again).doesNotHaveDuplicates();
    assertThat(rules.stream().map(Rule::hashCode)).doesNotHaveDuplicates();
    assertThat(AdamW.defaults().withWeightDecay(0)).isNotEqualTo(Adam.defaults());
    assertThat(Adam.defaults().withEpsilon(1).withAmsGrad(true))
        .isEqualTo(Adam.defaults().withAmsGrad(true).withEpsilon(1));
  }

  @Test
  void changingAnOptionLeavesTheOriginal() {
    Sgd plain = Sgd.defaults();
    assertThat(plain.withMomentum(0.9))
        .hasToString(
            "Sgd{momentum=0.9, nesterov=false, averagedMomentum=false, rateInMomentum=false, weightDecay=0.0}");
    assertThat(plain).isEqualTo(Sgd.defaults());
  }

  @Test
  void optimizersThatShareARuleShareNoState() {
    Rule rule = Adam.defaults();
    for (double gradient : new double[] {1, -1}) {
      Layer layer = new Layer(Storage.FLOAT, 0);
      layer.fillGradient(gradient);
      layer.optimizer(rule, 0.1).build().step();
      Numbers.assertAll(layer.weights(), -0.1 * gradient);
    }
  }

  /** With weights and gradients of zero, only a division by zero could move anything. */
  private static void assertHarmless(Storage storage, Rule rule) {
    Layer layer = new Layer(storage, 0);
    layer.optimizer(rule, 0.1).build().step();
    Numbers.assertAll(layer.weights(), 0);
  }

  private static Optimizer.Builder builder(Storage storage, Rule rule) {
    return new Layer(storage, 0).optimizer(rule, 0.1);
  }
}
