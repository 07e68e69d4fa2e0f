package dev.lanestep;

import dev.lanestep.kernel.ArrayOps;
import dev.lanestep.kernel.ElementType;
import dev.lanestep.kernel.RuleLoop;
import dev.lanestep.kernel.Step;
import dev.lanestep.kernel.Tiered;
import java.lang.reflect.Array;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A parameter inside an optimizer, with its state: where a gradient meets the rule's loop. Its work
 * is cut into numbered parts, which different threads may run at once. Subclasses say where the
 * gradient of a part is.
 */
abstract class Tensor<A> {
  /** A gradient element that a step must not take. */
  record Suspect(int index, double value) {}

  /** A chunk of one row, which is the unit in which state is opened. */
  interface Piece<E extends Exception> {
    void visit(int at, int length) throws E;
  }

  final Parameter parameter;
  final ElementType<A> type;
  final Rule rule;
  final List<Moment> moments;
  final State<A> state;
  final double gradientLimit;
  final Slice<A> weights;
  final Tiered<ArrayOps<A>> ops;

  /** Whether {@link #weights} is really the gradient, to be overwritten with the update. */
  final boolean yieldsUpdate;

  /** The length of a row; a dense tensor is one row. */
  final int width;

  Cohort cohort;
  boolean frozen;

  private final Tiered<RuleLoop<Step, A>> loop;
  private final double[] flushThresholds;

  Tensor(
      Parameter parameter,
      Slice<A> weights,
      boolean yieldsUpdate,
      int width,
      Cohort cohort,
      State<A> state) {
    Group.Binding<A> binding = cohort.group.bind(parameter, weights.type, yieldsUpdate);
    this.parameter = parameter;
    this.type = weights.type;
    this.cohort = cohort;
    this.rule = cohort.group.rule;
    this.moments = cohort.group.moments;
    this.gradientLimit = binding.gradientLimit();
    this.weights = weights;
    this.yieldsUpdate = yieldsUpdate;
    this.width = Math.max(1, width);
    this.loop = binding.loop();
    this.flushThresholds = new double[moments.size()];
    for (int i = 0; i < flushThresholds.length; i++) {
      flushThresholds[i] = moments.get(i).kind().flushThreshold(type, rule.negligibleSquare());
    }
    this.ops = Ops.of(type);
    this.state = state;
  }

  abstract int parts();

  /** About how many elements the parts from {@code from} up to {@code to} touch. */
  abstract int cost(int from, int to);

  /** Allocates the accumulator, unless it exists. */
  abstract void prepareAccumulator();

  /** {@code accumulator = keep accumulator + share gradient}; a {@code keep} of 0 copies. */
  abstract void accumulate(int from, int to, double keep, double share, Workspace workspace);

  abstract void clearGradient(int from, int to);

  /** Continues a hash over the gradient, or over a few of its elements. Zeros leave 0 as it is. */
  abstract long hashGradient(long hash, boolean whole);

  static long mix(long hash, int index, double value) {
    long mixed =
        (hash + Double.doubleToLongBits(value + 0.0) * (2L * index + 1)) * 0x9E3779B97F4A7C15L;
    return mixed ^ (mixed >>> 32);
  }

  /** The norm of a part of the gradient, or of the accumulator. */
  abstract double norm(int part, boolean accumulated, Workspace workspace);

  /** The first element of a part that is NaN or past {@code limit}. */
  abstract @Nullable Suspect findPast(
      int part, boolean accumulated, double limit, Workspace workspace);

  abstract void update(int from, int to, boolean accumulated, Workspace workspace);

  /** Whether {@link #updatePiece} needs no scratch space, and so takes any run of elements. */
  final boolean updatesInPlace() {
    return weights.array != null && state.inPlace() && cohort.takesStoredGradients();
  }

  /** Applies the cohort's step to one piece, and if asked flushes its tiny state to zero. */
  final void updatePiece(
      int at, int length, A gradient, int gradientAt, boolean flush, Workspace workspace) {
    if (!cohort.takesStoredGradients()) {
      gradient = prepare(gradient, gradientAt, length, workspace);
      gradientAt = 0;
    }
    A p = yieldsUpdate ? gradient : weights.open(at, length, workspace, Workspace.WEIGHT_TILE);
    int pAt = yieldsUpdate ? gradientAt : weights.offset(at);
    A[] opened = state.open(at, length, workspace);
    int stateAt = state.offset(at);
    loop.get().update(cohort.step, p, pAt, gradient, gradientAt, opened, stateAt, length);
    weights.close(p, at, length);
    if (flush) {
      for (int i = 0; i < opened.length; i++) {
        ops.get().flush(opened[i], stateAt, length, flushThresholds[i]);
      }
    }
    state.close(opened, at, length, cohort.steps);
  }

  /** Does in a tile what cannot be folded into the rule's scalars. */
  private A prepare(A gradient, int at, int length, Workspace workspace) {
    A tile = workspace.of(type).tile(Workspace.GRADIENT_TILE);
    ops.get().clamp(tile, 0, gradient, at, cohort.clamp, length);
    if (cohort.rootOfGain != 1) {
      ops.get().scale(tile, 0, tile, 0, cohort.rootOfGain, length);
      ops.get().scale(tile, 0, tile, 0, cohort.rootOfGain, length);
    }
    return tile;
  }

  /** Visits the pieces that make up a run of elements, in order. */
  final <E extends Exception> void forEachPiece(int from, int to, Piece<E> piece) throws E {
    for (int at = from, length; at < to; at += length) {
      length = Chunks.length(Chunks.containing(at % width), width);
      piece.visit(at, length);
    }
  }

  final void initializeState(Workspace workspace) {
    if (moments.stream().allMatch(moment -> moment.initial() == 0)) {
      return;
    }
    forEachPiece(
        0,
        parameter.length(),
        (at, length) -> {
          A[] opened = state.open(at, length, workspace);
          for (int i = 0; i < opened.length; i++) {
            ops.get().fill(opened[i], state.offset(at), length, moments.get(i).initial());
          }
          state.close(opened, at, length, 0);
        });
  }

  final double[] copyOfMoment(String name, Workspace workspace) {
    List<String> names = moments.stream().map(Moment::name).toList();
    int moment = names.indexOf(name);
    Arguments.check(moment >= 0, "%s has no state named \"%s\", only %s", parameter, name, names);
    double[] copy = new double[parameter.length()];
    forEachPiece(
        0,
        parameter.length(),
        (at, length) -> {
          A opened = state.open(at, length, workspace)[moment];
          for (int i = 0; i < length; i++) {
            copy[at + i] = Array.getDouble(opened, state.offset(at) + i);
          }
        });
    return copy;
  }
}
