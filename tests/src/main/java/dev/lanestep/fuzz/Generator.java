package dev.lanestep.fuzz;

import dev.lanestep.EpsilonPlacement;
import dev.lanestep.Muon.RateAdjustment;
import dev.lanestep.NonFinite;
import dev.lanestep.StatePrecision;
import dev.lanestep.reference.Option;
import dev.lanestep.reference.Precision;
import dev.lanestep.reference.Rate;
import dev.lanestep.reference.RuleSpec;
import dev.lanestep.reference.RuleTable;
import dev.lanestep.reference.Setup;
import dev.lanestep.reference.Setup.Settings;
import dev.lanestep.reference.TensorSpec;
import dev.lanestep.reference.TensorSpec.Group;
import dev.lanestep.reference.TensorSpec.Storage;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.function.Predicate;

/** Turns a seed into a scenario. */
final class Generator {
  /** The library cuts a tensor after this many elements, and then after every {@link #CHUNK}. */
  private static final int FIRST_CHUNK = 4108;

  private static final int CHUNK = 4096;

  /** Enough weights for the library to use a second thread. */
  private static final int THREADED_LENGTH = 50_000;

  /** Enough steps for the library to flush its state at least once. */
  private static final int LONG_RUN = 70;

  private final SplittableRandom random;
  private final Set<Feature> features;
  private final Predicate<RuleSpec> supported;
  private final List<Call> calls = new ArrayList<>();

  private Generator(SplittableRandom random, Set<Feature> features, Predicate<RuleSpec> supported) {
    this.random = random;
    this.features = features;
    this.supported = supported;
  }

  /** A scenario with one of the subject's rules, its options varied, and some of its features. */
  static Scenario anyScenario(long seed, Subject subject) {
    SplittableRandom random = new SplittableRandom(seed);
    Set<Feature> features = EnumSet.noneOf(Feature.class);
    for (Feature feature : Feature.values()) {
      // bfloat16 rules out doubles, so it is drawn less often.
      if (random.nextInt(feature == Feature.BFLOAT16 ? 4 : 2) == 0
          && subject.features().contains(feature)) {
        features.add(feature);
      }
    }
    Generator generator = new Generator(random, features, subject::supports);
    return generator.scenario(generator.rule());
  }

  /** A scenario with this rule and all of these features, but for those that exclude another. */
  static Scenario scenario(long seed, RuleSpec rule, Set<Feature> features) {
    return new Generator(new SplittableRandom(seed), features, any -> true).scenario(rule);
  }

  private Scenario scenario(RuleSpec rule) {
    List<Group> groups = new ArrayList<>(List.of(Group.NONE));
    if (uses(Feature.GROUPS)) {
      groups.addAll(
          List.of(new Group(rule(), null), new Group(null, rate()), new Group(rule(), rate())));
    }
    if (uses(Feature.RATE_SCALES)) {
      groups.add(new Group(uses(Feature.GROUPS) ? rule() : null, null, pick(0.0, 0.1, 0.5, 3.0)));
    }
    List<RuleSpec> rules =
        groups.stream().map(group -> Objects.requireNonNullElse(group.rule(), rule)).toList();
    StatePrecision compact = uses(Feature.INT8) ? StatePrecision.INT8 : StatePrecision.BFLOAT16;
    StatePrecision state =
        uses(Feature.BFLOAT16) && rules.stream().allMatch(each -> each.allows(compact))
            ? compact
            : StatePrecision.FULL;
    boolean clamps =
        uses(Feature.VALUE_CLIPPING) && rules.stream().allMatch(RuleSpec::allowsClipValue);
    List<TensorSpec> tensors = new ArrayList<>();
    for (int i = random.nextInt(uses(Feature.GROUPS) ? 2 : 1, 5); i > 0; i--) {
      boolean doubles = uses(Feature.DOUBLE) && state == StatePrecision.FULL && !oneIn(4);
      Precision precision = doubles ? Precision.DOUBLE : Precision.FLOAT;
      Group group = Dice.pickFrom(random, groups);
      RuleSpec own = Objects.requireNonNullElse(group.rule(), rule);
      TensorSpec tensor;
      do {
        tensor = tensor("t" + tensors.size(), precision, group, own.needsWholeTensors());
      } while (!own.suits(tensor));
      tensors.add(tensor);
    }
    boolean small = tensors.stream().mapToInt(TensorSpec::length).sum() < 200;
    calls.add(setWeights());
    for (int round = small && oneIn(8) ? LONG_RUN : random.nextInt(2, small ? 12 : 5);
        round > 0;
        round--) {
      addRound(tensors);
    }
    if (uses(Feature.CONCURRENT_CALLS)) {
      addRace(small);
    }
    return new Scenario(new Setup(rule, rate(), settings(state, clamps), tensors), calls);
  }

  private RuleSpec rule() {
    List<RuleSpec> rows = RuleTable.rows().stream().filter(supported).toList();
    if (rows.isEmpty()) {
      throw new IllegalArgumentException("the subject supports no row of the RuleTable");
    }
    RuleSpec rule = Dice.pickFrom(random, rows);
    for (Option option : Option.values()) {
      if (rule.has(option) && oneIn(4)) {
        RuleSpec varied = rule.with(option, value(option, random));
        rule = varied.isConsistent() && supported.test(varied) ? varied : rule;
      }
    }
    return rule;
  }

  static Object value(Option option, SplittableRandom random) {
    return switch (option.kind) {
      case FLAG -> random.nextBoolean();
      case FRACTION -> Dice.pick(random, 0.0, 0.5, 0.99, 0.9999, random.nextDouble(0.999));
      case AMOUNT -> Dice.pick(random, 0.0, 1e-4, 0.1, 2.0);
      case EXPONENT -> Dice.pick(random, 0.0, -0.1, -0.5, -1.0, -30.0);
      case THRESHOLD -> Dice.pick(random, 1.0, 1.1, 2.0, 1e6);
      case COUNT -> random.nextInt(1, 8);
      case ADJUSTMENT -> Dice.pick(random, RateAdjustment.values());
      case EPSILON ->
          random.nextInt(4) == 0
              ? Dice.pick(random, 1e-30, 1e-18, 1e-16)
              : Dice.pick(random, 1e-13, 1e-12, 1e-6, 1e-3, 1.0);
      case PLACEMENT -> Dice.pick(random, EpsilonPlacement.values());
    };
  }

  private Rate rate() {
    double initial = oneIn(20) ? pick(0.0, 1e-9, 100.0) : pick(1e-3, 0.1, 1.0);
    return new Rate(initial, uses(Feature.SCHEDULES) ? pick(0.0, 0.8, 0.95, 1.1) : 1);
  }

  private Settings settings(StatePrecision state, boolean clamps) {
    return new Settings(
        uses(Feature.CLIPPING) ? pick(1e-6, 0.01, 1.0, 1.0, 1e3, 1e20) : Double.POSITIVE_INFINITY,
        clamps ? pick(1e-9, 1e-3, 0.3, 1.0, 1e10, 1e20) : Double.POSITIVE_INFINITY,
        uses(Feature.ZEROING),
        uses(Feature.NON_FINITE) ? pick(NonFinite.values()) : NonFinite.FAIL,
        state,
        uses(Feature.THREADS) ? pick(2, 3, 8) : 1,
        uses(Feature.AVERAGING) && !oneIn(3) ? pick(0.0, 0.3, 0.9, 0.9999) : null);
  }

  private TensorSpec tensor(String name, Precision precision, Group group, boolean shapeMatters) {
    if (uses(Feature.ROWS) && !oneIn(3)) {
      boolean wide = oneIn(30);
      int width = wide ? nearChunkBorder() : pick(1, 3, 8, 17, 64);
      int rows = wide ? 2 : oneIn(15) ? 2 * CHUNK / width : random.nextInt(1, 9);
      return new TensorSpec(name, precision, Storage.ROWS, rows, width, group);
    }
    Storage storage = uses(Feature.SLICES) && !oneIn(4) ? Storage.SLICE : Storage.ARRAY;
    if (uses(Feature.BUFFERS) && !oneIn(3)) {
      storage = Dice.pickFrom(random, Storage.buffers());
    }
    if ((shapeMatters || uses(Feature.MATRICES)) && !oneIn(3)) {
      int width = oneIn(30) ? nearChunkBorder() : pick(1, 3, 17, 64, 100);
      int rows =
          width > CHUNK / 2
              ? 2
              : oneIn(20) ? 2 * CHUNK / width : random.nextInt(shapeMatters ? 9 : 5);
      return new TensorSpec(
          name,
          precision,
          oneIn(3) || !uses(Feature.MATRICES) ? storage : Storage.MATRIX,
          rows,
          width,
          group);
    }
    return new TensorSpec(name, precision, storage, length(), 1, group);
  }

  private int length() {
    if (uses(Feature.THREADS) && oneIn(100)) {
      return THREADED_LENGTH + random.nextInt(CHUNK);
    }
    return oneIn(30) ? nearChunkBorder() : random.nextInt(pick(4, 20, 70, 70, 300));
  }

  private int nearChunkBorder() {
    return pick(CHUNK, FIRST_CHUNK, FIRST_CHUNK, FIRST_CHUNK + CHUNK) + random.nextInt(-2, 3);
  }

  /** Adds one step, and what leads up to it. */
  private void addRound(List<TensorSpec> tensors) {
    if (oneIn(3)) {
      calls.add(setWeights());
    }
    addInterruption(tensors);
    if (uses(Feature.ACCUMULATION) && !oneIn(8)) {
      for (int batch = pick(1, 2, 2, 2, 3, 5); batch > 0; batch--) {
        addBackward();
        addDisturbed(new Call.Accumulate(batchWeight()));
        if (oneIn(3)) {
          addInterruption(tensors);
        }
      }
    } else {
      addBackward();
    }
    if (uses(Feature.FAILURES) && uses(Feature.SCHEDULES) && oneIn(3)) {
      calls.add(new Call.FailingStep(pick(Mishap.values()), pick(0, 0, 0, 1)));
    }
    addDisturbed(step());
    if (uses(Feature.ACCUMULATION) && oneIn(4)) {
      addFlushes(tensors);
    }
  }

  /** Adds steps with nothing accumulated, some of them after new gradients. */
  private void addFlushes(List<TensorSpec> tensors) {
    for (int flush = random.nextInt(1, 4); flush > 0; flush--) {
      if (oneIn(2)) {
        calls.add(new Call.Backward(pick(Values.ORDINARY, Values.LONE, Values.ZERO), seed()));
      }
      if (oneIn(4)) {
        addInterruption(tensors);
      }
      calls.add(step());
    }
  }

  private Call step() {
    return uses(Feature.PARTIAL_STEPS) && !oneIn(3)
        ? new Call.PartialStep(pick(0, 1, seed()))
        : new Call.Step();
  }

  /** A race repeats all calls before it, so a scenario has only one. */
  private void addRace(boolean small) {
    addBackward();
    Call call = uses(Feature.ACCUMULATION) && !oneIn(3) ? new Call.Accumulate(1) : new Call.Step();
    if (uses(Feature.ACCUMULATION)) {
      calls.add(new Call.Accumulate(3));
    }
    calls.add(new Call.FromTwoThreads(call, random.nextInt(2, small ? 17 : 7), seed()));
  }

  private void addDisturbed(Call call) {
    boolean onFile = call instanceof Call.Save || call instanceof Call.Load;
    if (uses(Feature.FAILURES) && oneIn(onFile ? 2 : 8)) {
      int micros = oneIn(2) ? 0 : (int) Dice.magnitude(random, 2, onFile ? 3000 : 100);
      calls.add(new Call.Interrupted(call, micros));
    } else {
      calls.add(call);
    }
  }

  private void addBackward() {
    if (oneIn(10)) {
      return; // The call then meets the gradients that the last one left.
    }
    Values values =
        uses(Feature.NON_FINITE) && oneIn(5)
            ? pick(Values.HUGE, Values.SPOILED)
            : oneIn(2)
                ? Values.ORDINARY
                : pick(Values.ZERO, Values.TINY, Values.STEADY, Values.AWKWARD, Values.VANISHING);
    calls.add(new Call.Backward(values, seed()));
  }

  private void addInterruption(List<TensorSpec> tensors) {
    if (uses(Feature.FREEZING) && oneIn(2)) {
      calls.add(new Call.ToggleFrozen(Dice.pickFrom(random, tensors).name()));
    }
    if (uses(Feature.AVERAGING) && oneIn(2)) {
      calls.add(new Call.Evaluate(uses(Feature.CHECKPOINTS) && oneIn(2)));
    }
    if (uses(Feature.STEERING) && oneIn(2)) {
      calls.add(
          Dice.<Call>pick(
              random,
              new Call.RestartSchedule(),
              new Call.SetRateScale(pick(0.0, 0.3, 0.3, 1.0, 2.0, -1.0, Double.NaN)),
              new Call.ResetState(Dice.pickFrom(random, tensors).name())));
    }
    if (uses(Feature.CHECKPOINTS) && uses(Feature.FINE_TUNING) && oneIn(2)) {
      calls.add(
          Dice.<Call>pick(
              random,
              new Call.Retune(seed()),
              new Call.ExchangeWeights(),
              new Call.LoadWeights(),
              new Call.LoadMatching(Dice.pickFrom(random, tensors).name())));
    }
    if (uses(Feature.CHECKPOINTS) && oneIn(2)) {
      if (uses(Feature.FAILURES) && oneIn(4)) {
        calls.add(new Call.FailingSave());
      }
      addDisturbed(
          Dice.<Call>pick(
              random,
              new Call.Save(),
              new Call.Load(),
              new Call.Restart(),
              new Call.LoadDamaged(seed())));
    }
  }

  private double batchWeight() {
    return oneIn(10)
        ? pick(0.0, 0.0, 1e-25, 1e25, -1.0, Double.NaN, Double.POSITIVE_INFINITY)
        : pick(1.0, 1.0, 3.0, 32.0, 0.37);
  }

  private Call setWeights() {
    return new Call.SetWeights(
        pick(Values.ZERO, Values.ZERO, Values.ORDINARY, Values.ORDINARY, Values.AWKWARD), seed());
  }

  private int seed() {
    return random.nextInt(1_000_000);
  }

  private boolean uses(Feature feature) {
    return features.contains(feature);
  }

  private boolean oneIn(int odds) {
    return random.nextInt(odds) == 0;
  }

  @SafeVarargs
  private <T> T pick(T... choices) {
    return Dice.pick(random, choices);
  }
}
