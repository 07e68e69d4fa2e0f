package dev.lanestep.fuzz;

import dev.lanestep.NonFinite;
import dev.lanestep.StepResult;
import dev.lanestep.reference.Interval;
import dev.lanestep.reference.ReferenceOptimizer;
import dev.lanestep.reference.ReferenceOptimizer.Verdict;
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
import org.jspecify.annotations.Nullable;

/** Makes a scenario's calls on a subject and on the reference, and compares them after each. */
final class Trial {
  private interface Action {
    void run() throws IOException;
  }

  private final Setup setup;
  private final List<Tensor> tensors;
  private final Driver driver;
  private final ReferenceOptimizer reference;
  private final Inspector inspector;
  private final CheckpointFiles files;
  private final List<Long> fingerprints = new ArrayList<>();
  private @Nullable ReferenceOptimizer saved;

  private Trial(Subject subject, Setup setup, CheckpointFiles files, Tally tally) {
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
  }

  /**
   * Runs a scenario.
   *
   * @return for each step, a hash of all bits that the subject has shown so far
   * @throws Mismatch if the subject strays from the reference
   */
  static List<Long> run(Subject subject, Scenario scenario, Tally tally) {
    try (CheckpointFiles files = new CheckpointFiles()) {
      Trial trial = new Trial(subject, scenario.setup(), files, tally);
      for (int i = 0; i < scenario.calls().size(); i++) {
        Call call = scenario.calls().get(i);
        try {
          trial.make(call);
        } catch (Mismatch mismatch) {
          throw new Mismatch("call " + (i + 1), mismatch);
        } catch (IOException | RuntimeException e) {
          throw new Mismatch("call " + (i + 1), e);
        }
      }
      return trial.fingerprints;
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private void make(Call call) throws IOException {
    if (call instanceof Call.SetWeights set) {
      setWeights(set);
    } else if (call instanceof Call.Backward backward) {
      backward(backward);
    } else if (call instanceof Call.Step) {
      step();
    } else if (call instanceof Call.Accumulate accumulate) {
      double weight = accumulate.weight();
      expect(
          reference.accumulate(weight),
          IllegalArgumentException.class,
          () -> driver.accumulate(weight));
    } else if (call instanceof Call.ToggleFrozen toggle) {
      toggleFrozen(toggle.tensor());
    } else {
      useCheckpoint(call);
    }
    if (!(call instanceof Call.SetWeights || call instanceof Call.Backward)) {
      inspector.inspect(call instanceof Call.Step);
    }
    if (call instanceof Call.Step) {
      fingerprints.add(inspector.fingerprint());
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

  private void step() throws IOException {
    ReferenceOptimizer.Step expected = reference.nextStep();
    Verdict verdict = expected.verdict();
    if (verdict == Verdict.MISTAKEN) {
      expect(false, IllegalStateException.class, driver::step);
      return;
    }
    boolean throwsOnRefusal = setup.settings().onNonFinite() == NonFinite.FAIL;
    StepResult result;
    try {
      result = driver.step();
    } catch (ArithmeticException refusal) {
      if (!throwsOnRefusal || verdict == Verdict.APPLY || verdict == Verdict.IDLE) {
        throw refusal;
      }
      expected.refuse();
      return;
    }
    boolean allowed =
        switch (verdict) {
          case IDLE, MISTAKEN -> !result.applied();
          case APPLY -> result.applied();
          case REFUSE -> !result.applied() && !throwsOnRefusal;
          case EITHER -> result.applied() || !throwsOnRefusal;
        };
    if (!allowed) {
      throw new Mismatch("outcome", "the step gave " + result + ", but should " + verdict);
    }
    if (verdict != Verdict.IDLE && result.learningRate() != expected.rate()) {
      throw new Mismatch("rate", result.learningRate() + " should be " + expected.rate());
    }
    if (result.applied()) {
      checkNorm(result.gradientNorm(), expected);
      expected.apply();
    } else if (verdict == Verdict.IDLE) {
      expected.idle();
    } else {
      expected.refuse();
    }
  }

  private void checkNorm(double norm, ReferenceOptimizer.Step expected) {
    if (Double.isNaN(norm) && !setup.settings().clips()) {
      return;
    }
    Interval allowed = expected.norm();
    if (!allowed.contains(norm)) {
      throw new Mismatch("norm", norm + " should be " + allowed);
    }
    expected.assumeNorm(norm);
    inspector.record(norm);
  }

  private void toggleFrozen(String name) throws IOException {
    int t = setup.tensors().stream().map(TensorSpec::name).toList().indexOf(name);
    if (t >= 0) {
      boolean frozen = !reference.tensor(t).isFrozen();
      expect(
          reference.setFrozen(t, frozen),
          IllegalStateException.class,
          () -> driver.setFrozen(t, frozen));
    }
  }

  private void useCheckpoint(Call call) throws IOException {
    if (call instanceof Call.Save) {
      driver.save(files.checkpoint());
      saved = new ReferenceOptimizer(setup);
      saved.restore(reference);
    } else if (call instanceof Call.Restart) {
      driver.save(files.scratch());
      tensors.forEach(tensor -> tensor.weights().write(new double[tensor.spec().length()]));
      driver.restart();
      driver.load(files.scratch());
      reference.restart();
    } else if (saved != null && call instanceof Call.LoadDamaged damage) {
      Path copy = files.scratch();
      Files.write(copy, Damage.inflict(Files.readAllBytes(files.checkpoint()), damage.seed()));
      expect(false, IOException.class, () -> driver.load(copy));
    } else if (saved != null) {
      driver.load(files.checkpoint());
      reference.restore(saved);
    }
  }

  private static void expect(boolean accepted, Class<? extends Exception> refusal, Action action)
      throws IOException {
    try {
      action.run();
    } catch (IOException | RuntimeException e) {
      if (accepted || !refusal.isInstance(e)) {
        throw e;
      }
      return;
    }
    if (!accepted) {
      throw new Mismatch("outcome", "the call should throw " + refusal.getSimpleName());
    }
  }
}
