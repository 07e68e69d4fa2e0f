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
  /** The updater's limit for a gradient's scale. */
  private static final double LARGEST_WEIGHT = 1e9;

  private final Recipe recipe;
  private final Updater updater;
  private final TensorState[] tensors;
  private final DenseStage[] dense;
  private final SparseStage sparse;
  private long steps;

  Training(Recipe recipe, Updater updater, Tensor[] weights) {
    this.recipe = recipe;
    this.updater = updater;
    tensors = new TensorState[weights.length];
    dense = new DenseStage[weights.length];
    for (int i = 0; i < weights.length; i++) {
      tensors[i] = new TensorState("tensor " + i, weights[i].getShape(), recipe);
      dense[i] = new DenseStage(tensors[i]);
    }
    sparse = new SparseStage(recipe.decays().size());
  }

  void step(Tensor[] gradients, double weight) {
    if (gradients.length != tensors.length) {
      throw new IllegalArgumentException(
          "there are " + gradients.length + " gradients for " + tensors.length + " tensors");
    }
    if (!(weight >= 0 && weight <= LARGEST_WEIGHT)) {
      throw new IllegalArgumentException(
          "an example's weight must be from 0 to 1e9, but is " + weight);
    }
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
    sparse.clear();
    for (int i = 0; i < tensors.length; i++) {
      tensors[i].check(gradients[i]);
      if (Backing.isDense(gradients[i])) {
        dense[i].prepare(gradients[i], operands);
      } else {
        sparse.gather(tensors[i], gradients[i]);
      }
    }
    sparse.prepare(operands);
    return operands;
  }

  private void apply(double weight, List<Operands> operands) {
    long step = steps + 1;
    double rate = recipe.rate().applyAsDouble(step);
    if (recipe.weighting() == Weighting.GRADIENT) {
      updater.apply(step, rate, weight, operands);
    } else {
      updater.apply(step, rate * weight, 1, operands);
    }
  }

  private void commit(Tensor[] gradients) {
    steps++;
    for (int i = 0; i < tensors.length; i++) {
      if (Backing.isDense(gradients[i])) {
        dense[i].commit(gradients[i]);
      } else {
        sparse.commit(tensors[i], gradients[i]);
      }
    }
  }
}
