package dev.lanestep.fuzz;

import static dev.lanestep.fuzz.Feature.ACCUMULATION;
import static dev.lanestep.fuzz.Feature.BFLOAT16;
import static dev.lanestep.fuzz.Feature.BUFFERS;
import static dev.lanestep.fuzz.Feature.CHECKPOINTS;
import static dev.lanestep.fuzz.Feature.CLIPPING;
import static dev.lanestep.fuzz.Feature.CONCURRENT_CALLS;
import static dev.lanestep.fuzz.Feature.DOUBLE;
import static dev.lanestep.fuzz.Feature.FAILURES;
import static dev.lanestep.fuzz.Feature.FINE_TUNING;
import static dev.lanestep.fuzz.Feature.FREEZING;
import static dev.lanestep.fuzz.Feature.GROUPS;
import static dev.lanestep.fuzz.Feature.MATRICES;
import static dev.lanestep.fuzz.Feature.NON_FINITE;
import static dev.lanestep.fuzz.Feature.PARTIAL_STEPS;
import static dev.lanestep.fuzz.Feature.RATE_SCALES;
import static dev.lanestep.fuzz.Feature.ROWS;
import static dev.lanestep.fuzz.Feature.SCHEDULES;
import static dev.lanestep.fuzz.Feature.SLICES;
import static dev.lanestep.fuzz.Feature.STEERING;
import static dev.lanestep.fuzz.Feature.VALUE_CLIPPING;
import static dev.lanestep.fuzz.Feature.ZEROING;
import static org.assertj.core.api.Assertions.assertThat;

import dev.lanestep.reference.RuleSpec;
import dev.lanestep.reference.RuleTable;
import java.util.Set;
import java.util.SplittableRandom;
import net.jqwik.api.EdgeCasesMode;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.PropertyDefaults;
import net.jqwik.api.ShrinkingMode;

/** Each try runs every row of the table. The fuzzer shrinks a failure, so jqwik need not. */
@PropertyDefaults(tries = 2, shrinking = ShrinkingMode.OFF, edgeCases = EdgeCasesMode.NONE)
class ReferencePropertiesTest {
  @Property(seed = "1")
  void floats(@ForAll long seed) {
    everyRowFollowsTheReference(seed);
  }

  @Property(seed = "2")
  void doubles(@ForAll long seed) {
    everyRowFollowsTheReference(seed, DOUBLE);
  }

  @Property(seed = "3")
  void bfloat16State(@ForAll long seed) {
    everyRowFollowsTheReference(seed, BFLOAT16);
  }

  @Property(seed = "4")
  void clipping(@ForAll long seed) {
    everyRowFollowsTheReference(seed, CLIPPING, DOUBLE);
  }

  @Property(seed = "5")
  void weightedAccumulation(@ForAll long seed) {
    everyRowFollowsTheReference(seed, ACCUMULATION, DOUBLE);
  }

  @Property(seed = "6")
  void schedules(@ForAll long seed) {
    everyRowFollowsTheReference(seed, SCHEDULES);
  }

  @Property(seed = "7")
  void badGradients(@ForAll long seed) {
    everyRowFollowsTheReference(seed, NON_FINITE, DOUBLE, SCHEDULES);
  }

  @Property(seed = "8")
  void badGradientsThatAreAccumulatedAndClipped(@ForAll long seed) {
    everyRowFollowsTheReference(seed, NON_FINITE, ACCUMULATION, CLIPPING, DOUBLE);
  }

  @Property(seed = "9")
  void zeroing(@ForAll long seed) {
    everyRowFollowsTheReference(seed, ZEROING, NON_FINITE);
  }

  @Property(seed = "10")
  void zeroingWithAccumulation(@ForAll long seed) {
    everyRowFollowsTheReference(seed, ZEROING, NON_FINITE, ACCUMULATION);
  }

  @Property(seed = "11")
  void groupsUnderOneClip(@ForAll long seed) {
    everyRowFollowsTheReference(seed, GROUPS, CLIPPING, SCHEDULES, DOUBLE);
  }

  @Property(seed = "12")
  void freezing(@ForAll long seed) {
    everyRowFollowsTheReference(seed, FREEZING, CLIPPING, ZEROING, SCHEDULES);
  }

  @Property(seed = "13")
  void freezingAmidMicroBatches(@ForAll long seed) {
    everyRowFollowsTheReference(seed, FREEZING, ACCUMULATION, NON_FINITE);
  }

  @Property(seed = "14")
  void slices(@ForAll long seed) {
    everyRowFollowsTheReference(seed, SLICES, ZEROING, CLIPPING, DOUBLE);
  }

  @Property(seed = "15")
  void sparseRows(@ForAll long seed) {
    everyRowFollowsTheReference(seed, ROWS, DOUBLE);
  }

  @Property(seed = "16")
  void sparseRowsWithBfloat16State(@ForAll long seed) {
    everyRowFollowsTheReference(seed, ROWS, BFLOAT16);
  }

  @Property(seed = "17")
  void sparseRowsThatAreAccumulatedAndClipped(@ForAll long seed) {
    everyRowFollowsTheReference(seed, ROWS, ACCUMULATION, CLIPPING, ZEROING, NON_FINITE);
  }

  @Property(seed = "18", tries = 1)
  void checkpoints(@ForAll long seed) {
    everyRowFollowsTheReference(
        seed, CHECKPOINTS, ACCUMULATION, FREEZING, ROWS, BUFFERS, SCHEDULES);
  }

  @Property(seed = "19")
  void buffers(@ForAll long seed) {
    everyRowFollowsTheReference(seed, BUFFERS, ACCUMULATION, ZEROING, NON_FINITE, DOUBLE);
  }

  @Property(seed = "20")
  void clippingByValue(@ForAll long seed) {
    everyRowFollowsTheReference(seed, VALUE_CLIPPING, ACCUMULATION, CLIPPING, NON_FINITE, ROWS);
  }

  @Property(seed = "21", tries = 1)
  void scaledRates(@ForAll long seed) {
    everyRowFollowsTheReference(seed, RATE_SCALES, GROUPS, SCHEDULES, FREEZING);
  }

  @Property(seed = "22", tries = 1)
  void failures(@ForAll long seed) {
    everyRowFollowsTheReference(seed, FAILURES, SCHEDULES, ACCUMULATION, ZEROING, ROWS);
  }

  @Property(seed = "23", tries = 1)
  void twoThreads(@ForAll long seed) {
    everyRowFollowsTheReference(seed, CONCURRENT_CALLS, FAILURES, SCHEDULES, CHECKPOINTS);
  }

  @Property(seed = "31")
  void shapesAndMatrices(@ForAll long seed) {
    everyRowFollowsTheReference(seed, MATRICES, ACCUMULATION, ZEROING, DOUBLE);
  }

  @Property(seed = "32")
  void stepsOnSomeTensors(@ForAll long seed) {
    everyRowFollowsTheReference(seed, PARTIAL_STEPS, STEERING, SCHEDULES, CLIPPING, ZEROING, ROWS);
  }

  @Property(seed = "33", tries = 1)
  void fineTuning(@ForAll long seed) {
    everyRowFollowsTheReference(seed, FINE_TUNING, CHECKPOINTS, ACCUMULATION, FREEZING, BFLOAT16);
  }

  private static void everyRowFollowsTheReference(long seed, Feature... features) {
    Fuzzer fuzzer = Fuzzer.of(new LanestepSubject());
    SplittableRandom seeds = new SplittableRandom(seed);
    for (RuleSpec row : RuleTable.rows()) {
      Scenario scenario = Generator.scenario(seeds.nextLong(), row, Set.of(features));
      assertThat(fuzzer.check(seed, scenario)).isEmpty();
    }
    assertThat(fuzzer.tally.values - fuzzer.tally.unbounded)
        .as("values with a bound")
        .isGreaterThan(5_000);
  }
}
