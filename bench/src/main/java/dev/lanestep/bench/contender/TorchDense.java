package dev.lanestep.bench.contender;

import static dev.lanestep.bench.scenario.Algorithm.RATE;

import dev.lanestep.bench.scenario.Algorithm;
import dev.lanestep.bench.scenario.Data;
import dev.lanestep.bench.scenario.Scenario;
import dev.lanestep.bench.scenario.Work;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.function.DoubleSupplier;
import org.bytedeco.javacpp.FloatPointer;
import org.bytedeco.javacpp.PointerScope;
import org.bytedeco.pytorch.IValue;
import org.bytedeco.pytorch.RMSprop;
import org.bytedeco.pytorch.RMSpropOptions;
import org.bytedeco.pytorch.Tensor;
import org.bytedeco.pytorch.TensorVector;
import org.bytedeco.pytorch.global.torch;

/**
 * PyTorch's fused CPU kernels; its own RMSprop, which has none; and the fewest passes that make
 * NAdam and Lion. They are called without Python, and all tensors share one step count that is
 * advanced for free, both in the peer's favor.
 */
final class TorchDense implements Contender {
  private final PointerScope scope = new PointerScope();
  private final Work work;
  private final List<Tensor> weights = new ArrayList<>();
  private final List<Tensor> gradients = new ArrayList<>();
  private final List<Tensor> sources;
  private final List<Tensor> consumed;
  private final TensorVector parameters = new TensorVector();
  private final FloatPointer stepCount;
  private final Runnable update;
  private final Runnable zero;
  private long steps;

  TorchDense(Scenario scenario) {
    torch.set_num_threads(scenario.threads());
    work = scenario.work();
    torch.ScalarType type = work == Work.DOUBLE ? torch.ScalarType.Double : torch.ScalarType.Float;
    for (int length : scenario.lengths()) {
      weights.add(Torch.tensor(Data.weights(length)).to(type));
      gradients.add(Torch.tensor(Data.gradients(length)).to(type));
    }
    sources = work == Work.WHOLE ? gradients.stream().map(Tensor::clone).toList() : gradients;
    consumed = work.microBatches > 0 ? zeros() : gradients;
    for (int i = 0; i < weights.size(); i++) {
      weights.get(i).mutable_grad().put(consumed.get(i));
      parameters.push_back(weights.get(i));
    }
    Tensor count = Torch.tensor(new float[1]);
    stepCount = Torch.floats(count);
    update = update(scenario, Collections.nCopies(weights.size(), count));
    zero = Torch.operator("_foreach_zero_", gradients);
  }

  private Runnable update(Scenario scenario, List<Tensor> counts) {
    Algorithm algorithm = scenario.algorithm();
    IValue none = new IValue();
    // The fused kernels divide by this as they go, which saves the peer a pass.
    IValue divisor =
        work.microBatches > 0 ? new IValue(Torch.tensor(new float[] {work.microBatches})) : none;
    TorchPasses passes = new TorchPasses(weights, consumed, () -> steps, work.microBatches);
    var whole =
        new TorchWholeTensors(weights, consumed, scenario.shapes(), () -> steps, work.microBatches);
    return switch (algorithm) {
      case SGD ->
          Torch.operator(
              "_fused_sgd_",
              weights,
              consumed,
              List.of(),
              0.0,
              0.0,
              RATE,
              0.0,
              false,
              false,
              false,
              divisor,
              none);
      case MOMENTUM ->
          Torch.operator(
              "_fused_sgd_",
              weights,
              consumed,
              zeros(),
              0.0,
              Algorithm.MU,
              RATE,
              0.0,
              false,
              false,
              false,
              divisor,
              none);
      case ADAGRAD ->
          Torch.operator(
              "_fused_adagrad_",
              weights,
              consumed,
              zeros(),
              counts,
              RATE,
              0.0,
              0.0,
              Algorithm.ADAGRAD_EPSILON,
              false,
              divisor,
              none);
      case RMSPROP -> new RMSprop(parameters, new RMSpropOptions(RATE))::step;
      case ADAM, ADAMW ->
          Torch.operator(
              algorithm == Algorithm.ADAM ? "_fused_adam_" : "_fused_adamw_",
              weights,
              consumed,
              zeros(),
              zeros(),
              List.of(),
              counts,
              RATE,
              Algorithm.BETA1,
              Algorithm.BETA2,
              algorithm.weightDecay(),
              Algorithm.EPSILON,
              false,
              false,
              divisor,
              none);
      case NADAM -> nadam(counts, divisor);
      case RADAM -> passes.radam();
      case ADAMAX -> passes.adaMax();
      case ADADELTA -> passes.adaDelta();
      case SCHEDULE_FREE -> passes.scheduleFree();
      case LAMB -> whole.lamb();
      case ADAFACTOR -> whole.adafactor();
      case LION -> lion();
    };
  }

  /**
   * Two passes, where torch.optim.NAdam makes seven. NAdam steps along a blend of the new mean and
   * the gradient, which is what the fused Adam computes if given a smaller beta1. The mean is then
   * recovered from that blend.
   */
  private Runnable nadam(List<Tensor> counts, IValue divisor) {
    NAdamShares shares = new NAdamShares();
    DoubleSupplier total = () -> shares.ofMean + shares.ofGradient;
    DoubleSupplier beta1 = () -> Algorithm.BETA1 * shares.ofMean / total.getAsDouble();
    // This undoes the kernel's own correction of the mean.
    DoubleSupplier rate =
        () -> RATE * total.getAsDouble() * (1 - Math.pow(beta1.getAsDouble(), (double) steps));
    DoubleSupplier recovery = () -> -shares.ofGradient / shares.ofMean;
    List<Tensor> means = zeros();
    Runnable adam =
        Torch.operator(
            "_fused_adam_",
            weights,
            consumed,
            means,
            zeros(),
            List.of(),
            counts,
            rate,
            beta1,
            Algorithm.BETA2,
            0.0,
            Algorithm.EPSILON,
            false,
            false,
            divisor,
            new IValue());
    Runnable recover = Torch.operator("_foreach_lerp_.Scalar", means, consumed, recovery);
    return () -> {
      shares.advance();
      adam.run();
      recover.run();
    };
  }

  /**
   * Four passes in place, a tensor at a time so that they find it in cache. A sum of micro-batches
   * is not divided, as that would change no sign.
   */
  private Runnable lion() {
    List<Runnable> passes = new ArrayList<>();
    for (int i = 0; i < weights.size(); i++) {
      Tensor mean = torch.zeros_like(weights.get(i));
      Tensor blend = torch.zeros_like(mean);
      passes.add(
          Torch.operator("lerp.Scalar_out", mean, consumed.get(i), 1 - Algorithm.BETA1, blend));
      passes.add(Torch.operator("sign_", blend));
      passes.add(Torch.operator("add_.Tensor", weights.get(i), blend, -RATE));
      passes.add(Torch.operator("lerp_.Scalar", mean, consumed.get(i), 1 - Algorithm.LION_BETA2));
    }
    return () -> passes.forEach(Runnable::run);
  }

  private List<Tensor> zeros() {
    return weights.stream().map(torch::zeros_like).toList();
  }

  @Override
  public void step() {
    for (int batch = 0; batch < work.microBatches; batch++) {
      for (int i = 0; i < gradients.size(); i++) {
        if (batch == 0) {
          consumed.get(i).copy_(gradients.get(i));
        } else {
          consumed.get(i).add_(gradients.get(i));
        }
      }
    }
    if (work == Work.WHOLE) {
      torch.clip_grad_norm_(parameters, Work.CLIP);
    }
    stepCount.put((float) ++steps);
    update.run();
    if (work == Work.WHOLE) {
      zero.run();
    }
  }

  @Override
  public void refill() {
    for (int i = 0; i < gradients.size(); i++) {
      gradients.get(i).copy_(sources.get(i));
    }
  }

  @Override
  public double weight(int index) {
    return weights.get(weights.size() - 1).get(index).item_double();
  }

  @Override
  public void close() {
    scope.close();
  }
}
