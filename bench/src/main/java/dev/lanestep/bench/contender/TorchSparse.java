package dev.lanestep.bench.contender;

import dev.lanestep.bench.scenario.Algorithm;
import dev.lanestep.bench.scenario.Data;
import dev.lanestep.bench.scenario.Scenario;
import java.util.Arrays;
import java.util.List;
import org.bytedeco.javacpp.PointerScope;
import org.bytedeco.pytorch.Scalar;
import org.bytedeco.pytorch.Tensor;
import org.bytedeco.pytorch.global.torch;

/**
 * PyTorch on a row-sparse gradient. Its sparse optimizers are written in Python, so this makes the
 * same kinds of tensor calls from Java, without the interpreter's cost.
 */
final class TorchSparse implements Contender {
  private final PointerScope scope = new PointerScope();
  private final Algorithm algorithm;
  private final long[] shape;
  private final Tensor table;
  private final Tensor[] state;
  private final List<Tensor> batches;
  private int steps;

  TorchSparse(Scenario scenario) {
    torch.set_num_threads(scenario.threads());
    algorithm = scenario.algorithm();
    int rows = scenario.lengths()[0];
    shape = new long[] {rows, Data.SPARSE_WIDTH};
    table = Torch.tensor(Data.weights(rows * Data.SPARSE_WIDTH)).view(shape);
    state = new Tensor[algorithm.stateArrays];
    Arrays.setAll(state, i -> torch.zeros_like(table));
    Tensor values =
        Torch.tensor(Data.gradients(Data.SPARSE_ROWS * Data.SPARSE_WIDTH))
            .view(-1, Data.SPARSE_WIDTH);
    batches =
        Arrays.stream(Data.rowBatches(rows))
            .map(
                batch -> sparse(Tensor.create(batch).to(torch.ScalarType.Long).view(1, -1), values))
            .toList();
  }

  @Override
  @SuppressWarnings("try") // The scope frees each step's temporaries.
  public void step() {
    try (PointerScope temporaries = new PointerScope()) {
      Tensor gradient = batches.get(steps++ % batches.size());
      switch (algorithm) {
        case SGD -> table.add_(gradient, new Scalar(-Algorithm.RATE));
        case ADAGRAD -> adaGrad(gradient.coalesce());
        case ADAM -> adam(gradient.coalesce());
        default -> throw new IllegalArgumentException("PyTorch has no row-wise " + algorithm);
      }
    }
  }

  private void adaGrad(Tensor gradient) {
    Tensor g = gradient._values();
    state[0].add_(sparse(gradient._indices(), g.square()));
    Tensor root =
        state[0]
            .sparse_mask(gradient)
            ._values()
            .sqrt_()
            .add_(new Scalar(Algorithm.ADAGRAD_EPSILON));
    table.add_(sparse(gradient._indices(), g.div(root)), new Scalar(-Algorithm.RATE));
  }

  private void adam(Tensor gradient) {
    Tensor mean = average(state[0], gradient, gradient._values(), Algorithm.BETA1);
    Tensor square = average(state[1], gradient, gradient._values().square(), Algorithm.BETA2);
    double rate =
        Algorithm.RATE
            * Math.sqrt(1 - Math.pow(Algorithm.BETA2, steps))
            / (1 - Math.pow(Algorithm.BETA1, steps));
    Tensor direction = mean.div_(square.sqrt_().add_(new Scalar(Algorithm.EPSILON)));
    table.add_(sparse(gradient._indices(), direction), new Scalar(-rate));
  }

  /** Moves the gradient's rows of a running average towards {@code target}, and returns them. */
  private Tensor average(Tensor moment, Tensor gradient, Tensor target, double beta) {
    Tensor old = moment.sparse_mask(gradient)._values();
    Tensor change = target.sub(old).mul_(new Scalar(1 - beta));
    moment.add_(sparse(gradient._indices(), change));
    return old.add_(change);
  }

  private Tensor sparse(Tensor indices, Tensor values) {
    return torch.sparse_coo_tensor(indices, values, shape);
  }

  @Override
  public double weight(int index) {
    return Torch.floats(table).get(index);
  }

  @Override
  public void close() {
    scope.close();
  }
}
