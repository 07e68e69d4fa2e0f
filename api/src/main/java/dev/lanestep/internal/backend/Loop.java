package dev.lanestep.internal.backend;

import dev.lanestep.internal.memory.Memory;
import dev.lanestep.internal.memory.Tiles;
import dev.lanestep.kernel.Adjustments;
import dev.lanestep.kernel.Form;
import dev.lanestep.kernel.Kernel;
import dev.lanestep.kernel.Operand;
import dev.lanestep.kernel.Step;
import java.io.IOException;
import java.io.InputStream;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ThreadLocalRandom;
import org.jspecify.annotations.Nullable;

/**
 * One loop in one {@link Form}, shared by the whole JVM. It starts on its scalar kernel, and moves
 * to the vector one once {@link WarmUp} has had that compiled: before then, a vector loop is up to
 * a thousand times slower. Long calls then go to whichever wins a {@link Race}. Both give the same
 * bits, so the choice shows only in speed.
 */
public final class Loop {
  /** On average, one call in so many elements is looked at. It is a power of two. */
  private static final int ELEMENTS_PER_INSPECTION = 1 << 16;

  private static final ClassValue<Map<Long, Loop>> BY_FORM =
      new ClassValue<>() {
        @Override
        protected Map<Long, Loop> computeValue(Class<?> steps) {
          return new ConcurrentHashMap<>();
        }
      };

  final Step example;
  final long form;

  /** The same loop on arrays. It may be this one. */
  private final Loop inArrays;

  /** What stands in for this loop, if its state is in 8 bits. */
  private final @Nullable Int8Loop int8;

  private final ScalarLoop scalar;
  private final WarmUp warmUp;
  private final Race raceInPlace = new Race();
  private final Race raceInTiles = new Race();
  volatile @Nullable Kernel vector;

  private Loop(Step example, long form) {
    this.example = example;
    this.form = form;
    inArrays = form == Form.inArrays(form) ? this : of(example, Form.inArrays(form));
    if (inArrays != this) {
      scalar = inArrays.scalar;
    } else if ((form & Form.FLUSHES) != 0) {
      scalar = new ScalarLoop(of(example, form & ~Form.FLUSHES).scalar);
    } else {
      scalar = new ScalarLoop(example, form);
    }
    int8 = Int8Loop.of(example, form);
    warmUp = new WarmUp(this);
  }

  /** The loop for steps with the same options as {@code example}; {@code form} has the rest. */
  public static Loop of(Step example, long form) {
    Map<Long, Loop> known = BY_FORM.get(example.getClass());
    long whole = form | example.options();
    Loop loop = known.get(whole);
    if (loop != null) {
      return loop;
    }
    known.putIfAbsent(whole, new Loop(example, whole));
    return Objects.requireNonNull(known.get(whole));
  }

  /** Whether {@link #of} would return this loop. */
  public boolean serves(Step step, long otherForm) {
    return form == (otherForm | step.options()) && example.getClass() == step.getClass();
  }

  /** The part of a form that says how these operands are stored. */
  public static long layout(Memory first, Memory second, Memory[] state) {
    long form = first.type.form | Form.operand(0, first.kind) | Form.operand(1, second.kind);
    for (int i = 0; i < state.length; i++) {
      form |= Form.operand(2 + i, state[i].kind) | (state[i].start == 0 ? 0 : Form.STATE_OFFSETS);
    }
    return form;
  }

  /** Whether the loop has its vector kernel, or is of a form that has none. */
  public boolean isVector() {
    if (int8 != null) {
      return int8.isVector();
    }
    return vector != null || (!warmUp.isPossible() && BackendChoice.get().vector());
  }

  /**
   * Runs on some elements, which start at {@code at} in all but the second operand. A loop that is
   * not elementwise takes at most a chunk, and an array as its second operand.
   */
  public double run(
      Step step,
      Adjustments adjustments,
      Memory first,
      int at,
      Memory second,
      int secondAt,
      Memory[] state,
      int count,
      Tiles tiles) {
    if (int8 != null) {
      int8.run(step, adjustments, first, at, second, secondAt, state, count, tiles);
      return 0;
    }
    Kernel lanes = vector;
    boolean due = isDue(count);
    try {
      if (lanes != null && (count < Race.LONG || !step.isElementwise())) {
        return runOn(
            lanes, due, step, adjustments, first, at, second, secondAt, state, count, tiles);
      } else if (!step.isElementwise() && inArrays != this) {
        requestIf(due);
        Memory tile = tiles.of(first.type).first();
        first.read(at, count, tile.base);
        return inArrays.run(step, adjustments, tile, 0, second, secondAt, state, count, tiles);
      }
      return runEither(
          lanes, due, step, adjustments, first, at, second, secondAt, state, count, tiles);
    } catch (Throwable e) {
      throw unchecked(e);
    }
  }

  /** Runs a loop of two arrays, which needs no tiles. */
  public double run(Step step, Object first, int firstAt, Object second, int secondAt, int count) {
    return run(step, first, firstAt, second, secondAt, Memory.NONE, 0, count);
  }

  /** Runs a loop on arrays with three offsets, such as one on patches. */
  public double run(
      Step step,
      Object first,
      int firstAt,
      Object second,
      int secondAt,
      Memory[] state,
      int stateAt,
      int count) {
    Kernel lanes = vector;
    boolean due = isDue(count);
    try {
      if (lanes != null) {
        return runVector(
            lanes,
            due,
            step,
            Adjustments.NONE,
            first,
            firstAt,
            second,
            secondAt,
            state,
            stateAt,
            count);
      }
      requestIf(due);
      return (firstAt == secondAt && state.length == 0
              ? scalar.withOneOffset
              : scalar.withAnyOffsets)
          .run(step, Adjustments.NONE, first, firstAt, second, secondAt, state, stateAt, count);
    } catch (Throwable e) {
      throw unchecked(e);
    }
  }

  /** Runs on the kernel that has proved faster, after a half on each if a vote is wanted. */
  private double runEither(
      @Nullable Kernel lanes,
      boolean due,
      Step step,
      Adjustments adjustments,
      Memory first,
      int at,
      Memory second,
      int secondAt,
      Memory[] state,
      int count,
      Tiles tiles)
      throws Throwable {
    boolean inPlace =
        inArrays == this && ScalarLoop.haveOneOffset(first, at, second, secondAt, state);
    Race race = inPlace ? raceInPlace : raceInTiles;
    requestIf(due && lanes == null);
    int done = 0;
    if (due && lanes != null && race.wantsVote()) {
      int half = Math.min(count / 2, Race.MAX_HALF);
      boolean scalarFirst = ThreadLocalRandom.current().nextBoolean();
      long start = System.nanoTime();
      runOn(
          scalarFirst ? null : lanes,
          false,
          step,
          adjustments,
          first,
          at,
          second,
          secondAt,
          state,
          half,
          tiles);
      long middle = System.nanoTime();
      runOn(
          scalarFirst ? lanes : null,
          false,
          step,
          adjustments,
          first,
          at + half,
          second,
          secondAt + half,
          state,
          half,
          tiles);
      long end = System.nanoTime();
      race.vote(
          scalarFirst ? middle - start : end - middle, scalarFirst ? end - middle : middle - start);
      done = 2 * half;
    }
    return done == count
        ? 0
        : runOn(
            race.favorsScalar() ? null : lanes,
            due,
            step,
            adjustments,
            first,
            at + done,
            second,
            secondAt + done,
            state,
            count - done,
            tiles);
  }

  /** Runs on the vector kernel given, or else on the scalar ones. */
  private double runOn(
      @Nullable Kernel lanes,
      boolean inspects,
      Step step,
      Adjustments adjustments,
      Memory first,
      int at,
      Memory second,
      int secondAt,
      Memory[] state,
      int count,
      Tiles tiles)
      throws Throwable {
    if (lanes != null) {
      return runVector(
          lanes,
          inspects,
          step,
          adjustments,
          first.base,
          first.start + at,
          second.base,
          second.start + secondAt,
          state,
          at,
          count);
    }
    return scalar.run(
        inArrays == this, step, adjustments, first, at, second, secondAt, state, count, tiles);
  }

  /** If it {@code inspects}, a kernel that allocates is found to have lost its compiled code. */
  double runVector(
      Kernel lanes,
      boolean inspects,
      Step step,
      Adjustments adjustments,
      Object first,
      int firstAt,
      Object second,
      int secondAt,
      Operand[] state,
      int stateAt,
      int count)
      throws Throwable {
    long garbage = inspects ? WarmUp.allocatedBytes() : 0;
    double sum =
        lanes.run(step, adjustments, first, firstAt, second, secondAt, state, stateAt, count);
    if (inspects && WarmUp.allocatedBytes() != garbage) {
      warmUp.demote();
    }
    return sum;
  }

  private void requestIf(boolean due) {
    if (due) {
      warmUp.request();
    }
  }

  static RuntimeException unchecked(Throwable thrown) {
    if (thrown instanceof Error error) {
      throw error;
    }
    return thrown instanceof RuntimeException e ? e : new IllegalStateException(thrown);
  }

  /** By chance, as a counter would be a line of cache that all threads write. */
  boolean isDue(int count) {
    return warmUp.isPending()
        && (ThreadLocalRandom.current().nextInt() & (ELEMENTS_PER_INSPECTION - 1)) < count;
  }

  /**
   * Gives a kernel a compilation of its own; empty if the class loader keeps its bytes to itself.
   */
  static Optional<Kernel> specialize(Kernel kernel) {
    Class<?> type = kernel.getClass();
    try (InputStream file =
        type.getResourceAsStream("/" + type.getName().replace('.', '/') + ".class")) {
      return file == null ? Optional.empty() : Optional.of(kernel.specialize(file.readAllBytes()));
    } catch (IOException | ReflectiveOperationException e) {
      throw new LinkageError("cannot copy " + type, e);
    }
  }
}
