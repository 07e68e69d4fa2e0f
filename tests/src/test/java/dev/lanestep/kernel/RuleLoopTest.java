package dev.lanestep.kernel;

import static dev.lanestep.kernel.Twins.MAX_LENGTH;
import static dev.lanestep.kernel.Twins.ROOM;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.lanestep.TableSteps;
import java.lang.reflect.RecordComponent;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.function.IntUnaryOperator;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Every implementation of every rule against the scalar one, bit for bit. */
class RuleLoopTest {
  private static final int STATE_ARRAYS = 3;

  private static final List<Step> TABLE = TableSteps.all();

  private static final Offsets SHARED = new Offsets(5, 5, 5);
  private static final List<Offsets> OFFSETS =
      List.of(
          new Offsets(0, 0, 0),
          SHARED,
          new Offsets(1, 7, 12),
          new Offsets(3, 3, 0),
          new Offsets(2, 9, 2));

  private record Offsets(int weight, int gradient, int state) {}

  static List<Loops<?>> loops() {
    List<Loops<?>> loops = new ArrayList<>();
    for (ElementType<?> type : Samples.types()) {
      TABLE.stream()
          .map(Step::getClass)
          .distinct()
          .forEach(
              steps ->
                  Stream.of("", "Update")
                      .forEach(form -> loops.add(new Loops<>(steps, type, form))));
    }
    return loops;
  }

  @ParameterizedTest
  @MethodSource("loops")
  <A> void vectorLoopDoesEveryWholeVector(Loops<A> loops) {
    RuleLoop<Step, A> vector = loops.cast(Twins.vector(loops.toString()));
    loops.compare(vector, OFFSETS, loops::wholeVectors);
  }

  @Tag("slow")
  @ParameterizedTest
  @MethodSource("loops")
  <A> void vectorLoopGivesTheSameBitsOnceCompiled(Loops<A> loops) {
    RuleLoop<Step, A> vector = loops.cast(Twins.vector(loops.toString()));
    Step[] steps = loops.everyBranch().toArray(Step[]::new);
    A weights = loops.type.allocate(ROOM);
    A gradients = loops.type.allocate(ROOM);
    A[] state = loops.type.allocate(STATE_ARRAYS, ROOM);
    Twins.compile(
        () -> {
          for (Step step : steps) {
            for (int length = 0; length <= MAX_LENGTH; length += 3) {
              vector.update(step, weights, 1, gradients, 7, state, 12, length);
            }
          }
        });
    loops.compare(vector, OFFSETS.subList(1, 3), loops::wholeVectors);
  }

  @ParameterizedTest
  @MethodSource("loops")
  <A> void lockstepLoopAgreesOnASharedOffset(Loops<A> loops) {
    loops.compare(loops.cast(Twins.lockstep(loops.toString())), List.of(SHARED), length -> length);
  }

  @ParameterizedTest
  @MethodSource("loops")
  <A> void chosenLoopLeavesNoTail(Loops<A> loops) {
    Step example = loops.everyBranch().get(0);
    var chosen =
        loops.form.isEmpty()
            ? Kernels.rule(example, loops.type)
            : Kernels.update(example, loops.type);
    loops.compare(chosen.get(), OFFSETS, length -> length);
  }

  /** One rule in one precision, in the form that subtracts its update or the one that stores it. */
  record Loops<A>(Class<? extends Step> steps, ElementType<A> type, String form) {
    @SuppressWarnings("unchecked") // Each was loaded by this rule's and this type's name.
    RuleLoop<Step, A> cast(Object loop) {
      return (RuleLoop<Step, A>) loop;
    }

    int wholeVectors(int length) {
      return length - length % Twins.lanes(type);
    }

    /** Checks that the loop does the stated number of elements, and changes nothing around them. */
    void compare(RuleLoop<Step, A> loop, List<Offsets> offsets, IntUnaryOperator expectedCount) {
      RuleLoop<Step, A> scalar = cast(Twins.scalar(toString()));
      Samples<A> samples = new Samples<>(type, 1);
      for (Step step : everyBranch()) {
        for (Offsets at : offsets) {
          A[] inputs = type.allocate(2 + STATE_ARRAYS, 0);
          Arrays.setAll(inputs, i -> i < 2 ? samples.signed(ROOM) : samples.nonNegative(ROOM));
          plantEdgeCases(inputs, at);
          // The expectation grows an element at a time, so it owes nothing to the loop's bounds.
          A[] expected = copy(inputs);
          int done = 0;
          for (int length = 0; length <= MAX_LENGTH; length++) {
            for (; done < expectedCount.applyAsInt(length); done++) {
              Offsets element = new Offsets(at.weight + done, at.gradient + done, at.state + done);
              assertThat(update(scalar, step, expected, element, 1)).isOne();
            }
            A[] actual = copy(inputs);
            assertThat(update(loop, step, actual, at, length)).isEqualTo(done);
            assertTrue(Arrays.deepEquals(actual, expected), () -> step + " differs at " + at);
          }
          assertTrue(Objects.deepEquals(expected[1], inputs[1]), "the gradient is as it was");
        }
      }
    }

    /** Zeros of either sign in all arrays at once, the least gradients, and non-finite ones. */
    private void plantEdgeCases(A[] inputs, Offsets at) {
      double least = type == ElementType.FLOAT ? Float.MIN_VALUE : Double.MIN_VALUE;
      double[] gradients = {0.0, -0.0, least, -least, Double.NaN, Double.NEGATIVE_INFINITY};
      Samples<A> samples = new Samples<>(type, 0);
      System.arraycopy(samples.of(gradients), 0, inputs[1], at.gradient, gradients.length);
      A zeros = samples.of(-0.0, -0.0, 0.0, 0.0);
      System.arraycopy(zeros, 0, inputs[0], at.weight, 4);
      for (int i = 2; i < inputs.length; i++) {
        System.arraycopy(zeros, 0, inputs[i], at.state, 4);
      }
    }

    /** A step for each combination of the options that the loops branch on. */
    List<Step> everyBranch() {
      List<List<Object>> combinations = List.of(List.of());
      RecordComponent[] components = steps.getRecordComponents();
      for (int i = 0; i < components.length; i++) {
        double distinct = 0.93 - 0.07 * i;
        List<?> choices =
            components[i].getType() == boolean.class
                ? List.of(false, true)
                : isSwitch(components[i]) ? List.of(0.0, distinct) : List.of(distinct);
        combinations =
            combinations.stream()
                .flatMap(head -> choices.stream().map(choice -> append(head, choice)))
                .toList();
      }
      return combinations.stream().map(this::construct).toList();
    }

    /** Whether a row of the table makes this number 0, which may turn a branch off. */
    private boolean isSwitch(RecordComponent number) {
      return TABLE.stream()
          .filter(steps::isInstance)
          .anyMatch(step -> !Exercises.optionsOn(step).contains(number.getName()));
    }

    private int update(RuleLoop<Step, A> loop, Step step, A[] arrays, Offsets at, int length) {
      A[] state = Arrays.copyOfRange(arrays, 2, arrays.length);
      return loop.update(
          step, arrays[0], at.weight, arrays[1], at.gradient, state, at.state, length);
    }

    private A[] copy(A[] arrays) {
      A[] copy = type.allocate(arrays.length, ROOM);
      for (int i = 0; i < arrays.length; i++) {
        System.arraycopy(arrays[i], 0, copy[i], 0, ROOM);
      }
      return copy;
    }

    private static List<Object> append(List<Object> head, Object last) {
      return Stream.concat(head.stream(), Stream.of(last)).toList();
    }

    private Step construct(List<Object> arguments) {
      try {
        return steps.cast(steps.getConstructors()[0].newInstance(arguments.toArray()));
      } catch (ReflectiveOperationException e) {
        throw new LinkageError(steps.getName(), e);
      }
    }

    @Override
    public String toString() {
      return type.className() + steps.getSimpleName().replace("Step", form);
    }
  }
}
