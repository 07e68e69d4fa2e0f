package dev.lanestep.tribuo;

import static org.tribuo.math.optimisers.SGD.Momentum.NESTEROV;
import static org.tribuo.math.optimisers.SGD.Momentum.NONE;
import static org.tribuo.math.optimisers.SGD.Momentum.STANDARD;

import java.util.Arrays;
import java.util.List;
import org.tribuo.math.Parameters;
import org.tribuo.math.StochasticGradientOptimiser;
import org.tribuo.math.la.Tensor;
import org.tribuo.math.optimisers.AdaDelta;
import org.tribuo.math.optimisers.AdaGrad;
import org.tribuo.math.optimisers.Adam;
import org.tribuo.math.optimisers.RMSProp;
import org.tribuo.math.optimisers.SGD;

/** One of our optimisers, and one built of Tribuo's code that must give the same updates. */
record Twins(LanestepOptimiser ours, StochasticGradientOptimiser reference) {
  /** Each rule, with settings that learn the tests' problems. */
  static List<Twins> rules() {
    return List.of(
        new Twins(new LanestepAdaGrad(0.3, 0.1), new AdaGrad(0.3, 0.1)),
        new Twins(
            new LanestepRMSProp(0.05, 0.8, 1e-3, 0.01),
            densely(new RMSProp(0.05, 0.8, 1e-3, 0.01))),
        new Twins(new LanestepAdam(0.03, 0.8, 0.95, 1e-3), new RightAdam(0.03, 0.8, 0.95, 1e-3)),
        new Twins(new LanestepAdaDelta(0.8, 1e-3), new AdaDelta(0.8, 1e-3)),
        new Twins(LanestepSGD.getSimpleSGD(0.1), SGD.getSimpleSGD(0.1)),
        new Twins(
            LanestepSGD.getSqrtDecaySGD(0.2, 0.7, STANDARD),
            SGD.getSqrtDecaySGD(0.2, 0.7, STANDARD)),
        new Twins(
            LanestepSGD.getSimpleSGD(0.05, 0.6, NESTEROV), SGD.getSimpleSGD(0.05, 0.6, NESTEROV)));
  }

  /** The other constructors and factories, which shows their defaults, and the corner cases. */
  static List<Twins> variants() {
    return List.of(
        new Twins(new LanestepAdaGrad(0.1), new AdaGrad(0.1)),
        new Twins(new LanestepAdaGrad(0.1, 1e-3, 2), new AdaGrad(0.1, 1e-3, 2)),
        new Twins(new LanestepRMSProp(0.1, 0.9), densely(new RMSProp(0.1, 0.9))),
        new Twins(new LanestepRMSProp(0.1, 0), densely(new RMSProp(0.1, 0))),
        new Twins(new LanestepAdaDelta(), new AdaDelta()),
        new Twins(new LanestepAdaDelta(1e-2), new AdaDelta(1e-2)),
        new Twins(new LanestepAdam(), new RightAdam(0.001, 0.9, 0.999, 1e-6)),
        new Twins(new LanestepAdam(0.1, 1e-2), new RightAdam(0.1, 0.9, 0.999, 1e-2)),
        new Twins(LanestepSGD.getLinearDecaySGD(0.1), SGD.getLinearDecaySGD(0.1)),
        new Twins(LanestepSGD.getSqrtDecaySGD(0.1), SGD.getSqrtDecaySGD(0.1)),
        new Twins(
            LanestepSGD.getLinearDecaySGD(0.1, 0.9, NESTEROV),
            SGD.getLinearDecaySGD(0.1, 0.9, NESTEROV)),
        new Twins(LanestepSGD.getSimpleSGD(0.1, 0.9, NONE), SGD.getSimpleSGD(0.1, 0.9, NONE)),
        new Twins(LanestepSGD.getSimpleSGD(0.1, 0, NESTEROV), SGD.getSimpleSGD(0.1, 0, NESTEROV)),
        // So quick a decay that its factor is multiplied into the state every 25 sparse steps.
        new Twins(
            LanestepSGD.getSimpleSGD(0.1, 1e-4, STANDARD), SGD.getSimpleSGD(0.1, 1e-4, STANDARD)));
  }

  @Override
  public String toString() {
    return ours.toString();
  }

  /** Tribuo's RMSProp is right only on dense matrices. */
  private static StochasticGradientOptimiser densely(RMSProp optimiser) {
    return new Wrapper(optimiser) {
      @Override
      public Tensor[] step(Tensor[] updates, double weight) {
        return super.step(
            Arrays.stream(updates).map(Tensors::densified).toArray(Tensor[]::new), weight);
      }
    };
  }

  /** Adam with both corrections folded into the rate, moving only a sparse gradient's entries. */
  private static final class RightAdam extends Wrapper {
    private final double rate;
    private final double betaOne;
    private final double betaTwo;
    private final double epsilon;
    private Tensor[] means;
    private Tensor[] squares;
    private int steps;

    RightAdam(double rate, double betaOne, double betaTwo, double epsilon) {
      super(new Adam(rate, betaOne, betaTwo, epsilon)); // For its provenance.
      this.rate = rate;
      this.betaOne = betaOne;
      this.betaTwo = betaTwo;
      this.epsilon = epsilon;
    }

    @Override
    public void initialise(Parameters parameters) {
      means = parameters.getEmptyCopy();
      squares = parameters.getEmptyCopy();
      steps = 0;
    }

    @Override
    public Tensor[] step(Tensor[] updates, double weight) {
      steps++;
      double size = rate * Math.sqrt(1 - Math.pow(betaTwo, steps)) / (1 - Math.pow(betaOne, steps));
      for (int i = 0; i < updates.length; i++) {
        updates[i].scaleInPlace(weight);
        means[i].scaleInPlace(betaOne);
        squares[i].scaleInPlace(betaTwo);
        means[i].intersectAndAddInPlace(updates[i], g -> (1 - betaOne) * g);
        squares[i].intersectAndAddInPlace(updates[i], g -> (1 - betaTwo) * g * g);
        updates[i].foreachInPlace(g -> size);
        updates[i].hadamardProductInPlace(means[i]);
        updates[i].hadamardProductInPlace(squares[i], v -> 1 / (Math.sqrt(v) + epsilon));
      }
      return updates;
    }
  }
}
