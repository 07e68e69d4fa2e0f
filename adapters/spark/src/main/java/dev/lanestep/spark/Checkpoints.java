package dev.lanestep.spark;

import dev.lanestep.Gradients;
import dev.lanestep.Optimizer;
import dev.lanestep.Parameter;
import dev.lanestep.minimize.Result;
import dev.lanestep.minimize.Sampling;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.System.Logger.Level;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;

/**
 * Saves and resumes one run. What the optimizer does not know, such as the sampling, rides along as
 * a frozen parameter, so that one file is replaced atomically and has one checksum.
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

  /** The whole numbers in the frozen parameter: where each is, and in how many 32-bit words. */
  private enum Entry {
    STEPS(0, 2),
    BATCH_SIZE(3, 1),
    REPLACEMENT(5, 1),
    SEED(6, 2),
    EXAMPLES(8, 2),
    LAYOUT(10, 2),
    FINGERPRINT(12, 2);

    final int at;
    final int words;

    Entry(int at, int words) {
      this.at = at;
      this.words = words;
    }
  }

  /** Where the value of a {@link FunctionCheck} is, or 0 in a file that has none. */
  private static final int FUNCTION = 2;

  private final Plan plan;
  private final SparkSum sum;
  private final Sampling sampling;
  private final double[] x;
  private final double[] entries = new double[14];
  private final Optimizer optimizer;
  private boolean resumes;
  private long resumedSteps;

  Checkpoints(Plan plan, SparkSum sum, Sampling sampling, Optimizer.Builder builder, double[] x) {
    this.plan = plan;
    this.sum = sum;
    this.sampling = sampling;
    this.x = x;
    Parameter run = Parameter.of("spark run", entries, new double[entries.length]);
    this.optimizer = builder.add(run).build();
    optimizer.freeze(run);
  }

  Optimizer optimizer() {
    return optimizer;
  }

  /** Loads the file if there is one, and returns the steps taken so far. */
  long start() {
    double[] start = x.clone();
    // A file that merely cannot be seen must fail to load, rather than be replaced.
    resumes = !Files.notExists(plan.file);
    if (resumes) {
      load();
    }
    agree(Entry.BATCH_SIZE, sampling.batchSize(), "the batch size was %d, and is %d here");
    agree(Entry.REPLACEMENT, sampling.withReplacement() ? 1 : 0, "the kind of sampling differs");
    agree(Entry.SEED, sampling.seed(), "the seed was %d, and is %d here");
    agree(Entry.EXAMPLES, sum.size(), "there were %d examples, and are %d here");
    agree(Entry.LAYOUT, sum.layout(), "the examples are partitioned differently");
    agree(
        Entry.FINGERPRINT,
        sum.fingerprint(start),
        "the examples differ or, for a FiniteSum, the terms or the start");
    resumedSteps = get(Entry.STEPS);
    if (resumes) {
      checkFunction();
      log(Level.INFO, "resumes from step " + resumedSteps + ", and not from the start given");
    } else {
      write(0); // Finds an unusable path before any work can be lost to it.
    }
    return resumedSteps;
  }

  /** A save that had to be left out stays due. */
  void saveIfDue(long steps) {
    if (steps / plan.everySteps > get(Entry.STEPS) / plan.everySteps) {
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
    } else if (result.reason() != Result.Reason.DIVERGED && result.steps() > get(Entry.STEPS)) {
      // A callback may have stopped the run because of an interrupt.
      Interrupts.postpone(() -> save(result.steps()));
    }
  }

  /** Saves, unless no run could go on from this point. */
  private void save(long steps) {
    if (Gradients.norm(x) <= SparkStepper.RUNAWAY) {
      FunctionCheck function = FunctionCheck.at(sum, sampling, steps, x);
      if (function.isFinite()) {
        entries[FUNCTION] = function.value();
        write(steps);
        return;
      }
    }
    log(
        Level.WARNING,
        "keeps step %d, as the point of step %d has diverged or has a bad gradient"
            .formatted(get(Entry.STEPS), steps));
  }

  private void checkFunction() {
    if (entries[FUNCTION] == 0) {
      return;
    }
    FunctionCheck here = FunctionCheck.at(sum, sampling, resumedSteps, x);
    if (here.matches(entries[FUNCTION])) {
      return;
    }
    if (!here.isFinite()
        || here.matches(FunctionCheck.at(sum, sampling, resumedSteps, x).value())) {
      throw refusal("the function differs, as it has another gradient at the saved point");
    }
    log(Level.WARNING, "cannot tell whether the function is the same, as its gradient is random");
  }

  private void write(long steps) {
    set(Entry.STEPS, steps);
    try {
      optimizer.save(plan.file);
    } catch (IOException e) {
      throw unchecked(e);
    }
  }

  private void load() {
    try {
      optimizer.load(plan.file);
    } catch (IOException e) {
      throw unchecked(e);
    }
  }

  /** Records a fact of a new run, and holds a resumed one to it. */
  private void agree(Entry entry, long here, String difference) {
    if (resumes && get(entry) != here) {
      throw refusal(difference.formatted(get(entry), here));
    }
    set(entry, here);
  }

  private long get(Entry entry) {
    long value = 0;
    for (int word = 0; word < entry.words; word++) {
      value = value << Integer.SIZE | (long) entries[entry.at + word];
    }
    return value;
  }

  private void set(Entry entry, long value) {
    for (int word = entry.words - 1; word >= 0; word--, value >>>= Integer.SIZE) {
      entries[entry.at + word] = (double) Integer.toUnsignedLong((int) value);
    }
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
