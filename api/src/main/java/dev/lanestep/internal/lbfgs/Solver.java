package dev.lanestep.internal.lbfgs;

import dev.lanestep.internal.Arguments;
import dev.lanestep.internal.Divergence;
import dev.lanestep.internal.lbfgs.LineSearch.Outcome;
import dev.lanestep.internal.lbfgs.LineSearch.Trial;
import java.util.Arrays;
import java.util.List;
import java.util.function.ToDoubleBiFunction;
import org.jspecify.annotations.Nullable;

/** Takes the steps of L-BFGS. If the function throws, the point is still that of the last step. */
public final class Solver {
  /** So many steps in a row that lower neither the value nor the gradient are lost in rounding. */
  private static final int MAX_IDLE_STEPS = 20;

  /** A search that fails within this share of the point, or of the value, failed on rounding. */
  private static final double NEGLIGIBLE = 1e-10;

  /** Why there is no next step. */
  public enum End {
    STALLED,
    FAILED,
    DIVERGED
  }

  /** All that stays the same throughout a run. */
  public record Problem(
      ToDoubleBiFunction<double[], double[]> function,
      Constraints constraints,
      int maxPairs,
      int threads) {}

  final Problem problem;
  final Position position;

  /** The function's own value at the point, without the penalty. */
  double loss;

  long steps;
  long evaluations;

  /** The largest slope at the start of the run. */
  double firstSlope;

  double lowestValue = Double.POSITIVE_INFINITY;
  double lowestSteepness = Double.POSITIVE_INFINITY;
  long idleSteps;

  private double value;
  private double trialLoss;
  private boolean placed;
  private @Nullable End end;

  /** Evaluates the function at the start, which is within the bounds, and takes that array over. */
  public Solver(Problem problem, double[] start) {
    this(problem, start, List.of(), Curvature.NONE);
    Arguments.check(
        isFinite(),
        "the function's value and gradient must be finite at the start, but the value is %s and"
            + " the gradient has the norm %s",
        loss,
        Position.norm(position.steepest));
  }

  Solver(Problem problem, double[] start, List<double[]> history, Curvature curvature) {
    this.problem = problem;
    position = new Position(start, problem.constraints, problem.maxPairs, problem.threads);
    loss = evaluate();
    position.settle(history, curvature);
    value = loss + position.placement.penalty();
    firstSlope = Arrays.stream(position.steepest).map(Math::abs).max().orElse(0);
  }

  boolean isFinite() {
    return Double.isFinite(value) && Double.isFinite(Position.norm(position.steepest));
  }

  /** The point, until the next step. */
  public double[] point() {
    return position.point;
  }

  /** A copy of the point that the next step will overwrite. */
  public double[] lendPoint() {
    System.arraycopy(position.point, 0, position.trial, 0, position.point.length);
    return position.trial;
  }

  /** The slope of each coordinate on its downhill side, which is all zeros at a minimum. */
  public double[] slopes() {
    return position.steepest;
  }

  public double firstSlope() {
    return firstSlope;
  }

  /** With the penalty. */
  public double value() {
    return value;
  }

  public long steps() {
    return steps;
  }

  public long evaluations() {
    return evaluations;
  }

  /** Why no further step can be taken, if that is known. */
  public @Nullable End end() {
    return end;
  }

  /** Whether steps have ceased to gain anything. */
  public boolean isIdle() {
    return idleSteps >= MAX_IDLE_STEPS;
  }

  /** Returns whether the point has moved without diverging. If not, there is an {@link #end}. */
  public boolean step() {
    long before = steps;
    while (end == null && steps == before) {
      search();
    }
    return steps > before && end != End.DIVERGED;
  }

  /** A search that fails is tried again without the history, straight downhill. */
  private void search() {
    boolean straight = position.history.isEmpty();
    position.aim();
    placed = true;
    LineSearch search = new LineSearch(value, position.slope);
    boolean falls = position.slope < 0 && Double.isFinite(position.slope);
    Outcome outcome = falls ? search.run(this::tryAt, position::firstCorner) : Outcome.FAILED;
    if (outcome == Outcome.FOUND) {
      advance();
      return;
    }
    boolean onRounding =
        !falls
            || search.turn * -position.slope <= NEGLIGIBLE * Math.abs(value)
            || search.turn * position.directionNorm <= NEGLIGIBLE * Position.norm(point());
    if (search.best.rise() < 0) {
      Trial again = tryAt(search.best.distance());
      if (again != null && again.isFinite() && again.rise() < 0) {
        advance();
      }
    }
    position.forget();
    if (outcome == Outcome.ENDLESS) {
      end = End.DIVERGED;
    } else if (straight && end == null) {
      end = onRounding ? End.STALLED : End.FAILED;
    }
  }

  private @Nullable Trial tryAt(double distance) {
    if (!placed) {
      position.place(distance);
    }
    placed = false;
    Position.Placement placement = position.placement;
    if (!(placement.norm() <= Divergence.RUNAWAY)) {
      return null;
    }
    trialLoss = evaluate();
    double rise = trialLoss + placement.penalty() - value;
    return new Trial(distance, rise, position.trialSlope(), placement.slopeAtStart());
  }

  private double evaluate() {
    double result = problem.function.applyAsDouble(position.trial, position.trialGradient);
    evaluations++;
    return result;
  }

  private void advance() {
    position.advance();
    loss = trialLoss;
    value = loss + position.placement.penalty();
    steps++;
    idleSteps = value < lowestValue || position.steepness < lowestSteepness ? 0 : idleSteps + 1;
    lowestValue = Math.min(lowestValue, value);
    lowestSteepness = Math.min(lowestSteepness, position.steepness);
    if (value < -Divergence.RUNAWAY) {
      end = End.DIVERGED;
    }
  }
}
