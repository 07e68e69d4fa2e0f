package dev.lanestep.bench.contender;

import static dev.lanestep.bench.scenario.Algorithm.BETA1;
import static dev.lanestep.bench.scenario.Algorithm.BETA2;
import static dev.lanestep.bench.scenario.Algorithm.RATE;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.BiFunction;
import java.util.function.LongSupplier;
import org.bytedeco.javacpp.PointerScope;
import org.bytedeco.pytorch.Scalar;
import org.bytedeco.pytorch.ScalarOptional;
import org.bytedeco.pytorch.Tensor;
import org.bytedeco.pytorch.global.torch;

/**
 * The rules on whole tensors, in PyTorch's operators. Each tensor has one temporary of its size,
 * which is kept between steps.
 *
 * @param step the number of the step under way
 * @param microBatches how many the gradients are the sum of, or 0
 */
record TorchWholeTensors(
    List<Tensor> weights,
    List<Tensor> gradients,
    List<int[]> shapes,
    LongSupplier step,
    int microBatches) {
  private static final double LAMB_EPSILON = 1e-6;
  private static final double ADAFACTOR_DECAY = -0.8;
  private static final double ADAFACTOR_EPSILON2 = 1e-3;

  /** PyTorch has no such rule. */
  Runnable lamb() {
    return eachTensor(
        (p, g) -> {
          Tensor m = torch.zeros_like(p);
          Tensor v = torch.zeros_like(p);
          Tensor u = torch.zeros_like(p);
          return () -> {
            // The other corrections cancel in the ratio of the norms.
            double epsilon =
                LAMB_EPSILON * Math.sqrt(1 - Math.pow(BETA2, (double) step.getAsLong()));
            m.lerp_(g, new Scalar(1 - BETA1));
            v.mul_(new Scalar(BETA2)).addcmul_(g, g, new Scalar(1 - BETA2));
            torch.div_out(u, m, torch.sqrt_out(u, v).add_(new Scalar(epsilon)));
            p.add_(u, new Scalar(-RATE * rms(p) / rms(u)));
          };
        });
  }

  /** The passes of torch.optim.Adafactor. */
  Runnable adafactor() {
    return eachTensor(
        (p, g) -> {
          boolean factored = p.dim() > 1;
          Tensor rows = torch.zeros_like(factored ? norms(g, -1) : g);
          Tensor columns = torch.zeros_like(factored ? norms(g, -2) : g);
          Tensor u = torch.zeros_like(p);
          double epsilon = p.element_size() == Float.BYTES ? Math.ulp(1f) : Math.ulp(1.0);
          return () -> {
            double t = (double) step.getAsLong();
            Scalar share = new Scalar(Math.pow(t, ADAFACTOR_DECAY));
            double size = Math.max(ADAFACTOR_EPSILON2, rms(p)) * Math.min(RATE, 1 / Math.sqrt(t));
            if (factored) {
              rows.lerp_(norms(g, -1).square_().div_(new Scalar(g.size(-1))), share);
              columns.lerp_(norms(g, -2).square_().div_(new Scalar(g.size(-2))), share);
              Tensor mean = rows.sum(-2).unsqueeze(-1).div_(new Scalar(g.size(-2)));
              torch.mul_out(u, rows.div(mean.clamp_min_(new Scalar(epsilon))), columns);
            } else {
              u.copy_(rows.lerp_(torch.mul_out(u, g, g), share));
            }
            u.clamp_min_(new Scalar(epsilon * epsilon)).rsqrt_().mul_(g);
            p.add_(u, new Scalar(-size / Math.max(1, rms(u))));
          };
        });
  }

  private Runnable eachTensor(BiFunction<Tensor, Tensor, Runnable> passes) {
    List<Runnable> all = new ArrayList<>();
    for (int i = 0; i < weights.size(); i++) {
      long[] shape = Arrays.stream(shapes.get(i)).asLongStream().toArray();
      Tensor gradient = gradients.get(i).view(shape);
      if (microBatches > 0) {
        all.add(() -> gradient.div_(new Scalar(microBatches)));
      }
      all.add(passes.apply(weights.get(i).view(shape), gradient));
    }
    return () -> {
      try (PointerScope unused = new PointerScope()) {
        all.forEach(Runnable::run);
      }
    };
  }

  private static Tensor norms(Tensor matrices, long across) {
    return matrices.norm(new ScalarOptional(new Scalar(2)), new long[] {across}, true);
  }

  private static double rms(Tensor values) {
    return values.norm().item_double() / Math.sqrt((double) values.numel());
  }
}
