package dev.lanestep.internal.step;

import dev.lanestep.internal.backend.Loop;
import dev.lanestep.internal.memory.Memory;
import dev.lanestep.internal.memory.Overlaps;
import dev.lanestep.kernel.Form;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** The memory of one parameter: its weights, its gradient and its state. */
public final class Tensor {
  public final String name;

  /** Empty for the tensors of an updater, whose rules need none. */
  public final List<Long> shape;

  public final Memory weights;
  public final Gradient gradient;
  public final Memory[] state;

  /** Whether {@link #weights} is really the gradient, to be overwritten with the update. */
  public final boolean yieldsUpdate;

  /** The part of a loop's {@link Form} that follows from the memory. */
  final long layout;

  /** Null while nothing sets it apart from the weights. */
  public @Nullable Average average;

  private @Nullable Gradient sum;

  public Tensor(
      String name, List<Long> shape, @Nullable Memory weights, Gradient gradient, Memory[] state) {
    this.name = name;
    this.shape = shape;
    this.weights = weights == null ? gradient.values() : weights;
    this.gradient = gradient;
    this.state = state;
    this.yieldsUpdate = weights == null;
    this.layout =
        Loop.layout(this.weights, gradient.values(), state)
            | (yieldsUpdate ? Form.YIELDS : gradient.flags());
  }

  /** Refuses tensors that share memory, with themselves or with each other. */
  public static void checkApart(List<Tensor> tensors) {
    List<String> roles = List.of("first state", "second state", "third state", "further state");
    Overlaps overlaps = new Overlaps();
    for (Tensor tensor : tensors) {
      if (!tensor.yieldsUpdate) {
        tensor.weights.addTo(overlaps.of(tensor.name, "weights"));
      }
      tensor.gradient.addTo(overlaps.of(tensor.name, "gradient"));
      for (int i = 0; i < tensor.state.length; i++) {
        tensor.state[i].addTo(overlaps.of(tensor.name, roles.get(Math.min(i, roles.size() - 1))));
      }
    }
    overlaps.check();
  }

  /** As {@link #checkApart(List)}, but quick for plain arrays. */
  public void checkApart() {
    boolean apart = true;
    for (int i = yieldsUpdate ? 1 : 0; i < operands(); i++) {
      for (int j = i + 1; j < operands(); j++) {
        apart &= operand(i).isPlainlyApartFrom(operand(j));
      }
    }
    if (!apart) {
      checkApart(List.of(this));
    }
  }

  /** Whether {@link #obstacle} has to be asked. */
  boolean canVanish() {
    boolean can = false;
    for (int i = 0; i < operands(); i++) {
      can |= operand(i).canVanish();
    }
    return can;
  }

  /** Why this thread cannot use the tensor now, if it cannot. */
  @Nullable String obstacle() {
    for (int i = 0; i < operands(); i++) {
      String obstacle = operand(i).canVanish() ? operand(i).obstacle() : null;
      if (obstacle != null) {
        return this + ": " + obstacle;
      }
    }
    return null;
  }

  /** The sum of micro-batches, ready to have the gradient added. It is allocated on first use. */
  public Gradient prepareSum() {
    sum = gradient.prepareSum(sum);
    return sum;
  }

  void dropSum() {
    sum = null;
  }

  /** The sum of micro-batches, or else the gradient. */
  public Gradient source(boolean accumulated) {
    return accumulated ? Objects.requireNonNull(sum) : gradient;
  }

  private int operands() {
    return 2 + state.length;
  }

  private Memory operand(int i) {
    return i == 0 ? weights : i == 1 ? gradient.values() : state[i - 2];
  }

  @Override
  public String toString() {
    return "parameter \"" + name + "\"";
  }
}
