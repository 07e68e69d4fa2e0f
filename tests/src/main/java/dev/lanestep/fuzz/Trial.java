package dev.lanestep.fuzz;

import dev.lanestep.reference.ReferenceOptimizer;
import dev.lanestep.reference.Setup;
import dev.lanestep.reference.TensorSpec;
import dev.lanestep.reference.TensorSpec.Storage;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.SplittableRandom;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import java.util.function.DoubleUnaryOperator;
import java.util.logging.Level;
import java.util.logging.Logger;

/** Makes a scenario's calls on a subject and on the reference, and compares them after each. */
final class Trial {
  /** Long enough for a second thread to arrive in the middle of a step. */
  private static final long PAUSE_NANOS = 50_000;

  private final Subject subject;
  private final Setup setup;
  private final List<Tensor> tensors;
  private final Driver driver;
  private final ReferenceOptimizer reference;
  private final Inspector inspector;
  private final StepJudge steps;
  private final CheckpointCalls checkpoints;
  private final List<Call> past = new ArrayList<>();
  private final List<Long> fingerprints = new ArrayList<>();

  private Trial(Subject subject, Setup setup, CheckpointFiles files, Tally tally) {
    this.subject = subject;
    this.setup = setup;
    Memory memory = new Memory(setup.tensors());
    this.tensors = memory.tensors();
    try {
      this.driver = subject.start(setup, tensors);
    } catch (RuntimeException e) {
      throw new Mismatch("building the optimizer", e);
    }
    this.reference = new ReferenceOptimizer(setup);
    this.inspector = new Inspector(memory, driver, reference, tally);
    this.steps = new StepJudge(setup.settings(), reference, inspector);
    this.checkpoints =
        new CheckpointCalls(subject, setup, tensors, driver, reference, inspector, files);
  }

  /**
   * Runs a scenario.
   *
   * @return for each step, a hash of all bits that the subject has shown so far
   * @throws Mismatch if the subject strays from the reference
   */
  static List<Long> run(Subject subject, Scenario scenario, Tally tally) {
    Setup setup = scenario.setup();
    if (setup.mayBeRefused()
        && Outcome.of(() -> subject.start(setup, new Memory(setup.tensors()).tensors()))
            .threw(IllegalArgumentException.class)) {
      return List.of();
    }
    Logger loads = Logger.getLogger("dev.lanestep.load"); // Its lines would bury the findings.
    Level level = loads.getLevel();
    loads.setLevel(Level.OFF);
    try (CheckpointFiles files = new CheckpointFiles()) {
      Trial trial = new Trial(subject, setup, files, tally);
      trial.makeAll(scenario.calls());
      return trial.fingerprints;
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    } finally {
      loads.setLevel(level);
    }
  }

  private void makeAll(List<Call> calls) {
    for (Call call : calls) {
      String place = "call " + (past.size() + 1);
      try {
        make(call, Caller.PLAINLY);
      } catch (Mismatch mismatch) {
        throw new Mismatch(place, mismatch);
      } catch (IOException | RuntimeException e) {
        throw new Mismatch(place, e);
      }
      past.add(call);
    }
  }

  private void make(Call call, Caller caller) throws IOException {
    if (call instanceof Call.SetWeights set) {
      setWeights(set);
    } else if (call instanceof Call.Backward backward) {
      backward(backward);
    } else if (call instanceof Call.Interrupted interrupted) {
      make(interrupted.call(), each -> Interrupter.during(interrupted.micros(), each));
    } else if (call instanceof Call.FromTwoThreads race) {
      race(race);
    } else if (call instanceof Call.FailingStep failing) {
      failingStep(failing);
    } else if (call instanceof Call.Step
        || call instanceof Call.PartialStep
        || call instanceof Call.Accumulate) {
      judge(call, caller.make(() -> train(call)));
    } else {
      change(call, caller);
      inspector.inspect(false);
    }
  }

  private void change(Call call, Caller caller) throws IOException {
    if (call instanceof Call.ToggleFrozen toggle) {
      setup.indexOf(toggle.tensor()).ifPresent(this::toggleFrozen);
    } else if (call instanceof Call.ResetState reset) {
      setup.indexOf(reset.tensor()).ifPresent(driver::resetState);
      setup.indexOf(reset.tensor()).ifPresent(reference::resetState);
    } else if (call instanceof Call.Evaluate evaluate) {
      evaluate(evaluate.saves());
    } else if (call instanceof Call.RestartSchedule) {
      driver.restartSchedule();
      reference.restartSchedule();
    } else if (call instanceof Call.SetRateScale set) {
      expect(
          reference.setRateScale(set.scale()),
          IllegalArgumentException.class,
          Outcome.of(() -> driver.setRateScale(set.scale())));
    } else {
      checkpoints.make(call, caller);
    }
  }

  private void evaluate(boolean saves) throws IOException {
    if (!reference.averages()) {
      Outcome.of(driver::useAveragedWeights).mustThrow(IllegalStateException.class);
      return;
    }
    Runnable close = driver.useAveragedWeights();
    Outcome.of(driver::step).mustThrow(IllegalStateException.class);
    if (saves) {
      checkpoints.make(new Call.Save(), Caller.PLAINLY);
    }
    inspector.inspectAveragedWeights();
    close.run();
  }

  private void setWeights(Call.SetWeights call) {
    for (int t = 0; t < tensors.size(); t++) {
      TensorSpec spec = tensors.get(t).spec();
      double[] values =
          call.values().draw(spec.precision(), spec.length(), random(call.seed(), spec));
      tensors.get(t).weights().write(values);
      Arrays.setAll(reference.tensor(t).weights(), i -> spec.precision().exact(values[i]));
    }
  }

  private void backward(Call.Backward call) {
    for (int t = 0; t < tensors.size(); t++) {
      TensorSpec spec = tensors.get(t).spec();
      SplittableRandom random = random(call.seed(), spec);
      if (spec.storage() == Storage.ROWS) {
        int[] rows = random.ints(random.nextInt(spec.rows() + 2), 0, spec.rows()).toArray();
        double[] values = call.values().draw(spec.precision(), rows.length * spec.width(), random);
        reference.tensor(t).setRows(rows, values);
        driver.setRows(t, rows, values);
      } else {
        double[] values = call.values().draw(spec.precision(), spec.length(), random);
        reference.tensor(t).setGradient(values);
        tensors.get(t).gradient().write(values);
      }
    }
  }

  /** Seeded by name, so that a tensor keeps its values when shrinking removes another. */
  private static SplittableRandom random(int seed, TensorSpec spec) {
    return new SplittableRandom(((long) spec.name().hashCode() << 32) + seed);
  }

  /** Accumulates or steps. */
  private Outcome train(Call call) {
    if (call instanceof Call.PartialStep partial) {
      return Outcome.returning(() -> driver.stepOn(used(partial)));
    }
    return call instanceof Call.Accumulate accumulate
        ? Outcome.of(() -> driver.accumulate(accumulate.weight()))
        : Outcome.returning(driver::step);
  }

  /** The last tensor first, and each never, once or twice. */
  private List<Integer> used(Call.PartialStep call) {
    List<Integer> used = new ArrayList<>();
    for (int t = tensors.size() - 1; t >= 0; t--) {
      int times = Dice.pick(random(call.seed(), tensors.get(t).spec()), 0, 0, 1, 1, 2);
      used.addAll(Collections.nCopies(times, t));
    }
    return used;
  }

  private void judge(Call call, Outcome outcome) {
    if (call instanceof Call.Accumulate accumulate) {
      expect(reference.accumulate(accumulate.weight()), IllegalArgumentException.class, outcome);
      inspector.inspect(false);
    } else {
      steps.judge(
          outcome, t -> !(call instanceof Call.PartialStep partial) || used(partial).contains(t));
      inspector.inspect(true);
      fingerprints.add(inspector.fingerprint());
    }
  }

  private void failingStep(Call.FailingStep call) {
    AtomicInteger asked = new AtomicInteger();
    driver.interceptRates(
        rate -> asked.getAndIncrement() < call.answers() ? rate : call.mishap().strike());
    Outcome outcome = train(call);
    driver.interceptRates(DoubleUnaryOperator.identity());
    if (asked.get() > 0 && !reference.followsASchedule()) {
      throw new Mismatch("schedule", "one was asked that no tensor follows");
    }
    if (asked.get() > call.answers()) {
      outcome.mustThrow(call.mishap().thrown());
      inspector.inspect(false);
    } else {
      judge(call, outcome);
    }
  }

  private void race(Call.FromTwoThreads race) throws IOException {
    List<Outcome> outcomes = new ArrayList<>();
    List<Snapshot> moments = new ArrayList<>(List.of(Snapshot.of(setup, tensors, driver)));
    for (int i = 0; i < race.times(); i++) {
      outcomes.add(train(race.call()));
      judge(race.call(), outcomes.get(i));
      moments.add(Snapshot.of(setup, tensors, driver));
    }
    make(new Call.Step(), Caller.PLAINLY);
    var expected = new Race.Expected(outcomes, moments, Snapshot.of(setup, tensors, driver));
    try (CheckpointFiles others = new CheckpointFiles()) {
      Trial second = new Trial(subject, setup, others, new Tally());
      second.makeAll(past);
      if (subject.features().contains(Feature.FAILURES)) {
        second.driver.interceptRates(Trial::afterAPause);
      }
      Path directory = subject.features().contains(Feature.CHECKPOINTS) ? others.directory() : null;
      new Race(setup, second.tensors, second.driver, expected)
          .run(() -> second.train(race.call()), race.seed(), directory);
    }
  }

  private static double afterAPause(double rate) {
    LockSupport.parkNanos(PAUSE_NANOS);
    return rate;
  }

  private void toggleFrozen(int t) {
    boolean frozen = !reference.tensor(t).isFrozen();
    expect(
        reference.setFrozen(t, frozen),
        IllegalStateException.class,
        Outcome.of(() -> driver.setFrozen(t, frozen)));
  }

  private static void expect(
      boolean accepted, Class<? extends Exception> refusal, Outcome outcome) {
    if (accepted) {
      outcome.mustReturn();
    } else {
      outcome.mustThrow(refusal);
    }
  }
}
