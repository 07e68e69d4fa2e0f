package dev.lanestep.tribuo;

import static org.tribuo.math.optimisers.SGD.Momentum.STANDARD;

import java.time.Duration;
import java.util.HashSet;
import java.util.Random;
import java.util.Set;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;
import org.tribuo.math.StochasticGradientOptimiser;
import org.tribuo.math.la.Tensor;
import org.tribuo.math.optimisers.AdaDelta;
import org.tribuo.math.optimisers.AdaGrad;
import org.tribuo.math.optimisers.Adam;
import org.tribuo.math.optimisers.RMSProp;
import org.tribuo.math.optimisers.SGD;

/**
 * The optimiser that a benchmark times. Ours gets one thread, as Tribuo's have, unless the side is
 * "parallel".
 */
@State(Scope.Benchmark)
public class Contender {
  private static final Duration WARM_UP = Duration.ofSeconds(3);
  private static final Set<String> WARM = new HashSet<>();

  @Param({"adagrad", "rmsprop", "adam", "adadelta", "momentum", "sgd"})
  public String rule;

  @Param({"lanestep", "tribuo"})
  public String side;

  /**
   * Has the JIT compile the optimiser on small arrays. A first call on a large one would leave
   * Tribuo in the slower code that replaces a running loop.
   */
  @Setup
  public void warmUp() {
    if (WARM.add(rule + side)) {
      int[] shape = {4, 259};
      Tensor[] gradients = {Tensors.dense(new Random(1), shape)};
      StochasticGradientOptimiser optimiser = optimiser();
      optimiser.initialise(Tensors.parameters(shape));
      for (long start = System.nanoTime(); System.nanoTime() - start < WARM_UP.toNanos(); ) {
        optimiser.step(Tensors.copy(gradients), 1);
      }
    }
  }

  StochasticGradientOptimiser optimiser() {
    Twins pair =
        switch (rule) {
          case "adagrad" -> new Twins(new LanestepAdaGrad(1, 0.1), new AdaGrad(1, 0.1));
          case "rmsprop" -> new Twins(new LanestepRMSProp(0.01, 0.9), new RMSProp(0.01, 0.9));
          case "adam" -> new Twins(new LanestepAdam(), new Adam());
          case "adadelta" -> new Twins(new LanestepAdaDelta(), new AdaDelta());
          case "momentum" ->
              new Twins(
                  LanestepSGD.getSimpleSGD(0.1, 0.9, STANDARD),
                  SGD.getSimpleSGD(0.1, 0.9, STANDARD));
          case "sgd" -> new Twins(LanestepSGD.getSimpleSGD(0.1), SGD.getSimpleSGD(0.1));
          default -> throw new IllegalArgumentException("no rule " + rule);
        };
    return switch (side) {
      case "lanestep" -> pair.ours().withThreads(1);
      case "parallel" -> pair.ours();
      case "tribuo" -> pair.reference();
      default -> throw new IllegalArgumentException("no side " + side);
    };
  }
}
