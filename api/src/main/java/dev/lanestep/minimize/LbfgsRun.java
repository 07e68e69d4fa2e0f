package dev.lanestep.minimize;

import dev.lanestep.LoadReport;
import dev.lanestep.internal.lbfgs.SavedSolver;
import dev.lanestep.internal.lbfgs.Solver;
import dev.lanestep.minimize.Result.Reason;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * One run of {@link Lbfgs}, a step at a time.
 *
 * <pre>{@code
 * LbfgsRun run = Lbfgs.defaults().newRun(function, start);
 * if (Files.exists(file)) {
 *   run.load(file);
 * }
 * while (run.step()) {
 *   run.save(file);
 * }
 * Result result = run.result();
 * }</pre>
 *
 * <p>Calls from several threads take turns. If the function throws, the run stays at its last step.
 */
public final class LbfgsRun {
  private record Begun(Solver solver, Tolerance tolerance) {}

  private final Lbfgs settings;
  private final Solver.Problem problem;
  private final int dimensions;

  /** Until the solver takes it over. */
  private double @Nullable [] start;

  private @Nullable Begun begun;
  private @Nullable Reason reason;
  private boolean stopped;
  private boolean stepping;

  LbfgsRun(Lbfgs settings, Differentiable function, double[] start) {
    this.settings = settings;
    this.dimensions = start.length;
    this.start = start;
    this.problem =
        new Solver.Problem(
            function::evaluate,
            settings.constraints.inDimensions(dimensions),
            settings.history,
            settings.threads);
  }

  /**
   * Takes a step and reports it to the progress callback, or returns false as the run has ended. A
   * step that diverges ends it, and is not reported.
   */
  public synchronized boolean step() {
    checkBetweenSteps();
    stepping = true;
    try {
      Solver solver = begun().solver;
      reason = reason == null ? reasonToStop(solver) : reason;
      if (reason != null || !solver.step()) {
        reason = reason == null ? reasonToStop(solver) : reason;
        return false;
      }
      Progress progress = settings.progress;
      stopped = progress != null && !progress.proceed(solver.steps(), solver.lendPoint());
      return true;
    } finally {
      stepping = false;
    }
  }

  private @Nullable Reason reasonToStop(Solver solver) {
    Solver.End end = solver.end();
    if (end != null) {
      return switch (end) {
        case STALLED -> Reason.STALLED;
        case FAILED -> Reason.LINE_SEARCH_FAILED;
        case DIVERGED -> Reason.DIVERGED;
      };
    } else if (stopped) {
      return Reason.STOPPED;
    } else if (begun().tolerance.isMetBy(solver.slopes())) {
      return Reason.CONVERGED;
    } else if (solver.steps() >= settings.maxSteps) {
      return Reason.STEP_LIMIT;
    }
    return solver.isIdle() ? Reason.STALLED : null;
  }

  /** How many steps have been taken, with those before a {@link #load}. */
  public synchronized long steps() {
    return begun == null ? 0 : begun.solver.steps();
  }

  /** A copy of the point. */
  public synchronized double[] point() {
    return begun().solver.point().clone();
  }

  /** The value at the point, with the L1 penalty. */
  public synchronized double value() {
    return begun().solver.value();
  }

  /**
   * Where the run ended, and why.
   *
   * @throws IllegalStateException unless {@link #step} has returned false
   */
  public synchronized Result result() {
    if (reason == null) {
      throw new IllegalStateException("the run has not ended; call step() until it returns false");
    }
    return new Result(point(), steps(), reason, value(), begun().solver.evaluations());
  }

  /**
   * Writes the point, the history and the counters to a safetensors file. It replaces an existing
   * file atomically and durably; a failure leaves that file as it was.
   *
   * @throws IllegalStateException if the run has diverged, since no run could go on from there
   */
  public void save(Path path) throws IOException {
    save(path, Map.of());
  }

  /** As {@link #save(Path)}, with strings of the caller's own, which a load gives back. */
  public synchronized void save(Path path, Map<String, String> metadata) throws IOException {
    Objects.requireNonNull(path, "path");
    Objects.requireNonNull(metadata, "metadata");
    Solver solver = begun().solver;
    if (solver.end() == Solver.End.DIVERGED) {
      throw new IllegalStateException("the run has diverged, so it is not saved to " + path);
    }
    SavedSolver.save(path, solver, Tolerance.describe(settings.tolerance), metadata);
  }

  /**
   * Goes on from a saved run, to the same bits as that would have. The options may differ, and the
   * report lists those that do; other bounds or penalties clear the history. It calls the function
   * once, to see that it is the same. A load that fails changes nothing.
   *
   * @throws java.nio.file.NoSuchFileException if there is no such file
   * @throws IOException naming the cause, if the file is damaged, is of another function, or has
   *     its point outside the bounds
   */
  public synchronized LoadReport load(Path path) throws IOException {
    checkBetweenSteps();
    try {
      SavedSolver saved = new SavedSolver(Objects.requireNonNull(path, "path"));
      begin(saved.resume(problem, dimensions, Tolerance.describe(settings.tolerance)));
      return new LoadReport(saved.metadata(), List.of(), List.of(), saved.changes());
    } catch (IOException e) {
      throw e.getClass() == IOException.class && !e.toString().contains("cannot load")
          ? new IOException("cannot load " + path + ": " + e.getMessage(), e)
          : e;
    }
  }

  Result finish() {
    boolean moved = true;
    while (moved) {
      moved = step();
    }
    return result();
  }

  synchronized double limit() {
    return begun().tolerance.limit;
  }

  private Begun begun() {
    return begun != null ? begun : begin(new Solver(problem, Objects.requireNonNull(start)));
  }

  private Begun begin(Solver solver) {
    begun = new Begun(solver, new Tolerance(settings.tolerance, solver.firstSlope()));
    start = null;
    reason = null;
    stopped = false;
    return begun;
  }

  private void checkBetweenSteps() {
    if (stepping) {
      throw new IllegalStateException("a callback may read or save its run, but not change it");
    }
  }
}
