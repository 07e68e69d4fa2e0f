package dev.lanestep.djl;

import ai.djl.ndarray.NDArray;
import ai.djl.training.optimizer.Optimizer;
import ai.djl.training.tracker.Tracker;
import java.util.HashMap;
import java.util.Map;

/**
 * What DJL documents and its PyTorch engine does not do, in DJL's array operations: the four
 * missing rules, and a clip on both sides.
 */
final class Documented extends Optimizer {
  private static final float EPSILON = 1e-8f;

  /** Advances the state, which starts as three arrays of zeros, and returns what to subtract. */
  interface Change {
    NDArray of(NDArray g, float rate, NDArray[] state);
  }

  private final Map<String, NDArray[]> states = new HashMap<>();
  private final Tracker tracker;
  private final Change change;

  /** Takes the rescale, clip, decay and first count from the builder. */
  Documented(OptimizerBuilder<?> builder, Tracker tracker, Change change) {
    super(builder);
    this.tracker = tracker;
    this.change = change;
  }

  static Change sgd(float momentum) {
    return (g, rate, state) -> state[0].muli(momentum).addi(g.mul(rate));
  }

  static Change nag(float momentum) {
    return (g, rate, state) -> state[0].muli(momentum).addi(g).mul(momentum).add(g).mul(rate);
  }

  static Change adagrad(float epsilon) {
    return (g, rate, state) -> g.mul(rate).div(state[0].addi(g.square()).sqrt().add(epsilon));
  }

  /** As DJL's MXNet engine has it, without a rate. */
  static Change adadelta(float rho, float epsilon) {
    return (g, rate, state) -> {
      NDArray root = average(state[0], rho, g.square()).add(epsilon).sqrt();
      NDArray change = state[1].add(epsilon).sqrt().div(root).mul(g);
      average(state[1], rho, change.square());
      return change;
    };
  }

  static Change rmsProp(float rho) {
    return (g, rate, state) ->
        g.mul(rate).div(average(state[0], rho, g.square()).sqrt().add(EPSILON));
  }

  static Change graves(float rho, float momentum, float epsilon) {
    return (g, rate, state) -> {
      NDArray variance = average(state[0], rho, g.square()).sub(average(state[1], rho, g).square());
      return state[2].muli(momentum).addi(g.mul(rate).div(variance.add(epsilon).sqrt()));
    };
  }

  private static NDArray average(NDArray mean, float rho, NDArray value) {
    return mean.muli(rho).addi(value.mul(1 - rho));
  }

  @Override
  public void update(String id, NDArray weight, NDArray grad) {
    NDArray g = grad.mul(rescaleGrad);
    g = (clipGrad < 0 ? g : g.clip(-clipGrad, clipGrad)).add(weight.mul(getWeightDecay()));
    NDArray[] state =
        states.computeIfAbsent(
            id, k -> new NDArray[] {grad.zerosLike(), grad.zerosLike(), grad.zerosLike()});
    weight.subi(change.of(g, tracker.getNewValue(updateCount(id)), state));
    weight.getGradient().muli(0);
  }
}
