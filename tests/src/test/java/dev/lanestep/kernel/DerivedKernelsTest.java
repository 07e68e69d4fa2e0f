package dev.lanestep.kernel;

import static dev.lanestep.kernel.Form.ARRAY;
import static dev.lanestep.kernel.Form.NATIVE;
import static dev.lanestep.kernel.Form.NEGATED;
import static dev.lanestep.kernel.Form.OPAQUE;
import static dev.lanestep.kernel.Form.PAIRED;
import static dev.lanestep.kernel.Form.ROWS;
import static dev.lanestep.kernel.Samples.MAX_LENGTH;
import static dev.lanestep.kernel.Samples.ROOM;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import com.sun.management.ThreadMXBean;
import dev.lanestep.internal.backend.Loop;
import dev.lanestep.internal.memory.ElementType;
import dev.lanestep.internal.memory.Encoding;
import dev.lanestep.internal.memory.Memory;
import dev.lanestep.internal.memory.Tiles;
import java.lang.management.ManagementFactory;
import java.lang.reflect.Array;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * The scalar twins against the hand-written loops, and every form that this JVM's back end runs
 * against those twins, bit for bit.
 */
class DerivedKernelsTest {
  private static final Adjustments ADJUSTMENTS =
      new Adjustments(0.75, 0.375, new double[] {0.5, 0.25, 1, 0.5, 0.25, 1}, 7);

  /** The kinds of the first operand, the second and the state, and the flags. */
  private record Variant(int first, int second, int state, long flags) {}

  private static final List<Variant> VARIANTS =
      List.of(
          new Variant(ARRAY, ARRAY, ARRAY, 0),
          new Variant(NATIVE, NATIVE, NATIVE | NEGATED, Form.ZEROES),
          new Variant(ROWS, ROWS, PAIRED, Form.CLAMPS | Form.ZEROES),
          new Variant(ARRAY | NEGATED, ROWS, ARRAY, Form.RESCALES | Form.CLAMPS | Form.FLUSHES),
          new Variant(OPAQUE, ARRAY | NEGATED, PAIRED, Form.ZEROES | Form.FLUSHES));

  private static final List<String> WITHOUT_GRADIENT =
      List.of("AddPairs", "Approach", "Descend", "InverseRoots", "LambMove", "Normalize");

  static List<Source> sources() {
    return Source.elementwise();
  }

  /** Each loop with all of its options on. */
  static Stream<Source> fullestSources() {
    List<Source> all = sources();
    return all.stream()
        .filter(source -> !all.contains(new Source(source.name(), source.options() + 1)));
  }

  @ParameterizedTest
  @MethodSource("sources")
  void theScalarTwinIsTheHandWrittenLoop(Source source) throws Throwable {
    assumeTrue(Source.HAS_VECTOR_API, "the Vector API is not loaded");
    Call call = new Call(source, ElementType.FLOAT, VARIANTS.get(0));
    List<float[]> arrays =
        call.inputs.stream().map(values -> (float[]) call.samples.array(values)).toList();
    source.run(arrays, 48);
    List<Memory> expected = call.memory();
    for (int i = 0; i < 48; i++) {
      call.runOneElement(expected, i, i);
    }
    for (int i = 0; i < arrays.size(); i++) {
      assertArrayEquals(
          Samples.read(Memory.ofArray("", arrays.get(i))), Samples.read(expected.get(i)));
    }
  }

  @ParameterizedTest
  @MethodSource("sources")
  void everyFormGivesTheScalarTwinsBitsAtEveryLength(Source source) throws Throwable {
    for (ElementType type : ElementType.values()) {
      for (Variant variant : VARIANTS) {
        new Call(source, type, variant).compare(source.options() == 0 ? 1 : 17);
      }
    }
  }

  @Tag("slow")
  @ParameterizedTest
  @MethodSource("fullestSources")
  void compiledCodeGivesThemToo(Source source) throws Throwable {
    boolean allKinds = List.of("Adam", "Sgd").contains(source.name());
    for (ElementType type : ElementType.values()) {
      for (Variant variant : allKinds ? VARIANTS.subList(0, 4) : VARIANTS.subList(0, 1)) {
        Call call = new Call(source, type, variant);
        call.compile();
        call.compare(1);
      }
    }
  }

  /** All but the flush act on a gradient, which is a second operand that the loop only reads. */
  private static long flagsThatApply(Source source) {
    if (source.step().writes(1)) {
      return 0;
    } else if (WITHOUT_GRADIENT.contains(source.name())) {
      return Form.FLUSHES;
    }
    // No rule keeps a copy of a variance that it lacks, and this loop would store neither.
    return source.equals(new Source("AdafactorDirection", 0b10)) ? ~Form.FLUSHES : -1;
  }

  private static final class Call {
    final Samples samples;
    final List<double[]> inputs = new ArrayList<>();
    final Step step;
    final Variant variant;
    final Loop loop;
    final long flags;
    final Tiles tiles = new Tiles();
    final String description;

    Call(Source source, ElementType type, Variant variant) {
      this.samples = new Samples(type);
      this.step = source.step();
      this.variant = variant;
      long operands = source.presence().stream().filter(there -> there).count();
      for (int i = 0; i < operands; i++) {
        inputs.add(i < 2 ? samples.signed() : samples.nonNegative());
      }
      flags = variant.flags & flagsThatApply(source);
      List<Memory> memory = memory();
      loop = Loop.of(step, flags | Loop.layout(memory.get(0), second(memory), state(memory)));
      tiles.reserve(type, ROOM, inputs.size());
      description = source + " in " + type + " and " + variant;
    }

    List<Memory> memory() {
      List<Memory> memory = new ArrayList<>();
      for (int i = 0; i < inputs.size(); i++) {
        int kind = i == 0 ? variant.first : i == 1 ? variant.second : variant.state;
        memory.add(samples.memory(kind == PAIRED ? ARRAY : kind, i, inputs.get(i)));
      }
      if (variant.state == PAIRED && samples.type == ElementType.FLOAT) { // Or folded, if alone.
        Memory[] compact =
            Encoding.BFLOAT16.allocate(
                "w", samples.type, ROOM, new boolean[Math.min(2, inputs.size() - 2)]);
        for (int i = 0; i < compact.length; i++) {
          compact[i].write(samples.array(inputs.get(2 + i)), 0, ROOM, 0);
          memory.set(2 + i, compact[i]);
        }
      }
      return memory;
    }

    /** The expectation grows an element at a time, so it owes nothing to any loop's bounds. */
    void compare(int stride) throws Throwable {
      for (int[] at : new int[][] {{0, 0}, {12, variant.first == ROWS ? 12 : 5}}) {
        List<Memory> expected = memory();
        for (int length = 0; length <= MAX_LENGTH; length++) {
          if (length % stride == 0) {
            List<Memory> actual = memory();
            run(actual, state(actual), at[0], at[1], length);
            for (int i = 0; i < actual.size(); i++) {
              assertArrayEquals(
                  Samples.read(expected.get(i)),
                  Samples.read(actual.get(i)),
                  description + ", operand " + i + ", length " + length);
            }
          }
          runOneElement(expected, at[0] + length, at[1] + length);
        }
      }
    }

    /** Vectors are objects until C2 has compiled the loop, and only then is nothing allocated. */
    void compile() {
      List<Memory> memory = memory();
      Memory[] state = state(memory);
      ThreadMXBean threads = (ThreadMXBean) ManagementFactory.getThreadMXBean();
      long deadline = System.nanoTime() + TimeUnit.MINUTES.toNanos(1);
      long garbage;
      do {
        long before = threads.getCurrentThreadAllocatedBytes();
        for (int length = 0; length <= MAX_LENGTH; length++) {
          run(memory, state, length % 13, length % 13, length);
        }
        garbage = threads.getCurrentThreadAllocatedBytes() - before;
      } while (garbage > 0 && System.nanoTime() < deadline);
      assertThat(garbage).as("bytes allocated by %s", description).isZero();
    }

    private void run(List<Memory> memory, Memory[] state, int at, int secondAt, int length) {
      loop.run(
          step, ADJUSTMENTS, memory.get(0), at, second(memory), secondAt, state, length, tiles);
    }

    /** The plain scalar twin on copies of one element, with the form's meaning spelt out here. */
    void runOneElement(List<Memory> memory, int at, int secondAt) throws Throwable {
      List<Memory> cells = new ArrayList<>();
      for (int i = 0; i < memory.size(); i++) {
        double value = memory.get(i).get(i == 1 ? secondAt : at);
        if (i == 1 && (flags & Form.CLAMPS) != 0 && Math.abs(value) > 0.75) {
          value = Math.copySign(0.75, value);
        }
        if (i == 1 && (flags & Form.RESCALES) != 0) {
          value = samples.round(samples.round(value * 0.375) * 0.375);
        }
        cells.add(Memory.ofArray("", samples.array(value)));
      }
      step.scalar(samples.type.form | step.options())
          .run(
              step,
              Adjustments.NONE,
              cells.get(0).base,
              0,
              second(cells).base,
              0,
              state(cells),
              0,
              1);
      for (int i = 0; i < memory.size(); i++) {
        double value = Array.getDouble(cells.get(i).base, 0);
        if (i >= 2
            && (flags & Form.FLUSHES) != 0
            && Math.abs(value) < ADJUSTMENTS.thresholds()[i - 2]) {
          value = 0;
        }
        double stored = (memory.get(i).kind & NEGATED) == 0 ? value : -value;
        if (i == 1 && (flags & Form.ZEROES) != 0) {
          memory.get(i).clear(secondAt, 1);
        } else if (step.writes(i)) {
          memory.get(i).write(samples.array(stored), i == 1 ? secondAt : at, 1, ADJUSTMENTS.step());
        }
      }
    }

    private static Memory second(List<Memory> memory) {
      return memory.get(1);
    }

    private static Memory[] state(List<Memory> memory) {
      return Arrays.copyOfRange(memory.toArray(Memory.NONE), 2, memory.size());
    }
  }
}
