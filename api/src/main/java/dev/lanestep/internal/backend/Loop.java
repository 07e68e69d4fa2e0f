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
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ThreadLocalRandom;
import org.jspecify.annotations.Nullable;

/**
 * One loop in one {@link Form}, shared by the whole JVM. It starts on its scalar kernel, and moves
 * to the vector one once {@link WarmUp} has had that compiled: before then, a vector loop is up to
 * a thousand times slower. Both give the same bits, so the change shows only in speed.
 */
public final class Loop {
  /** On average, one call in so many elements is looked at. It is a power of two. */
  private static final int ELEMENTS_PER_INSPECTION = 1 << 16;

  /** Below this, copying to tiles costs more than it gains. */
  private static final int SHORT = 16;

  private static final ClassValue<Map<Long, Loop>> BY_FORM =
      new ClassValue<>() {
        @Override
        protected Map<Long, Loop> computeValue(Class<?> steps) {
          return new ConcurrentHashMap<>();
        }
      };

  final Step example;
  final long form;

  /** The same loop on arrays, for tiles. It may be this one. */
  private final Loop inArrays;

  private final Kernel scalar;
  private final Kernel scalarWithOneOffset;
  private final WarmUp warmUp;
  volatile @Nullable Kernel vector;

  private Loop(Step example, long form) {
    this.example = example;
    this.form = form;
    if (form == Form.inArrays(form)) {
      inArrays = this;
      scalar = specialize(example.scalar(form));
      scalarWithOneOffset =
          example.isElementwise() ? specialize(example.scalar(form | Form.ONE_OFFSET)) : scalar;
    } else {
      inArrays = of(example, Form.inArrays(form));
      scalar = inArrays.scalar;
      scalarWithOneOffset = inArrays.scalarWithOneOffset;
    }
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

  /** As {@link #of}, but quicker if it is the same as last time. */
  public static Loop again(@Nullable Loop last, Step example, long form) {
    return last != null
            && last.form == (form | example.options())
            && last.example.getClass() == example.getClass()
        ? last
        : of(example, form);
  }

  /** The part of a form that says how these operands are stored. */
  public static long layout(Memory first, Memory second, Memory[] state) {
    long form = first.type.form | Form.operand(0, first.kind) | Form.operand(1, second.kind);
    for (int i = 0; i < state.length; i++) {
      form |= Form.operand(2 + i, state[i].kind);
    }
    return form;
  }

  /** Whether calls now run in lanes. */
  public boolean isVector() {
    return vector != null || (!warmUp.isPossible() && inArrays.vector != null);
  }

  /**
   * Runs on some elements, which start at {@code at} in all but the second operand. A loop that is
   * not elementwise takes at most a chunk.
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
    Kernel kernel = vector;
    if (kernel == null && inArrays == this) {
      boolean oneOffset = first.start + at == second.start + secondAt;
      for (Memory array : state) {
        oneOffset &= array.start == first.start;
      }
      kernel =
          oneOffset ? scalarWithOneOffset : count < SHORT || !step.isElementwise() ? scalar : null;
    }
    return kernel == null
        ? runInTiles(
            step, adjustments, first, at, second, secondAt, state, count, tiles.of(first.type))
        : call(
            kernel,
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

  /** Runs a loop of two arrays, which needs no tiles. */
  public double run(Step step, Object first, int firstAt, Object second, int secondAt, int count) {
    Kernel kernel = onArrays(firstAt == secondAt);
    return call(
        kernel, step, Adjustments.NONE, first, firstAt, second, secondAt, Memory.NONE, 0, count);
  }

  private Kernel onArrays(boolean oneOffset) {
    Kernel kernel = vector;
    return kernel != null ? kernel : oneOffset ? scalarWithOneOffset : scalar;
  }

  private double runInTiles(
      Step step,
      Adjustments adjustments,
      Memory first,
      int at,
      Memory second,
      int secondAt,
      Memory[] state,
      int count,
      Tiles.OfType tiles) {
    if (isDue(count)) {
      warmUp.request();
    }
    Object firstTile = tiles.first().base;
    if (!step.isElementwise()) { // Its second operand is scratch space.
      first.read(at, count, firstTile);
      return inArrays.call(
          inArrays.onArrays(false),
          step,
          adjustments,
          firstTile,
          0,
          second.base,
          second.start + secondAt,
          state,
          at,
          count);
    }
    boolean same = first == second && at == secondAt;
    Object secondTile = same ? firstTile : tiles.second().base;
    for (int done = 0, n; done < count; done += n) {
      n = Math.min(Tiles.LENGTH, count - done);
      first.read(at + done, n, firstTile);
      if (!same) {
        second.read(secondAt + done, n, secondTile);
      }
      for (int i = 0; i < state.length; i++) {
        state[i].read(at + done, n, tiles.state()[i].base);
      }
      inArrays.call(
          inArrays.onArrays(true),
          step,
          adjustments,
          firstTile,
          0,
          secondTile,
          0,
          tiles.state(),
          0,
          n);
      if (step.writes(0)) {
        first.write(firstTile, at + done, n, adjustments.step());
      }
      if (step.writes(1) || (form & Form.ZEROES) != 0) {
        second.write(secondTile, secondAt + done, n, adjustments.step());
      }
      for (int i = 0; i < state.length && step.writes(2); i++) {
        state[i].write(tiles.state()[i].base, at + done, n, adjustments.step());
      }
    }
    return 0;
  }

  /**
   * Now and then, it has a busy scalar kernel relieved, or checks that a vector one is compiled.
   */
  private double call(
      Kernel kernel,
      Step step,
      Adjustments adjustments,
      Object first,
      int firstAt,
      Object second,
      int secondAt,
      Operand[] state,
      int stateAt,
      int count) {
    boolean watches = false;
    if (isDue(count)) {
      watches = kernel == vector;
      warmUp.request();
    }
    long garbage = watches ? WarmUp.allocatedBytes() : 0;
    double sum;
    try {
      sum = kernel.run(step, adjustments, first, firstAt, second, secondAt, state, stateAt, count);
    } catch (RuntimeException | Error e) {
      throw e;
    } catch (Throwable e) {
      throw new LinkageError("a kernel throws nothing that is checked", e);
    }
    if (watches && WarmUp.allocatedBytes() != garbage) {
      warmUp.demote();
    }
    return sum;
  }

  /** By chance, as a counter would be a line of cache that all threads write. */
  private boolean isDue(int count) {
    return warmUp.isPending()
        && (ThreadLocalRandom.current().nextInt() & (ELEMENTS_PER_INSPECTION - 1)) < count;
  }

  /** Gives a kernel a compilation of its own, unless the class loader keeps its bytes to itself. */
  static Kernel specialize(Kernel kernel) {
    Class<?> type = kernel.getClass();
    try (InputStream file =
        type.getResourceAsStream("/" + type.getName().replace('.', '/') + ".class")) {
      return file == null ? kernel : kernel.specialize(file.readAllBytes());
    } catch (IOException | ReflectiveOperationException e) {
      throw new LinkageError("cannot copy " + type, e);
    }
  }
}
