package dev.lanestep.spark;

import dev.lanestep.LoadReport;
import dev.lanestep.minimize.Result;
import dev.lanestep.minimize.Sampling;
import dev.lanestep.spark.SavedFacts.Fact;
import java.lang.System.Logger.Level;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Saves and resumes one run. What its state does not hold, such as the sampling, is in the
 * metadata, so that one file is replaced atomically and has one checksum.
 */
final class Checkpoints implements AutoCloseable {
  private final CheckpointFile file;
  private final long everySteps;
  private final SparkSum sum;
  private final Map<String, String> options;
  private final SavedFacts facts = new SavedFacts();
  private boolean resumes;
  private long resumedSteps;

  Checkpoints(CheckpointFile file, long everySteps, SparkSum sum, Map<String, String> options) {
    this.file = file;
    this.everySteps = everySteps;
    this.sum = sum;
    this.options = options;
  }

  /**
   * Loads the file if there is one, and returns the steps taken so far.
   *
   * @param start where the terms of a finite sum are compared, unless the state's load does that
   */
  long start(RunState state, Sampling sampling, double @Nullable [] start) {
    resumes = file.fetch();
    List<String> changes = new ArrayList<>(resumes ? load(state).changes() : List.of());
    agree(Fact.BATCH_SIZE, sampling.batchSize(), "the batch size was %d, and is %d here");
    agree(Fact.REPLACEMENT, sampling.withReplacement() ? 1 : 0, "the kind of sampling differs");
    agree(Fact.SEED, sampling.seed(), "the seed was %d, and is %d here");
    agree(Fact.EXAMPLES, sum.size(), "there were %d examples, and are %d here");
    boolean moved = agreeOnExamples(start);
    changes.addAll(facts.replaceOptions(options));
    resumedSteps = facts.get(Fact.STEPS);
    if (resumes) {
      state.checkFunction(facts, moved, file);
      file.log(Level.INFO, "resumes from step " + resumedSteps + ", and not from the start given");
      changes.forEach(change -> file.log(Level.WARNING, "goes on with a change: " + change));
      if (moved) {
        logMove();
      }
    }
    facts.set(Fact.PARTITIONS, sum.partitions());
    if (!resumes) {
      write(state, 0); // Finds an unusable path before any work can be lost to it.
    }
    return resumedSteps;
  }

  /** A save that had to be left out stays due. */
  void saveIfDue(RunState state, long steps) {
    if (steps / everySteps > facts.get(Fact.STEPS) / everySteps) {
      save(state, steps);
    }
  }

  void finish(RunState state, Result result) {
    if (resumes && result.steps() == resumedSteps) {
      file.log(
          Level.WARNING,
          "took no step: the saved run had already ended, as %s after %d steps;"
                  .formatted(result.reason(), result.steps())
              + " to start afresh, delete the file or name another");
    } else if (result.reason() != Result.Reason.DIVERGED
        && result.steps() > facts.get(Fact.STEPS)) {
      save(state, result.steps());
    }
  }

  @Override
  public void close() {
    file.close();
  }

  private LoadReport load(RunState state) {
    return file.load(
        path -> {
          LoadReport report = state.load(path);
          facts.read(path, report);
          return report;
        });
  }

  /** Saves, unless no run could go on from this point. */
  private void save(RunState state, long steps) {
    // A callback may have stopped the run because of an interrupt.
    Interrupts.postpone(
        () -> {
          if (state.describeFunction(facts, steps)) {
            write(state, steps);
          } else {
            file.log(
                Level.WARNING,
                "keeps step %d, as the point of step %d has diverged or has a bad gradient"
                    .formatted(facts.get(Fact.STEPS), steps));
          }
        });
  }

  private void write(RunState state, long steps) {
    facts.set(Fact.STEPS, steps);
    file.save(path -> state.save(path, facts.metadata()));
  }

  /** Returns whether the examples of a resumed run have moved between partitions. */
  private boolean agreeOnExamples(double @Nullable [] start) {
    Census census = sum.census();
    long fingerprint = sum.fingerprint(start);
    boolean sameLayout = facts.get(Fact.LAYOUT) == sum.layout();
    boolean moved = resumes && !(sameLayout && facts.get(Fact.FINGERPRINT) == fingerprint);
    if (moved && !sameLayout && !facts.has(Fact.PARTITIONS)) {
      throw file.refusal(
          "the examples are partitioned differently, and an older file resumes only in the"
              + " partitions that it had");
    }
    if (moved && ((sameLayout && census == null) || !hasSavedExamples(start))) {
      throw file.refusal("the examples differ or, for a FiniteSum, the terms or the start");
    }
    if (census != null) {
      facts.set(Fact.CONTENTS, census.digest());
    }
    facts.set(Fact.LAYOUT, sum.layout());
    facts.set(Fact.FINGERPRINT, fingerprint);
    return moved;
  }

  /** Any executor has all the terms of a finite sum, so it can be cut as it was for the test. */
  private boolean hasSavedExamples(double @Nullable [] start) {
    Census census = sum.census();
    if (facts.has(Fact.CONTENTS) != (census != null)) {
      return false;
    }
    return census != null
        ? facts.get(Fact.CONTENTS) == census.digest()
        : facts.get(Fact.FINGERPRINT) == sum.inPartitions(facts.partitions()).fingerprint(start);
  }

  private void logMove() {
    file.log(
        Level.WARNING,
        "has the same examples in other partitions (%d, and %d before),"
                .formatted(sum.partitions(), facts.partitions())
            + " so its batches differ from the saved run's, if only in the order of their sums");
  }

  /** Records a fact of a new run, and holds a resumed one to it. */
  private void agree(Fact fact, long here, String difference) {
    if (resumes && facts.get(fact) != here) {
      throw file.refusal(difference.formatted(facts.get(fact), here));
    }
    facts.set(fact, here);
  }
}
