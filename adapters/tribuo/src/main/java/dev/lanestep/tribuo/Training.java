package dev.lanestep.tribuo;

import dev.lanestep.Operands;
import dev.lanestep.Updater;
import dev.lanestep.tribuo.Recipe.Weighting;
import java.util.ArrayList;
import java.util.List;
import org.tribuo.math.la.Tensor;

/**
 * An optimiser from {@code initialise} to {@code reset}. A step is one call of the updater for all
 * tensors, before which only scratch space is written; that makes it all or nothing.
 *
 * <p>Tribuo's gradients point uphill and its updates are added. Every rule is odd in the gradient,
 * so the two changes of sign cancel.
 */
final class Training {
  /** Up to this size, copying a tensor's state in and out costs less than one more operand. */
  private static final int SMALL_TENSOR = 512;

  private final Recipe recipe;
  private final Updater updater;
  private final TensorState[] tensors;
  private final DenseStage[] dense;
  private final SharedStage shared;
  private final Aliases aliases = new Aliases();
  private long steps;

  Training(Recipe recipe, Updater updater, Tensor[] weights) {
    this.recipe = recipe;
    this.updater = updater;
    int stateArrays = updater.stateNames().size();
    tensors = new TensorState[weights.length];
    dense = new DenseStage[weights.length];
    for (int i = 0; i < weights.length; i++) {
      tensors[i] =
          new TensorState("tensor " + i, weights[i].getShape(), stateArrays, recipe.initialState());
      dense[i] = new DenseStage(tensors[i]);
    }
    shared = new SharedStage(stateArrays);
  }

  void step(Tensor[] gradients, double weight) {
    if (gradients.length != tensors.length) {
      throw new IllegalArgumentException(
          "there are " + gradients.length + " gradients for " + tensors.length + " tensors");
    }
    if (!(weight >= 0 && weight <= Updater.MAX_GRADIENT_SCALE)) {
      throw new IllegalArgumentException(
          "an example's weight must be from 0 to 1e9, but is " + weight);
    }
    for (int i = 0; i < tensors.length; i++) {
      tensors[i].check(gradients[i]);
    }
    aliases.check(tensors, gradients);
    List<Operands> operands = prepare(gradients);
    try {
      apply(weight, operands);
    } catch (ArithmeticException refusal) {
      throw BadGradient.locate(gradients, refusal);
    }
    commit(gradients);
  }

  private List<Operands> prepare(Tensor[] gradients) {
    List<Operands> operands = new ArrayList<>(tensors.length);
    shared.clear();
    for (int i = 0; i < tensors.length; i++) {
      if (hasOwnOperands(i, gradients[i])) {
        operands.add(dense[i].prepare(gradients[i]));
      } else {
        shared.gather(tensors[i], gradients[i]);
      }
    }
    shared.prepare(operands);
    return operands;
  }

  private boolean hasOwnOperands(int tensor, Tensor gradient) {
    return Backing.isDense(gradient)
        && (tensors.length == 1 || tensors[tensor].size() > SMALL_TENSOR);
  }

  private void apply(double weight, List<Operands> operands) {
    long step = steps + 1;
    double rate = recipe.rate().applyAsDouble(step);
    updater.apply(
        step,
        recipe.weighting() == Weighting.RATE ? rate * weight : rate,
        recipe.weighting() == Weighting.GRADIENT ? weight : 1,
        operands);
  }

  private void commit(Tensor[] gradients) {
    steps++;
    for (int i = 0; i < tensors.length; i++) {
      if (hasOwnOperands(i, gradients[i])) {
        dense[i].commit();
      } else {
        shared.commit(tensors[i], gradients[i]);
      }
    }
  }
}
