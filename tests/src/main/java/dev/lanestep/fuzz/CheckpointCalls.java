package dev.lanestep.fuzz;

import dev.lanestep.LoadReport;
import dev.lanestep.reference.ReferenceOptimizer;
import dev.lanestep.reference.ReferenceTensor;
import dev.lanestep.reference.RuleSpec;
import dev.lanestep.reference.Setup;
import dev.lanestep.reference.TensorSpec;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Makes a trial's saves and loads, on the subject and on the reference. */
final class CheckpointCalls {
  private final Subject subject;
  private final List<Tensor> tensors;
  private final Driver driver;
  private final ReferenceOptimizer reference;
  private final Inspector inspector;
  private final CheckpointFiles files;
  private Setup setup;
  private @Nullable ReferenceOptimizer saved;

  CheckpointCalls(
      Subject subject,
      Setup setup,
      List<Tensor> tensors,
      Driver driver,
      ReferenceOptimizer reference,
      Inspector inspector,
      CheckpointFiles files) {
    this.subject = subject;
    this.setup = setup;
    this.tensors = tensors;
    this.driver = driver;
    this.reference = reference;
    this.inspector = inspector;
    this.files = files;
  }

  void make(Call call, Caller caller) throws IOException {
    if (call instanceof Call.Save) {
      save(files.checkpoint(), caller);
      saved = new ReferenceOptimizer(setup);
      saved.restore(reference);
    } else if (call instanceof Call.FailingSave) {
      Outcome.of(() -> driver.save(files.unwritable())).mustThrow(IOException.class);
    } else if (call instanceof Call.Restart) {
      save(files.scratch(), caller);
      loseWeights();
      driver.restart();
      driver.load(files.scratch());
      reference.restart();
    } else if (call instanceof Call.ExchangeWeights) {
      Files.deleteIfExists(files.scratch());
      driver.saveWeights(files.scratch());
      loseWeights();
      loadWeights(files.scratch());
    } else if (saved != null && call instanceof Call.LoadWeights) {
      loadWeights(files.checkpoint());
      reference.restoreWeights(saved);
    } else if (call instanceof Call.Retune retune) {
      retune(Retuning.of(setup, retune.seed()));
    } else if (saved != null && call instanceof Call.LoadMatching matching) {
      for (int t : setup.indexOf(matching.tensor()).stream().toArray()) {
        loadAllBut(t, saved);
      }
    } else if (saved != null && call instanceof Call.LoadDamaged damage) {
      Path copy = files.scratch();
      Files.write(copy, Damage.inflict(Files.readAllBytes(files.checkpoint()), damage.seed()));
      caller.make(() -> Outcome.of(() -> driver.load(copy))).mustThrow(IOException.class);
    } else if (saved != null) {
      load(caller);
      reference.restore(saved);
    }
  }

  /** Each tensor that remembers its old weights must stop the run until it is reset. */
  private void loadWeights(Path file) throws IOException {
    driver.loadWeights(file);
    for (int t = 0; t < tensors.size(); t++) {
      if (reference.tensor(t).remembersWeights()) {
        Outcome.of(() -> driver.save(files.scratch())).mustThrow(IllegalStateException.class);
        driver.resetState(t);
        reference.resetState(t);
      }
    }
  }

  private void loseWeights() {
    tensors.forEach(tensor -> tensor.weights().fill(0));
  }

  private void retune(Setup next) throws IOException {
    save(files.scratch(), Caller.PLAINLY);
    loseWeights();
    LoadReport report = driver.retune(next, files.scratch());
    boolean converts = next.settings().statePrecision() != setup.settings().statePrecision();
    boolean differs = false;
    for (int t = 0; t < tensors.size(); t++) {
      RuleSpec rule = next.ruleOf(next.tensors().get(t));
      ReferenceTensor tensor = reference.tensor(t);
      differs |=
          !rule.rule().equals(setup.ruleOf(setup.tensors().get(t)).rule())
              || (converts && tensor.steps() > 0 && rule.hasCompactState())
              || tensor.isFrozen();
    }
    if (differs == report.changes().isEmpty()) {
      throw new Mismatch("report", "the changes cannot be " + report.changes());
    }
    setup = next;
    reference.retune(next);
  }

  /** Passes the checkpoint through a second optimizer, in which one tensor has another name. */
  private void loadAllBut(int t, ReferenceOptimizer from) throws IOException {
    List<TensorSpec> specs = new ArrayList<>(setup.tensors());
    String name = specs.get(t).name();
    specs.set(t, specs.get(t).named("another"));
    Driver other = subject.start(setup.with(specs), new Memory(specs).tensors());
    other.setFrozen(t, true); // So that it keeps the micro-batches of the rest.
    if (specs.size() == 1) {
      Outcome.of(() -> other.loadMatching(files.checkpoint())).mustThrow(IOException.class);
      return;
    }
    other.loadMatching(files.checkpoint());
    Files.deleteIfExists(files.scratch());
    other.save(files.scratch());
    LoadReport report = driver.loadMatching(files.scratch());
    if (!report.missing().equals(List.of(name)) || !report.unused().equals(List.of("another"))) {
      throw new Mismatch("report", report + " is wrong for a file that lacks " + name);
    }
    reference.restore(from, t);
  }

  /** If it fails for an interrupt or because the run has diverged, the cause is removed. */
  private void save(Path file, Caller caller) throws IOException {
    byte[] before = contents(file);
    Outcome outcome = caller.make(() -> Outcome.of(() -> driver.save(file)));
    if (outcome.thrown() != null && !Arrays.equals(contents(file), before)) {
      throw new Mismatch("file", "a save that failed has changed it");
    }
    if (outcome.threw(IOException.class)
        && (!caller.equals(Caller.PLAINLY)
            || (reference.mayHaveDiverged() && Files.deleteIfExists(file)))) {
      save(file, Caller.PLAINLY);
    } else {
      outcome.mustReturn();
    }
  }

  private void load(Caller caller) throws IOException {
    Outcome outcome = caller.make(() -> Outcome.of(() -> driver.load(files.checkpoint())));
    if (outcome.threw(IOException.class) && !caller.equals(Caller.PLAINLY)) {
      inspector.inspect(false);
      load(Caller.PLAINLY);
    } else {
      outcome.mustReturn();
    }
  }

  private static byte[] contents(Path file) throws IOException {
    return Files.exists(file) ? Files.readAllBytes(file) : new byte[0];
  }
}
