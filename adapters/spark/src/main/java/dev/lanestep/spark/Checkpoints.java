package dev.lanestep.spark;

import dev.lanestep.Gradients;
import dev.lanestep.LoadReport;
import dev.lanestep.Optimizer;
import dev.lanestep.minimize.Result;
import dev.lanestep.minimize.Sampling;
import dev.lanestep.spark.SavedFacts.Fact;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.System.Logger.Level;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;

/**
 * Saves and resumes one run. What the optimizer does not know, such as the sampling, is in the
 * metadata, so that one file is replaced atomically and has one checksum.
 */
final class Checkpoints {
  record Plan(Path file, long everySteps) {
    private static final Set<Path> IN_USE = ConcurrentHashMap.newKeySet();

    Plan {
      Objects.requireNonNull(file, "file");
      if (everySteps < 1) {
        throw new IllegalArgumentException("everySteps must be at least 1, but is " + everySteps);
      }
    }

    /** Keeps other runs off the file meanwhile, as each would replace the other's work. */
    Result alone(Supplier<Result> run) {
      Path real = withoutLinks(file.toAbsolutePath());
      if (!IN_USE.add(real)) {
        throw new IllegalStateException(
            "another run is saving to " + file + "; give each run a file of its own");
      }
      try {
        return run.get();
      } finally {
        IN_USE.remove(real);
      }
    }

    private static Path withoutLinks(Path path) {
      Path parent = path.getParent();
      try {
        return parent == null || Files.exists(path)
            ? path.toRealPath()
            : withoutLinks(parent).resolve(path.getFileName());
      } catch (IOException e) {
        throw unchecked(e);
      }
    }
  }

  private final Plan plan;
  private final SparkSum sum;
  private final Sampling sampling;
  private final double[] x;
  private final Optimizer optimizer;
  private SavedFacts facts = new SavedFacts();
  private boolean resumes;
  private long resumedSteps;

  Checkpoints(Plan plan, SparkSum sum, Sampling sampling, Optimizer optimizer, double[] x) {
    this.plan = plan;
    this.sum = sum;
    this.sampling = sampling;
    this.x = x;
    this.optimizer = optimizer;
  }

  /** Loads the file if there is one, and returns the steps taken so far. */
  long start() {
    double[] start = x.clone();
    // A file that merely cannot be seen must fail to load, rather than be replaced.
    resumes = !Files.notExists(plan.file);
    List<String> changes = resumes ? load() : List.of();
    agree(Fact.BATCH_SIZE, sampling.batchSize(), "the batch size was %d, and is %d here");
    agree(Fact.REPLACEMENT, sampling.withReplacement() ? 1 : 0, "the kind of sampling differs");
    agree(Fact.SEED, sampling.seed(), "the seed was %d, and is %d here");
    agree(Fact.EXAMPLES, sum.size(), "there were %d examples, and are %d here");
    boolean moved = agreeOnExamples(start);
    resumedSteps = facts.get(Fact.STEPS);
    if (resumes) {
      checkFunction(moved);
      log(Level.INFO, "resumes from step " + resumedSteps + ", and not from the start given");
      changes.forEach(change -> log(Level.WARNING, "goes on with a change: " + change));
      if (moved) {
        log(
            Level.WARNING,
            "has the same examples in other partitions, so its batches differ from the saved run's");
      }
    } else {
      write(0); // Finds an unusable path before any work can be lost to it.
    }
    return resumedSteps;
  }

  /** A save that had to be left out stays due. */
  void saveIfDue(long steps) {
    if (steps / plan.everySteps > facts.get(Fact.STEPS) / plan.everySteps) {
      save(steps);
    }
  }

  void finish(Result result) {
    if (resumes && result.steps() == resumedSteps) {
      log(
          Level.WARNING,
          "took no step: the saved run had already ended, as %s after %d steps;"
                  .formatted(result.reason(), result.steps())
              + " to start afresh, delete the file or name another");
    } else if (result.reason() != Result.Reason.DIVERGED
        && result.steps() > facts.get(Fact.STEPS)) {
      // A callback may have stopped the run because of an interrupt.
      Interrupts.postpone(() -> save(result.steps()));
    }
  }

  /** Saves, unless no run could go on from this point. */
  private void save(long steps) {
    if (Gradients.norm(x) <= SparkStepper.RUNAWAY) {
      FunctionCheck function = FunctionCheck.at(sum, sampling, steps, x);
      if (function.isFinite()) {
        facts.setDouble(Fact.FUNCTION, function.value());
        Census census = sum.census();
        if (census != null) {
          facts.setDouble(Fact.SAMPLED_FUNCTION, FunctionCheck.onSample(sum, census, x).value());
        }
        write(steps);
        return;
      }
    }
    log(
        Level.WARNING,
        "keeps step %d, as the point of step %d has diverged or has a bad gradient"
            .formatted(facts.get(Fact.STEPS), steps));
  }

  /** Returns whether the examples of a resumed run have moved between partitions. */
  private boolean agreeOnExamples(double[] start) {
    Census census = sum.census();
    long fingerprint = sum.fingerprint(start);
    boolean sameLayout = facts.get(Fact.LAYOUT) == sum.layout();
    boolean moved = resumes && !(sameLayout && facts.get(Fact.FINGERPRINT) == fingerprint);
    if (moved && (census == null || !facts.has(Fact.CONTENTS))) {
      throw refusal(
          sameLayout
              ? "the examples differ or, for a FiniteSum, the terms or the start"
              : "the examples are partitioned differently, and a FiniteSum or an older file"
                  + " resumes only in the partitions that it had");
    }
    if (census != null) {
      if (moved) {
        agree(Fact.CONTENTS, census.digest(), "the examples differ");
      }
      facts.set(Fact.CONTENTS, census.digest());
    }
    facts.set(Fact.LAYOUT, sum.layout());
    facts.set(Fact.FINGERPRINT, fingerprint);
    return moved;
  }

  private void checkFunction(boolean moved) {
    if (!facts.has(Fact.FUNCTION)) {
      return;
    }
    Census census = sum.census();
    if (!moved || census == null) {
      compare(
          facts.getDouble(Fact.FUNCTION), () -> FunctionCheck.at(sum, sampling, resumedSteps, x));
      return;
    }
    double saved = facts.getDouble(Fact.SAMPLED_FUNCTION);
    if (!Double.isFinite(saved)) {
      throw refusal(
          "the examples are partitioned differently, and one with a bad gradient keeps the"
              + " function from being compared; resume in the partitions that it had");
    }
    compare(saved, () -> FunctionCheck.onSample(sum, census, x).inAnyOrder(sum, census, x));
  }

  private void compare(double saved, Supplier<FunctionCheck> check) {
    FunctionCheck here = check.get();
    if (here.matches(saved)) {
      return;
    }
    if (!here.isFinite() || here.matches(check.get().value())) {
      throw refusal("the function differs, as it has another gradient at the saved point");
    }
    log(Level.WARNING, "cannot tell whether the function is the same, as its gradient is random");
  }

  private void write(long steps) {
    facts.set(Fact.STEPS, steps);
    try {
      optimizer.save(plan.file, facts.metadata());
    } catch (IOException e) {
      throw unchecked(e);
    }
  }

  /** Returns what has changed since the save. */
  private List<String> load() {
    try {
      // Older files have a second parameter. The run's only one must match, or this throws.
      LoadReport report = optimizer.loadMatching(plan.file);
      facts = SavedFacts.read(plan.file, report);
      return report.changes();
    } catch (IOException e) {
      throw unchecked(e);
    }
  }

  /** Records a fact of a new run, and holds a resumed one to it. */
  private void agree(Fact fact, long here, String difference) {
    if (resumes && facts.get(fact) != here) {
      throw refusal(difference.formatted(facts.get(fact), here));
    }
    facts.set(fact, here);
  }

  private void log(Level level, String event) {
    SparkSum.LOG.log(level, "Lanestep, with the checkpoint " + plan.file + ", " + event);
  }

  private UncheckedIOException refusal(String cause) {
    return unchecked(
        new IOException(
            "cannot resume from %s: %s; for a new run, name another file"
                .formatted(plan.file, cause)));
  }

  private static UncheckedIOException unchecked(IOException e) {
    return new UncheckedIOException(e.getMessage(), e);
  }
}
