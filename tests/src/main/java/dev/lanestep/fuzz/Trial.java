package dev.lanestep.fuzz;

import dev.lanestep.reference.ReferenceOptimizer;
import dev.lanestep.reference.Setup;
import dev.lanestep.reference.TensorSpec;
import dev.lanestep.reference.TensorSpec.Storage;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.SplittableRandom;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import java.util.function.DoubleUnaryOperator;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Makes a scenario's calls on a subject and on the reference, and compares them after each. */
final class Trial {
  /** Long enough for a second thread to arrive in the middle of a step. */
  private static final long PAUSE_NANOS = 50_000;

  /** Makes a call on the subject, plainly or under an interrupt. */
  private interface Caller {
    Outcome make(Supplier<Outcome> call);
  }

  private static final Caller PLAINLY = Supplier::get;

  private final Subject subject;
  private final Setup setup;
  private final List<Tensor> tensors;
  private final Driver driver;
  private final ReferenceOptimizer reference;
  private final Inspector inspector;
  private final StepJudge steps;
  private final CheckpointFiles files;
  private final List<Call> past = new ArrayList<>();
  private final List<Long> fingerprints = new ArrayList<>();
  private @Nullable ReferenceOptimizer saved;

  private Trial(Subject subject, Setup setup, CheckpointFiles files, Tally tally) {
    this.subject = subject;
    this.setup = setup;
    this.files = files;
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
    try (CheckpointFiles files = new CheckpointFiles()) {
      Trial trial = new Trial(subject, setup, files, tally);
      trial.makeAll(scenario.calls());
      return trial.fingerprints;
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private void makeAll(List<Call> calls) {
    for (Call call : calls) {
      String place = "call " + (past.size() + 1);
      try {
        make(call, PLAINLY);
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
    } else if (call instanceof Call.Step || call instanceof Call.Accumulate) {
      judge(call, caller.make(() -> train(call)));
    } else if (call instanceof Call.ToggleFrozen toggle) {
      toggleFrozen(toggle.tensor());
      inspector.inspect(false);
    } else {
      useCheckpoint(call, caller);
      inspector.inspect(false);
    }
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
    return call instanceof Call.Accumulate accumulate
        ? Outcome.of(() -> driver.accumulate(accumulate.weight()))
        : Outcome.returning(driver::step);
  }

  private void judge(Call call, Outcome outcome) {
    if (call instanceof Call.Accumulate accumulate) {
      expect(reference.accumulate(accumulate.weight()), IllegalArgumentException.class, outcome);
      inspector.inspect(false);
    } else {
      steps.judge(outcome);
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
    make(new Call.Step(), PLAINLY);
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

  private void toggleFrozen(String name) {
    int t = setup.tensors().stream().map(TensorSpec::name).toList().indexOf(name);
    if (t >= 0) {
      boolean frozen = !reference.tensor(t).isFrozen();
      expect(
          reference.setFrozen(t, frozen),
          IllegalStateException.class,
          Outcome.of(() -> driver.setFrozen(t, frozen)));
    }
  }

  private void useCheckpoint(Call call, Caller caller) throws IOException {
    if (call instanceof Call.Save) {
      save(files.checkpoint(), caller);
      saved = new ReferenceOptimizer(setup);
      saved.restore(reference);
    } else if (call instanceof Call.FailingSave) {
      Outcome.of(() -> driver.save(files.unwritable())).mustThrow(IOException.class);
    } else if (call instanceof Call.Restart) {
      save(files.scratch(), caller);
      tensors.forEach(tensor -> tensor.weights().write(new double[tensor.spec().length()]));
      driver.restart();
      driver.load(files.scratch());
      reference.restart();
    } else if (saved != null && call instanceof Call.LoadDamaged damage) {
      Path copy = files.scratch();
      Files.write(copy, Damage.inflict(Files.readAllBytes(files.checkpoint()), damage.seed()));
      caller.make(() -> Outcome.of(() -> driver.load(copy))).mustThrow(IOException.class);
    } else if (saved != null) {
      load(caller);
      reference.restore(saved);
    }
  }

  /** If it fails for an interrupt or because the run has diverged, the cause is removed. */
  private void save(Path file, Caller caller) throws IOException {
    byte[] before = contents(file);
    Outcome outcome = caller.make(() -> Outcome.of(() -> driver.save(file)));
    if (outcome.thrown() != null && !Arrays.equals(contents(file), before)) {
      throw new Mismatch("file", "a save that failed has changed it");
    }
    if (outcome.threw(IOException.class)
        && (!caller.equals(PLAINLY)
            || (reference.mayHaveDiverged() && Files.deleteIfExists(file)))) {
      save(file, PLAINLY);
    } else {
      outcome.mustReturn();
    }
  }

  private void load(Caller caller) throws IOException {
    Outcome outcome = caller.make(() -> Outcome.of(() -> driver.load(files.checkpoint())));
    if (outcome.threw(IOException.class) && !caller.equals(PLAINLY)) {
      inspector.inspect(false);
      load(PLAINLY);
    } else {
      outcome.mustReturn();
    }
  }

  private static byte[] contents(Path file) throws IOException {
    return Files.exists(file) ? Files.readAllBytes(file) : new byte[0];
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
