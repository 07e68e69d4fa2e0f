package dev.lanestep.bench.contender;

import static dev.lanestep.bench.contender.Torch.operator;
import static dev.lanestep.bench.scenario.Algorithm.RATE;

import dev.lanestep.bench.scenario.Data;
import java.util.ArrayList;
import java.util.List;
import org.bytedeco.javacpp.PointerScope;
import org.bytedeco.openblas.global.openblas_nolapack;
import org.bytedeco.pytorch.Tensor;
import org.bytedeco.pytorch.global.torch;

/** The operators that torch.optim.Muon calls, but into tensors that are allocated only once. */
public final class TorchMuon implements Contender {
  private static final double MOMENTUM = 0.95;
  private static final double WEIGHT_DECAY = 0.1;

  private final PointerScope scope = new PointerScope();
  private final List<Runnable> passes = new ArrayList<>();
  private final Tensor weights;
  private final int threads;
  private final boolean bfloat16;

  /** Steps one matrix. The iteration runs in bfloat16, as PyTorch's does, or else in float32. */
  public TorchMuon(int rows, int columns, int threads, boolean bfloat16) {
    this.threads = threads;
    this.bfloat16 = bfloat16;
    torch.ScalarType type = bfloat16 ? torch.ScalarType.BFloat16 : torch.ScalarType.Float;
    weights = Torch.tensor(Data.weights(rows * columns));
    Tensor gradient = Torch.tensor(Data.gradients(rows * columns));
    Tensor buffer = torch.zeros_like(weights);
    Tensor direction = torch.zeros_like(weights);
    Tensor norm = direction.sum();
    Tensor start = direction.to(type);
    passes.add(operator("lerp_.Scalar", buffer, gradient, 1 - MOMENTUM));
    passes.add(operator("lerp.Scalar_out", gradient, buffer, MOMENTUM, direction));
    passes.add(operator("dot.out", direction.view(-1), direction.view(-1), norm));
    passes.add(operator("sqrt_", norm));
    passes.add(operator("clamp_min_", norm, 1e-7));
    passes.add(operator("div.out", direction, norm, start));

    boolean tall = rows > columns;
    long side = Math.min(rows, columns);
    Tensor x = tall ? start.view(rows, columns).t() : start.view(rows, columns);
    Tensor gram = torch.zeros(side, side).to(type);
    Tensor terms = torch.zeros_like(gram);
    Tensor one = torch.zeros(side, Math.max(rows, columns)).to(type);
    Tensor other = torch.zeros_like(one);
    for (int i = 0; i < 5; i++) {
      Tensor next = i % 2 == 0 ? one : other;
      passes.add(operator("mm.out", x, x.t(), gram));
      passes.add(operator("addmm.out", gram, gram, gram, -4.7750, 2.0315, terms));
      passes.add(operator("addmm.out", x, terms, x, 3.4445, 1.0, next));
      x = next;
    }
    double rate = RATE * Math.sqrt(Math.max(1, (double) rows / columns));
    passes.add(operator("mul_.Scalar", weights, 1 - RATE * WEIGHT_DECAY));
    passes.add(operator("add_.Tensor", weights.view(rows, columns), tall ? x.t() : x, -rate));
  }

  @Override
  public void step() {
    passes.forEach(Runnable::run);
  }

  /** Comes before timed steps. Products in float32 run on OpenBLAS's threads, not PyTorch's. */
  public void takeThreads() {
    torch.set_num_threads(bfloat16 ? threads : 1); // Two pools would fight over the cores.
    openblas_nolapack.blas_set_num_threads(bfloat16 ? 1 : threads);
  }

  @Override
  public double weight(int index) {
    return weights.get(index).item_double();
  }

  @Override
  public void close() {
    scope.close();
  }
}
