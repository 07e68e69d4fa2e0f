package dev.lanestep.bench.contender;

import dev.lanestep.bench.scenario.Algorithm;
import dev.lanestep.bench.scenario.Data;
import dev.lanestep.bench.scenario.Scenario;
import dev.lanestep.bench.scenario.Work;
import java.util.Arrays;
import java.util.stream.IntStream;

/**
 * A scenario on {@link PlainLoops}, or as the ceiling: the same traffic with trivial arithmetic.
 */
final class PlainJava implements Contender {
  /** Zeroing follows the update in blocks that are still in cache. */
  private static final int BLOCK = 4096;

  private static final boolean HAS_VECTORS =
      ModuleLayer.boot().findModule("jdk.incubator.vector").isPresent();

  @SuppressWarnings("ArrayRecordComponent") // Never compared.
  private record Tensor(float[] p, float[] g, float[] sum, float[][] state) {}

  private interface Pass {
    double run(Tensor tensor, int from, int to);
  }

  private final Tensor[] tensors;
  private final Algorithm algorithm;
  private final Work work;
  private final int threads;
  private final boolean ceiling;
  private final NAdamShares shares = new NAdamShares();
  private double power1 = 1;
  private double power2 = 1;
  private long steps;
  private float scale = 1;
  private float rate;
  private float gradientRate;
  private float epsilon;

  PlainJava(Scenario scenario, boolean ceiling) {
    this.algorithm = scenario.algorithm();
    this.work = scenario.work();
    this.threads = scenario.threads();
    this.ceiling = ceiling;
    this.tensors = Arrays.stream(scenario.lengths()).mapToObj(this::tensor).toArray(Tensor[]::new);
    if (work.takesNorm() && HAS_VECTORS) {
      VectorLoops.warmUp(scratch -> VectorLoops.sumSquares(scratch, 0, scratch.length));
    }
  }

  private Tensor tensor(int n) {
    float[][] state = new float[algorithm.stateArrays][n];
    if (algorithm == Algorithm.SCHEDULE_FREE) {
      state[1] = Data.weights(n);
    }
    return new Tensor(
        Data.weights(n), Data.gradients(n), new float[work.microBatches > 0 ? n : 0], state);
  }

  @Override
  public void step() {
    if (work.takesNorm()) {
      double limit = work == Work.WHOLE ? Work.CLIP : Double.MAX_VALUE;
      scale = (float) Math.min(1, limit / Math.sqrt(sweep(PlainJava::measure)));
    }
    for (int i = 0; i < work.microBatches; i++) {
      sweep(i == 0 ? PlainJava::copy : PlainJava::accumulate);
      scale = 1f / work.microBatches;
    }
    if (algorithm.stateArrays == 2) {
      // The floor keeps the powers from going subnormal, which would slow this peer.
      power1 = Math.max(power1 * Algorithm.BETA1, 1e-30);
      power2 = Math.max(power2 * Algorithm.BETA2, 1e-30);
      steps++;
      double root = Math.sqrt(1 - power2);
      rate = (float) (Algorithm.RATE * root / (1 - power1));
      epsilon = (float) (Algorithm.EPSILON * root);
      if (algorithm == Algorithm.NADAM) {
        shares.advance();
        rate = (float) (Algorithm.RATE * root * shares.ofMean);
        gradientRate = (float) (Algorithm.RATE * root * shares.ofGradient * scale);
      } else if (algorithm == Algorithm.RADAM && steps >= Rectifier.FIRST_STEP) {
        rate *= (float) Rectifier.of(steps);
        epsilon = (float) Algorithm.EPSILON;
      } else if (algorithm == Algorithm.RADAM || algorithm == Algorithm.ADAMAX) {
        rate = (float) (Algorithm.RATE / (1 - power1));
      } else if (algorithm == Algorithm.SCHEDULE_FREE) {
        rate = (float) (Algorithm.RATE * root * scale);
      }
    }
    sweep(this::update);
  }

  private static double measure(Tensor t, int from, int to) {
    return HAS_VECTORS
        ? VectorLoops.sumSquares(t.g, from, to)
        : PlainLoops.sumSquares(t.g, from, to);
  }

  private static double copy(Tensor t, int from, int to) {
    System.arraycopy(t.g, from, t.sum, from, to - from);
    return 0;
  }

  private static double accumulate(Tensor t, int from, int to) {
    PlainLoops.add(t.g, t.sum, from, to);
    return 0;
  }

  private double update(Tensor t, int from, int to) {
    float[] g = work.microBatches > 0 ? t.sum : t.g;
    if (ceiling) {
      switch (algorithm.stateArrays) {
        case 0 -> PlainLoops.add(g, t.p, from, to);
        case 1 -> PlainLoops.add(g, t.p, t.state[0], from, to);
        default -> PlainLoops.add(g, t.p, t.state[0], t.state[1], from, to);
      }
    } else {
      float shrink = (float) (1 - Algorithm.RATE * algorithm.weightDecay());
      switch (algorithm) {
        case SGD -> PlainLoops.sgd(t.p, g, from, to, scale);
        case MOMENTUM -> PlainLoops.momentum(t.p, g, t.state[0], from, to, scale);
        case ADAGRAD -> PlainLoops.adaGrad(t.p, g, t.state[0], from, to, scale);
        case RMSPROP -> PlainLoops.rmsProp(t.p, g, t.state[0], from, to, scale);
        case ADAM, ADAMW ->
            PlainLoops.adam(t.p, g, t.state[0], t.state[1], from, to, scale, shrink, rate, epsilon);
        case NADAM ->
            PlainLoops.nadam(
                t.p, g, t.state[0], t.state[1], from, to, scale, rate, gradientRate, epsilon);
        case RADAM -> {
          if (steps < Rectifier.FIRST_STEP) {
            PlainLoops.unrectified(t.p, g, t.state[0], t.state[1], from, to, scale, rate);
          } else {
            PlainLoops.adam(t.p, g, t.state[0], t.state[1], from, to, scale, 1, rate, epsilon);
          }
        }
        case ADAMAX -> PlainLoops.adaMax(t.p, g, t.state[0], t.state[1], from, to, scale, rate);
        case LAMB, ADAFACTOR -> throw new IllegalStateException(algorithm + " has no plain loop");
        case ADADELTA -> PlainLoops.adaDelta(t.p, g, t.state[0], t.state[1], from, to, scale);
        case SCHEDULE_FREE ->
            PlainLoops.scheduleFree(
                t.p, g, t.state[0], t.state[1], from, to, scale, rate, epsilon, 1f / steps);
        case LION -> PlainLoops.lion(t.p, g, t.state[0], from, to, scale);
      }
    }
    if (work == Work.WHOLE) {
      Arrays.fill(t.g, from, to, 0);
    }
    return 0;
  }

  private double sweep(Pass pass) {
    return threads == 1
        ? share(pass, 0)
        : IntStream.range(0, threads).parallel().mapToDouble(i -> share(pass, i)).sum();
  }

  /** One thread's part: a stretch of each large tensor, and some of the small ones whole. */
  private double share(Pass pass, int thread) {
    double sum = 0;
    for (int i = 0; i < tensors.length; i++) {
      Tensor t = tensors[i];
      int from = 0;
      int to = t.p.length;
      if (threads > 1 && to > BLOCK) {
        from = (int) ((long) to * thread / threads);
        to = (int) ((long) to * (thread + 1) / threads);
      } else if (threads > 1 && i * threads / tensors.length != thread) {
        continue;
      }
      int block = work == Work.WHOLE ? BLOCK : to - from;
      for (int at = from; at < to; at += block) {
        sum += pass.run(t, at, Math.min(to, at + block));
      }
    }
    return sum;
  }

  @Override
  public void refill() {
    for (Tensor t : tensors) {
      Data.refill(t.g);
    }
  }

  @Override
  public double weight(int index) {
    return tensors[tensors.length - 1].p[index];
  }
}
