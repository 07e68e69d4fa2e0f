package dev.lanestep.fuzz;

import static dev.lanestep.fuzz.Values.AWKWARD;
import static dev.lanestep.fuzz.Values.ORDINARY;
import static dev.lanestep.fuzz.Values.TINY;
import static dev.lanestep.fuzz.Values.ZERO;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.lanestep.EpsilonPlacement;
import dev.lanestep.Muon.RateAdjustment;
import dev.lanestep.StatePrecision;
import dev.lanestep.StepResult;
import dev.lanestep.reference.Option;
import dev.lanestep.reference.Precision;
import dev.lanestep.reference.Rate;
import dev.lanestep.reference.RuleSpec;
import dev.lanestep.reference.RuleTable;
import dev.lanestep.reference.Setup;
import dev.lanestep.reference.TensorSpec;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** The tolerances are tight: slightly wrong rules fail on their weights alone, state unseen. */
class ToleranceTest {
  /** It changes, as at a constant rate it makes no difference where momentum takes it in. */
  private static final Rate RATE = new Rate(0.1, 0.95);

  /** Enough weights for a slightly wrong option to turn the sign of one. */
  private static final int LENGTH = 64;

  static List<RuleSpec> rows() {
    return RuleTable.rows();
  }

  @ParameterizedTest
  @MethodSource("rows")
  void anUpdateThatIsOffInItsLastDigitsFails(RuleSpec row) {
    // Muon's five iterations amplify roundings 485 times. Its row with two is held to the usual.
    double scale =
        row.has(Option.ITERATIONS) && (Integer) row.value(Option.ITERATIONS) > 2 ? 1_000 : 1;
    assertFails(scenario(row, Precision.FLOAT, StatePrecision.FULL), withRateOffBy(1e-5 * scale));
    assertFails(scenario(row, Precision.DOUBLE, StatePrecision.FULL), withRateOffBy(1e-12 * scale));
    if (row.allowsBfloat16()) {
      assertFails(scenario(row, Precision.FLOAT, StatePrecision.BFLOAT16), withRateOffBy(1e-2));
    }
  }

  /** Among these are a dropped bias correction, and each wrong placement of epsilon. */
  @ParameterizedTest
  @MethodSource("rows")
  void anyOneWrongOptionFails(RuleSpec row) {
    for (Option option : row.algorithm().options().keySet()) {
      for (RuleSpec wrong : neighbours(row, option)) {
        for (Precision precision : Precision.values()) {
          assertFails(scenario(row, precision, StatePrecision.FULL), setup -> setup.with(wrong));
        }
      }
    }
  }

  private static List<RuleSpec> neighbours(RuleSpec row, Option option) {
    Stream<?> values =
        switch (option.kind) {
          case FRACTION, EPSILON -> Stream.of(nudged(row.number(option), 0));
          case AMOUNT -> Stream.of(nudged(row.number(option), 5e-3));
          case EXPONENT, THRESHOLD -> Stream.of(row.number(option) * 1.01);
          case COUNT -> Stream.of((Integer) row.value(option) + 1);
          case ADJUSTMENT ->
              Arrays.stream(RateAdjustment.values()).filter(other -> other != row.value(option));
          case FLAG -> Stream.of(!row.flag(option));
          case PLACEMENT ->
              Arrays.stream(EpsilonPlacement.values()).filter(other -> other != row.placement());
        };
    return values
        .map(value -> row.with(option, value))
        .filter(other -> other.isConsistent() && matters(row, option, other))
        .toList();
  }

  /** A hundredth off, unless the value is so small that this could not show in a float. */
  private static double nudged(double value, double small) {
    return value <= small ? value + 1e-3 : value * 0.99;
  }

  private static boolean matters(RuleSpec row, Option option, RuleSpec other) {
    return switch (option) {
      // Epsilon vanishes beside a sum that starts high.
      case EPSILON -> !row.changed().containsKey(Option.INITIAL_ACCUMULATOR);
      case RATE_POWER -> false; // It needs a rate that rises, as OptaxTest has.
      case PLACEMENT ->
          matters(row, Option.EPSILON, other)
              && (other.placement() != EpsilonPlacement.BEFORE_CORRECTION
                  || !row.has(Option.BIAS_CORRECTION)
                  || row.flag(Option.BIAS_CORRECTION));
      default -> !option.isIdleIn(row);
    };
  }

  private static UnaryOperator<Setup> withRateOffBy(double error) {
    return setup -> setup.with(new Rate(RATE.initial() * (1 + error), RATE.factor()));
  }

  private static void assertFails(Scenario scenario, UnaryOperator<Setup> fault) {
    Trial.run(weightsOnly(UnaryOperator.identity()), scenario, new Tally());
    assertThatThrownBy(
            () -> Trial.run(weightsOnly(fault), scenario, new Tally()),
            "%s",
            fault.apply(scenario.setup()))
        .isInstanceOfSatisfying(Mismatch.class, m -> assertThat(m.kind).isEqualTo("weight"));
  }

  private static Subject weightsOnly(UnaryOperator<Setup> fault) {
    return (setup, tensors) -> {
      Driver real = new LanestepDriver(fault.apply(setup), tensors);
      AtomicLong steps = new AtomicLong();
      return () ->
          new StepResult(real.step().applied(), Double.NaN, RATE.rate(steps.getAndIncrement()));
    };
  }

  /** Gradients near epsilon, ordinary, awkward and none; from weights of 0 and from others. */
  private static Scenario scenario(RuleSpec row, Precision precision, StatePrecision state) {
    List<Call> calls = new ArrayList<>();
    // RAdam has no use for epsilon before its sixth step.
    List<Values> run = new ArrayList<>(Collections.nCopies(7, TINY));
    run.addAll(List.of(ORDINARY, ORDINARY, ORDINARY, ORDINARY, AWKWARD, ZERO));
    for (Values weights : List.of(ZERO, ORDINARY)) {
      for (Values gradients : run) {
        calls.add(new Call.SetWeights(weights, calls.size()));
        calls.add(new Call.Backward(gradients, calls.size()));
        calls.add(new Call.Step());
      }
    }
    int width = row.needsWholeTensors() ? 32 : 1;
    TensorSpec tensor =
        new TensorSpec(
            "t", precision, TensorSpec.Storage.ARRAY, LENGTH / width, width, TensorSpec.Group.NONE);
    Setup.Settings settings = Setup.Settings.PLAIN.withStatePrecision(state);
    return new Scenario(new Setup(row, RATE, settings, List.of(tensor)), calls);
  }
}
