package dev.lanestep.spark;

import dev.lanestep.Gradients;
import dev.lanestep.Optimizer;
import dev.lanestep.Parameter;
import dev.lanestep.minimize.Sampling;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Objects;

/**
 * Saves and resumes one run. What the optimizer does not know, such as the sampling, rides along as
 * a frozen parameter, so that one file is replaced atomically and has one checksum.
 */
final class Checkpoints {
  record Plan(Path file, long everySteps) {
    Plan {
      Objects.requireNonNull(file, "file");
      if (everySteps < 1) {
        throw new IllegalArgumentException("everySteps must be at least 1, but is " + everySteps);
      }
    }
  }

  /** The entries of the frozen parameter, and where each is. Each is a long, in two halves. */
  private enum Entry {
    STEPS(0),
    BATCH_SIZE(2),
    REPLACEMENT(4),
    SEED(6),
    EXAMPLES(8),
    LAYOUT(10),
    FINGERPRINT(12);

    final int at;

    Entry(int at) {
      this.at = at;
    }
  }

  private final Plan plan;
  private final double[] x;
  private final double[] entries = new double[2 * Entry.values().length];
  private final Optimizer optimizer;
  private boolean resumes;

  Checkpoints(Plan plan, Optimizer.Builder builder, double[] x) {
    this.plan = plan;
    this.x = x;
    Parameter run = Parameter.of("spark run", entries, new double[entries.length]);
    this.optimizer = builder.add(run).build();
    optimizer.freeze(run);
  }

  Optimizer optimizer() {
    return optimizer;
  }

  /** Loads the file if there is one, and returns the steps taken so far. */
  long start(SparkSum sum, Sampling sampling) {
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
    if (!resumes) {
      write(0); // Finds an unusable path before any work can be lost to it.
    }
    return get(Entry.STEPS);
  }

  void saveIfDue(long steps) {
    if (steps % plan.everySteps == 0) {
      save(steps);
    }
  }

  /** Saves, unless this step is in the file, or unchecked gradients have spoilt the point. */
  void save(long steps) {
    if (steps != get(Entry.STEPS) && Double.isFinite(Gradients.norm(x))) {
      write(steps);
    }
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
      String cause = difference.formatted(get(entry), here);
      throw unchecked(new IOException("cannot resume from " + plan.file + ": " + cause));
    }
    set(entry, here);
  }

  private long get(Entry entry) {
    return (long) entries[entry.at] << Integer.SIZE | (long) entries[entry.at + 1];
  }

  private void set(Entry entry, long value) {
    entries[entry.at] = (double) (value >>> Integer.SIZE);
    entries[entry.at + 1] = (double) Integer.toUnsignedLong((int) value);
  }

  private static UncheckedIOException unchecked(IOException e) {
    return new UncheckedIOException(e.getMessage(), e);
  }
}
