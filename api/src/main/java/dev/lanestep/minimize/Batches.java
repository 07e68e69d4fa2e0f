package dev.lanestep.minimize;

import dev.lanestep.Gradients;
import java.util.Arrays;
import java.util.SplittableRandom;
import java.util.function.IntUnaryOperator;
import java.util.stream.IntStream;

/** The mean gradients of a finite sum during one run: over all examples, or the next batch. */
final class Batches {
  private final FiniteSum sum;
  private final Sampling sampling;
  private final SplittableRandom random;
  private final double[] total;

  /** A permutation of the examples, of which the first {@link #dealt} are used up this epoch. */
  private final int[] deck;

  private int dealt;

  Batches(FiniteSum sum, Sampling sampling, int dimensions) {
    this.sum = sum;
    this.sampling = sampling;
    this.random = new SplittableRandom(sampling.seed());
    this.total = new double[dimensions];
    boolean shuffles = !sampling.withReplacement() && !sampling.isWhole(sum.size());
    this.deck = IntStream.range(0, shuffles ? sum.size() : 0).toArray();
  }

  void whole(double[] x, double[] gradient) {
    mean(sum.size(), i -> i, x, gradient);
  }

  void next(double[] x, double[] gradient) {
    if (sampling.withReplacement()) {
      mean(sampling.batchSize(), i -> random.nextInt(sum.size()), x, gradient);
    } else {
      mean(Math.min(sampling.batchSize(), deck.length - dealt), i -> deal(), x, gradient);
    }
  }

  /** One step of a Fisher-Yates shuffle. */
  private int deal() {
    int pick = random.nextInt(dealt, deck.length);
    int example = deck[pick];
    deck[pick] = deck[dealt];
    deck[dealt] = example;
    dealt = dealt + 1 == deck.length ? 0 : dealt + 1;
    return example;
  }

  private void mean(int count, IntUnaryOperator examples, double[] x, double[] gradient) {
    if (count == 1) { // It is its own mean, which saves two sweeps.
      sum.terms().addGradient(examples.applyAsInt(0), x, gradient);
      return;
    }
    for (int i = 0; i < count; i++) {
      sum.terms().addGradient(examples.applyAsInt(i), x, total);
    }
    Gradients.addScaled(gradient, total, 1.0 / count);
    Arrays.fill(total, 0);
  }
}
