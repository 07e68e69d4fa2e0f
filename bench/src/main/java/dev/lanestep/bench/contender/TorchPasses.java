package dev.lanestep.bench.contender;

import static dev.lanestep.bench.contender.Torch.operator;
import static dev.lanestep.bench.scenario.Algorithm.ADADELTA_DECAY;
import static dev.lanestep.bench.scenario.Algorithm.ADADELTA_EPSILON;
import static dev.lanestep.bench.scenario.Algorithm.BETA1;
import static dev.lanestep.bench.scenario.Algorithm.BETA2;
import static dev.lanestep.bench.scenario.Algorithm.EPSILON;
import static dev.lanestep.bench.scenario.Algorithm.RATE;

import java.util.ArrayList;
import java.util.List;
import java.util.function.BiFunction;
import java.util.function.DoubleSupplier;
import java.util.function.LongSupplier;
import org.bytedeco.pytorch.Tensor;
import org.bytedeco.pytorch.global.torch;

/**
 * The rules that PyTorch does not fuse, in the passes that torch.optim makes or fewer, and without
 * its temporaries. They go a tensor at a time, so that each finds it in cache.
 *
 * @param step the number of the step under way
 * @param microBatches how many the gradients are the sum of, or 0
 */
record TorchPasses(
    List<Tensor> weights, List<Tensor> gradients, LongSupplier step, int microBatches) {

  Runnable radam() {
    DoubleSupplier plainRate = () -> -RATE / correction(BETA1);
    DoubleSupplier rate =
        () ->
            plainRate.getAsDouble() * Math.sqrt(correction(BETA2)) * Rectifier.of(step.getAsLong());
    return eachTensor(
        (p, g) -> {
          Tensor m = torch.zeros_like(p);
          Tensor v = torch.zeros_like(p);
          Tensor root = torch.zeros_like(p);
          Runnable plain = operator("add_.Tensor", p, m, plainRate);
          Runnable rectified =
              inOrder(root(v, EPSILON, root), operator("addcdiv_", p, m, root, rate));
          return inOrder(
              operator("lerp_.Scalar", m, g, 1 - BETA1),
              meanSquare(v, g, BETA2),
              () -> (step.getAsLong() < Rectifier.FIRST_STEP ? plain : rectified).run());
        });
  }

  Runnable adaMax() {
    DoubleSupplier rate = () -> -RATE / correction(BETA1);
    return eachTensor(
        (p, g) -> {
          Tensor m = torch.zeros_like(p);
          Tensor u = torch.zeros_like(p);
          Tensor size = torch.zeros_like(p);
          return inOrder(
              operator("lerp_.Scalar", m, g, 1 - BETA1),
              operator("mul_.Tensor", u, number(BETA2)),
              operator("abs.out", g, size),
              operator("add_.Tensor", size, number(EPSILON), 1.0),
              operator("maximum.out", u, size, u),
              operator("addcdiv_", p, m, u, rate));
        });
  }

  Runnable adaDelta() {
    return eachTensor(
        (p, g) -> {
          Tensor v = torch.zeros_like(p);
          Tensor a = torch.zeros_like(p);
          Tensor divisor = torch.zeros_like(p);
          Tensor d = torch.zeros_like(p);
          return inOrder(
              meanSquare(v, g, ADADELTA_DECAY),
              operator("add.out", v, number(ADADELTA_EPSILON), 1.0, divisor),
              operator("add.out", a, number(ADADELTA_EPSILON), 1.0, d),
              operator("div_.Tensor", d, divisor),
              operator("sqrt_", d),
              operator("mul_.Tensor", d, g),
              meanSquare(a, d, ADADELTA_DECAY),
              operator("add_.Tensor", p, d, -RATE));
        });
  }

  /** PyTorch has no such rule. At a constant rate, step t has a share of 1 / t in the average. */
  Runnable scheduleFree() {
    DoubleSupplier share = () -> 1.0 / step.getAsLong();
    DoubleSupplier rate = () -> -RATE * Math.sqrt(correction(BETA2));
    DoubleSupplier following = () -> rate.getAsDouble() * (1 - BETA1 * (1 - share.getAsDouble()));
    return eachTensor(
        (p, g) -> {
          Tensor v = torch.zeros_like(p);
          Tensor z = p.clone();
          Tensor root = torch.zeros_like(p);
          return inOrder(
              meanSquare(v, g, BETA2),
              root(v, EPSILON * Math.sqrt(1 - BETA2), root),
              operator("lerp_.Scalar", p, z, share),
              operator("addcdiv_", p, g, root, following),
              operator("addcdiv_", z, g, root, rate));
        });
  }

  private Runnable eachTensor(BiFunction<Tensor, Tensor, Runnable> passes) {
    List<Runnable> all = new ArrayList<>();
    for (int i = 0; i < weights.size(); i++) {
      if (microBatches > 0) {
        all.add(operator("mul_.Tensor", gradients.get(i), number(1.0 / microBatches)));
      }
      all.add(passes.apply(weights.get(i), gradients.get(i)));
    }
    return inOrder(all.toArray(Runnable[]::new));
  }

  private double correction(double beta) {
    return 1 - Math.pow(beta, (double) step.getAsLong());
  }

  /** In the weights' type, or every pass would convert it. */
  private Tensor number(double value) {
    return Torch.tensor(new float[] {(float) value}).to(weights.get(0).scalar_type()).squeeze();
  }

  private Runnable meanSquare(Tensor mean, Tensor x, double decay) {
    return inOrder(
        operator("mul_.Tensor", mean, number(decay)), operator("addcmul_", mean, x, x, 1 - decay));
  }

  private Runnable root(Tensor squares, double epsilon, Tensor result) {
    return inOrder(
        operator("sqrt.out", squares, result),
        operator("add_.Tensor", result, number(epsilon), 1.0));
  }

  private static Runnable inOrder(Runnable... passes) {
    return () -> {
      for (Runnable pass : passes) {
        pass.run();
      }
    };
  }
}
