package dev.lanestep;

import dev.lanestep.kernel.ArrayOps;
import dev.lanestep.kernel.ElementType;
import dev.lanestep.kernel.Kernels;
import dev.lanestep.kernel.RuleLoop;
import dev.lanestep.kernel.Step;
import dev.lanestep.kernel.Tiered;
import java.lang.reflect.Array;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** A parameter inside an optimizer, with its state and accumulator: where chunks meet the loops. */
final class Tensor<A> {
  /**
   * Flushing tiny state at every step would cost a tenth of the step; this often, nearly nothing.
   */
  private static final int FLUSH_PERIOD = 32;

  final Parameter parameter;
  final ElementType<A> type;
  final List<Moment> moments;
  final State<A> state;
  final double gradientLimit;
  final Cohort cohort;

  private final A weights;
  private final int weightOffset;
  private final A gradient;
  private final int gradientOffset;
  private final Tiered<RuleLoop<Step, A>> loop;
  private final Tiered<ArrayOps<A>> ops;
  private @Nullable A accumulator;

  @SuppressWarnings("unchecked") // A parameter's arrays have one type, and bfloat16 implies float.
  Tensor(Parameter parameter, Slice<A> weights, Cohort cohort, StatePrecision precision) {
    this.parameter = parameter;
    this.type = weights.type();
    this.cohort = cohort;
    this.moments = cohort.rule.moments();
    this.gradientLimit = cohort.rule.gradientLimit(type);
    this.weights = weights.array();
    this.weightOffset = weights.offset();
    this.gradient = (A) parameter.gradient().array();
    this.gradientOffset = parameter.gradient().offset();
    this.loop = WarmUp.request(Kernels.rule(cohort.step.getClass(), type));
    this.ops = Ops.of(type);
    this.state =
        precision == StatePrecision.FULL || moments.isEmpty()
            ? new FullState<>(type, moments.size(), parameter.length())
            : (State<A>) new Bfloat16State(parameter.name(), moments.size(), parameter.length());
  }

  /** Gives the state its initial values. */
  void initialize(int at, int length, Workspace workspace) {
    A[] opened = state.open(at, length, workspace);
    for (int i = 0; i < opened.length; i++) {
      ops.get().fill(opened[i], state.offset(at), length, moments.get(i).initial());
    }
    state.close(opened, at, length, 0);
  }

  /** The accumulator, allocated on first use. */
  A accumulator() {
    if (accumulator == null) {
      accumulator = type.allocate(parameter.length());
    }
    return accumulator;
  }

  /** {@code accumulator = keep accumulator + share gradient}; a {@code keep} of 0 copies. */
  void accumulate(int at, int length, double keep, double share) {
    A sum = Objects.requireNonNull(accumulator);
    if (keep == 0) {
      System.arraycopy(gradient, gradientOffset + at, sum, at, length);
      return;
    }
    if (keep != 1) {
      ops.get().scale(sum, at, sum, at, keep, length);
    }
    ops.get().addScaled(sum, at, gradient, gradientOffset + at, share, length);
  }

  void clearGradient(int at, int length) {
    ops.get().fill(gradient, gradientOffset + at, length, 0);
  }

  double norm(int at, int length, boolean accumulated, Workspace workspace) {
    return Norms.ofChunk(
        ops.get(), source(accumulated), sourceOffset(accumulated) + at, length, workspace.of(type));
  }

  /** The first element whose gradient is not finite or is past {@code limit}, or -1. */
  int indexPast(int at, int length, boolean accumulated, double limit) {
    int offset = sourceOffset(accumulated);
    int index = ops.get().indexPast(source(accumulated), offset + at, length, limit);
    return index < 0 ? index : index - offset;
  }

  double gradientAt(int index, boolean accumulated) {
    return Array.getDouble(source(accumulated), sourceOffset(accumulated) + index);
  }

  void update(int at, int length, boolean accumulated, Workspace workspace) {
    A source = source(accumulated);
    int sourceAt = sourceOffset(accumulated) + at;
    if (cohort.rootOfGain != 1) {
      A tile = workspace.of(type).tile();
      ops.get().scale(tile, 0, source, sourceAt, cohort.rootOfGain, length);
      ops.get().scale(tile, 0, tile, 0, cohort.rootOfGain, length);
      source = tile;
      sourceAt = 0;
    }
    A[] opened = state.open(at, length, workspace);
    int stateAt = state.offset(at);
    loop.get()
        .update(cohort.step, weights, weightOffset + at, source, sourceAt, opened, stateAt, length);
    if (cohort.steps % FLUSH_PERIOD == 0) {
      for (int i = 0; i < opened.length; i++) {
        ops.get().flush(opened[i], stateAt, length, moments.get(i).kind().flushThreshold(type));
      }
    }
    state.close(opened, at, length, cohort.steps);
  }

  double[] copyOfMoment(String name, Workspace workspace) {
    List<String> names = moments.stream().map(Moment::name).toList();
    int moment = names.indexOf(name);
    Arguments.check(moment >= 0, "%s has no state named \"%s\", only %s", parameter, name, names);
    double[] copy = new double[parameter.length()];
    for (int chunk = 0; chunk < Chunks.count(copy.length); chunk++) {
      int at = Chunks.start(chunk);
      int length = Chunks.length(chunk, copy.length);
      A opened = state.open(at, length, workspace)[moment];
      for (int i = 0; i < length; i++) {
        copy[at + i] = Array.getDouble(opened, state.offset(at) + i);
      }
    }
    return copy;
  }

  private A source(boolean accumulated) {
    return accumulated ? Objects.requireNonNull(accumulator) : gradient;
  }

  private int sourceOffset(boolean accumulated) {
    return accumulated ? 0 : gradientOffset;
  }
}
