package dev.lanestep.internal.lbfgs;

import dev.lanestep.internal.lbfgs.Passes.Pass;
import dev.lanestep.internal.memory.Memory;
import dev.lanestep.internal.step.Norms;
import dev.lanestep.kernel.derived.AddPairsStep;
import dev.lanestep.kernel.derived.MoveStep;
import dev.lanestep.kernel.derived.ProjectStep;
import dev.lanestep.kernel.derived.SteepestStep;
import dev.lanestep.kernel.derived.TimesSignStep;
import dev.lanestep.kernel.derived.TrimStep;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/**
 * The vectors of a run: its point, its history, and a trial on the path that leads on. A step reads
 * the history twice, once to {@link #aim} and once to {@link #advance}.
 *
 * <p>A bound, or 0 under a penalty, is an edge. A coordinate on an edge is held unless it can leave
 * downhill. The direction minimizes the quadratic model over the free coordinates, and the path
 * follows it, with each coordinate stopping at its next edge.
 */
final class Position {
  /** A first step has a length of 1, or this share of the point's if that is more. */
  private static final double FIRST_STEP = 1e-4;

  /** In a box it may be this long. A leap to a far corner can land on a plateau, or overflow. */
  private static final double FIRST_STEP_IN_BOX = 10;

  /** Lest rounding leave a coordinate just short of its edge. */
  private static final double PAST_EDGE = 1 + 1e-9;

  /**
   * What is known of a trial before the function is called.
   *
   * @param slopeAtStart the slope that its moving coordinates had at the point
   */
  record Placement(double norm, double penalty, double penaltySlope, double slopeAtStart) {}

  private final Constraints constraints;
  private final Passes passes;
  private final int maxPairs;

  double[] point;
  double[] trial;
  double[] trialGradient;
  double[] gradient;
  private final double[] direction;

  // Without constraints these are the gradient, the direction, and two empty arrays.
  double[] steepest;
  private final double[] velocity;
  private double[] freedom;
  private double[] formerFreedom;

  /** In the order of {@link Curvature}'s indices. */
  final List<double[]> history = new ArrayList<>();

  Curvature curvature = Curvature.NONE;

  /** Of the steepest slopes with the history, and with themselves. */
  private double[] products = {};

  double steepness;

  // Of the last direction and the last trial.
  double slope;
  double directionNorm;
  Placement placement = new Placement(0, 0, 0, 0);
  private double distance;

  /** Starts with a trial at the start, which becomes the point at {@link #settle}. */
  Position(double[] start, Constraints constraints, int maxPairs, int threads) {
    int length = start.length;
    this.constraints = constraints;
    this.maxPairs = maxPairs;
    passes = new Passes(length, 2 * maxPairs, threads);
    point = start;
    trial = start.clone();
    gradient = new double[length];
    trialGradient = new double[length];
    direction = new double[length];
    steepest = constraints.exist() ? new double[length] : gradient;
    velocity = constraints.exist() ? new double[length] : direction;
    freedom = new double[constraints.exist() ? length : 0];
    formerFreedom = new double[freedom.length];
  }

  /** Takes the gradient at the start, and any history from there on. */
  void settle(List<double[]> saved, Curvature savedCurvature) {
    curvature = savedCurvature.newest(maxPairs);
    history.addAll(saved.subList(saved.size() - 2 * curvature.pairs(), saved.size()));
    System.arraycopy(trialGradient, 0, gradient, 0, gradient.length);
    Pass pass = passes.forwards();
    findSteepest(pass);
    int dots = dotHistory(pass, steepest);
    keepProducts(pass.run(), dots);
    place(0);
  }

  void forget() {
    history.clear();
    curvature = Curvature.NONE;
  }

  /** Sets the direction, and places a trial at a distance of 1. */
  void aim() {
    Pass pass = passes.backwards();
    if (history.isEmpty()) {
      aimDownhill(pass);
    } else {
      aimByHistory(pass);
    }
    if (constraints.exist()) {
      pass.add(new TrimStep(), direction, steepest, freedom);
    }
    int dots = pass.dots(steepest, direction, direction, direction);
    double[] sums = place(pass, 1);
    slope = sums[dots];
    directionNorm = Math.sqrt(sums[dots + 2]);
  }

  private void aimByHistory(Pass pass) {
    double[] shares = curvature.shares(products);
    for (int at = 0; at < shares.length; at += 6) {
      double[][] pairs =
          history.subList(at, Math.min(at + 6, shares.length)).toArray(new double[0][]);
      double[] s = Arrays.copyOfRange(shares, at, at + 6);
      double keep = at == 0 ? -curvature.scale() : 1;
      var step =
          new AddPairsStep(
              pairs.length > 2, pairs.length > 4, keep, s[0], s[1], s[2], s[3], s[4], s[5]);
      pass.add(step, direction, at == 0 ? steepest : direction, pairs);
    }
  }

  /**
   * Without a history, the length of a step is a guess. As in L-BFGS-B, bounds first cut the
   * gradient short, and in a box more of what is left is tried.
   */
  private void aimDownhill(Pass pass) {
    double length = Math.max(1, FIRST_STEP * norm(point));
    double scale = length / norm(steepest);
    if (constraints.lower == null || scale >= 1) {
      pass.setScaled(direction, steepest, -scale);
      return;
    }
    Arrays.setAll(trial, i -> constraints.clamp(i, point[i] - steepest[i]) - point[i]);
    double room = norm(trial);
    double longest = constraints.isBox() ? Math.max(length, FIRST_STEP_IN_BOX) : length;
    pass.setScaled(direction, trial, Math.min(1, longest / room));
  }

  /** A distance just past the path's first corner. */
  double firstCorner() {
    return constraints.firstEdge(point, direction) * PAST_EDGE;
  }

  /** Places the trial at a distance along the path, with a gradient of zeros. */
  void place(double newDistance) {
    place(passes.forwards(), newDistance);
  }

  private double[] place(Pass pass, double newDistance) {
    distance = newDistance;
    if (constraints.exist()) {
      project(pass);
    } else {
      pass.add(new MoveStep(false, distance), trial, trialGradient, point, direction);
    }
    int plain = pass.dots(trial, steepest, trial, velocity);
    int penalty = pass.reserve(2);
    if (constraints.penalties != null) { // The trial's gradient is free to hold the penalty's.
      pass.add(new TimesSignStep(), trialGradient, constraints.penalties, trial);
      penalty = pass.dots(trialGradient, trialGradient, trial, velocity);
    }
    if (constraints.exist()) {
      pass.clear(trialGradient);
    }
    double[] sums = pass.run();
    placement =
        new Placement(Math.sqrt(sums[plain]), sums[penalty], sums[penalty + 1], sums[plain + 3]);
    return sums;
  }

  private void project(Pass pass) {
    var step = new ProjectStep(constraints.lower != null, constraints.penalties != null, distance);
    pass.add(step, trial, velocity, constraints.after(point, direction));
  }

  /** The slope of the path at the trial. It is not finite unless all of the gradient is. */
  double trialSlope() {
    Pass pass = passes.forwards();
    int dots = pass.dots(trialGradient, trialGradient, velocity, velocity);
    return pass.run()[dots] + placement.penaltySlope;
  }

  /** Makes the trial the point. The arrays of the old point become the newest pair. */
  void advance() {
    boolean full = curvature.pairs() == maxPairs;
    double[] nextTrial = full ? history.get(0) : new double[point.length];
    double[] nextGradient = full ? history.get(1) : new double[point.length];
    Pass pass = passes.forwards();
    // The trial is placed again, in case the function wrote to its argument.
    if (constraints.exist()) {
      project(pass);
      pass.addTo(point, -1, trial);
      pass.addTo(gradient, -1, trialGradient);
    } else {
      pass.add(new MoveStep(true, distance), trial, trialGradient, point, direction, gradient);
    }
    double[] change = gradient;
    history.subList(0, full ? 2 : 0).clear();
    history.addAll(List.of(change, point));
    point = trial;
    gradient = trialGradient;
    trial = nextTrial;
    trialGradient = nextGradient;
    if (constraints.exist()) {
      pass.add(new TimesSignStep(), direction, change, freedom);
    }
    findSteepest(pass);
    int dots = dotHistory(pass, constraints.exist() ? direction : change);
    int regrouped = constraints.exist() ? regroup(pass) : -1;
    double[] sums = pass.run();
    curvature = curvature.newest(maxPairs - 1).with(everyOther(sums, dots + 1));
    curvature = regrouped < 0 ? curvature : curvature.plus(sums, regrouped);
    keepProducts(sums, dots);
    history.subList(2 * curvature.pairs(), history.size()).clear();
  }

  private void findSteepest(Pass pass) {
    if (!constraints.exist()) {
      steepest = gradient;
      return;
    }
    double[] spare = formerFreedom;
    formerFreedom = freedom;
    freedom = spare;
    var step = new SteepestStep(constraints.lower != null, constraints.penalties != null);
    pass.add(step, steepest, freedom, constraints.after(point, gradient));
  }

  /** Multiplies the history, and then the steepest slopes, by those slopes and another vector. */
  private int dotHistory(Pass pass, double[] other) {
    int first = pass.reserve(0);
    pass.dots(history, steepest, other);
    pass.dots(steepest, steepest, steepest, steepest);
    return first;
  }

  private void keepProducts(double[] sums, int dots) {
    products = everyOther(sums, dots);
    steepness = sums[dots + 2 * history.size()];
  }

  private double[] everyOther(double[] sums, int first) {
    double[] some = new double[history.size()];
    Arrays.setAll(some, i -> sums[first + 2 * i]);
    return some;
  }

  /** Sums what {@link Curvature#gram} gains from the coordinates that are newly held or free. */
  private int regroup(Pass pass) {
    double[][] vectors = history.toArray(double[][]::new);
    double[] before = formerFreedom;
    double[] after = freedom;
    int place = pass.reserve(Curvature.triangle(vectors.length));
    pass.add(
        (at, count, task, tiles) -> {
          for (int i = at, end = at + count; i < end; i++) {
            int same = Arrays.mismatch(before, i, end, after, i, end);
            if (same < 0) {
              break;
            }
            i += same;
            if ((before[i] == 0) != (after[i] == 0)) {
              addProducts(vectors, i, after[i] == 0 ? 1 : -1, task, place);
            }
          }
        });
    return place;
  }

  private static void addProducts(
      double[][] vectors, int coordinate, double sign, Passes.Task task, int place) {
    double[] elements = task.scratch;
    double[] sums = task.sums;
    for (int row = 0, next = place; row < vectors.length; row++) {
      elements[row] = vectors[row][coordinate];
      double factor = sign * elements[row];
      for (int column = 0; column <= row; column++) {
        sums[next++] += factor * elements[column];
      }
    }
  }

  static double norm(double[] vector) {
    return Norms.of(Memory.ofArray("", vector));
  }
}
