package dev.lanestep.internal.step;

import dev.lanestep.internal.Arguments;
import dev.lanestep.internal.memory.Memory;
import dev.lanestep.internal.rule.RateHistory;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;

/** A parameter inside an optimizer. It holds state only from its first step on. */
public final class Member {
  public final Tensor tensor;
  public final Recipe recipe;
  public final List<Long> shape;

  /** Its position in the optimizer. */
  int index;

  /** The steps that it has taken, but for those that its {@link Selection} is still counting. */
  long steps;

  /** Of the same steps. */
  RateHistory history = RateHistory.NONE;

  /** The count of {@link WeightsMark#replacements} that its state and average go with. */
  long replacements;

  boolean selected;
  boolean frozen;

  /** Arrays of the state's kinds and of no length, which stand in for it until it is needed. */
  private final Memory[] noState;

  private boolean hasState;

  /** Refuses a parameter that the recipe does not suit. */
  public Member(String name, Memory weights, Gradient gradient, int[] shape, Recipe recipe) {
    this.shape = Arrays.stream(shape).asLongStream().boxed().toList();
    recipe.formula.checkShape(name, this.shape);
    this.noState = recipe.allocateState(name, List.of(0L), Memory.allocate(weights.type, 0));
    this.tensor = new Tensor(name, this.shape, weights, gradient, noState.clone());
    this.recipe = recipe;
  }

  public boolean isFrozen() {
    return frozen;
  }

  /** Its state or, if it has none, new arrays as a first step would find them. */
  public Memory[] state() {
    return hasState ? tensor.state : recipe.allocateState(tensor.name, shape, tensor.weights);
  }

  public double[] copyOfState(String name) {
    List<String> names = recipe.formula.stateNames();
    Arguments.check(
        names.contains(name), "%s has no state named \"%s\", only %s", tensor, name, names);
    Memory array = state()[names.indexOf(name)];
    return IntStream.range(0, array.length).mapToDouble(array::get).toArray();
  }

  /** Keeps what {@link #state} returned. Allocates nothing. */
  public void keepState(Memory[] state) {
    System.arraycopy(state, 0, tensor.state, 0, state.length);
    hasState = true;
  }

  /** Call it after {@link Model#set}. */
  public void restoreHistory(RateHistory saved) {
    history = saved;
  }

  /** The hash of its whole gradient, which is 0 for zeros. */
  public long hashGradient() {
    String obstacle = tensor.obstacle();
    if (obstacle != null) {
      throw new IllegalStateException(obstacle);
    }
    return tensor.gradient.hash(0, true);
  }

  void dropState() {
    System.arraycopy(noState, 0, tensor.state, 0, noState.length);
    hasState = false;
  }
}
