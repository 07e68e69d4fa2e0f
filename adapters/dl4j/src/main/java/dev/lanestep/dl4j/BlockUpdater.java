package dev.lanestep.dl4j;

import dev.lanestep.Updater;
import java.lang.System.Logger.Level;
import java.lang.ref.Reference;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.api.ops.impl.transforms.same.Negative;
import org.nd4j.linalg.factory.Nd4j;
import org.nd4j.linalg.learning.GradientUpdater;
import org.nd4j.linalg.learning.config.IUpdater;

/**
 * Overwrites the gradient of one block of parameters with its update. The state belongs to DL4J's
 * own updater, which lays it out and gives it its first values. Calls take turns.
 */
final class BlockUpdater<T extends IUpdater> implements GradientUpdater<T> {
  private static final AtomicBoolean WARNED = new AtomicBoolean();

  private final GradientUpdater<T> dl4j;
  private final Block block;
  private final NativeOperands operands = new NativeOperands(NativeOperands.LONGEST_PIECE);
  private @Nullable Formula lastFormula;
  private int lastThreads;
  private @Nullable Updater lastUpdater;

  private BlockUpdater(GradientUpdater<T> dl4j, Block block) {
    this.dl4j = dl4j;
    this.block = block;
  }

  static GradientUpdater<?> around(GradientUpdater<?> dl4j, Block block) {
    return new BlockUpdater<>(dl4j, block);
  }

  @Override
  public synchronized void applyUpdater(INDArray gradient, int iteration, int epoch) {
    try {
      step(gradient, iteration, epoch);
    } catch (RuntimeException | Error failure) {
      block.undoEarlierBlocks(iteration);
      throw failure;
    }
  }

  private void step(INDArray gradient, int iteration, int epoch) {
    Formula formula = Formula.of(getConfig(), iteration, epoch);
    Updater updater = updaterFor(formula);
    double rate = Formula.rate(getConfig(), iteration, epoch);
    INDArray[] arrays = withState(gradient, formula.stateKeys());
    block.prepareToUndo(Arrays.asList(arrays).subList(1, arrays.length), iteration, epoch);
    if (!NativeArrays.isWithinReach(gradient)) {
      updater.apply(iteration + 1L, rate); // With no operands, this only checks the rate.
      leaveToDl4j(gradient, arrays[1].shape(), iteration, epoch);
      return;
    }
    INDArray[] dense = new INDArray[arrays.length];
    for (int i = 0; i < arrays.length; i++) {
      dense[i] = NativeArrays.dense(arrays[i]);
    }
    INDArray[] used = formula.stateIsUpdate() ? Arrays.copyOf(dense, 1) : dense;
    try {
      updater.apply(iteration + 1L, rate, operands.of(used, formula.negatesState()));
    } finally {
      // ND4J frees an array's memory once the array has been collected.
      Reference.reachabilityFence(dense);
    }
    if (formula.stateIsUpdate()) {
      Nd4j.exec(new Negative(dense[0].reshape('c', dense[1].shape()), dense[1]));
    }
    for (int i = 0; i < arrays.length; i++) {
      NativeArrays.copyBack(dense[i], arrays[i]);
    }
  }

  /** The gradient, then the state, all checked. */
  private INDArray[] withState(INDArray gradient, List<String> keys) {
    NativeArrays.checkAlive("gradient", gradient);
    Map<String, INDArray> state = getState();
    INDArray[] arrays = new INDArray[1 + keys.size()];
    arrays[0] = gradient;
    for (int i = 0; i < keys.size(); i++) {
      INDArray array = state.get(keys.get(i));
      if (array == null) {
        throw new IllegalStateException("The updater has no state " + keys.get(i));
      }
      NativeArrays.checkAlive("updater state", array);
      NativeArrays.checkAlike(gradient, array);
      arrays[1 + i] = array;
    }
    return arrays;
  }

  private Updater updaterFor(Formula formula) {
    int threads = Nd4j.getEnvironment().maxMasterThreads();
    if (lastUpdater == null || !formula.equals(lastFormula) || threads != lastThreads) {
      lastUpdater = Updater.of(formula.rule()).withThreads(threads);
      lastThreads = threads;
      lastFormula = formula;
    }
    return lastUpdater;
  }

  private void leaveToDl4j(INDArray gradient, long[] stateShape, int iteration, int epoch) {
    if (!WARNED.getAndSet(true)) {
      System.getLogger(LanestepUpdater.class.getName())
          .log(
              Level.WARNING,
              "Lanestep steps FLOAT and DOUBLE on NATIVE_CPU, so DL4J''s own code steps {0} on {1}",
              gradient.dataType(),
              Nd4j.getExecutioner().type());
    }
    // Given another layout or shape, DL4J may reshape by copying, and then update only the copy.
    INDArray dense = NativeArrays.dense(gradient);
    long bad = NativeArrays.countNonFinite(dense);
    if (bad > 0) {
      throw new ArithmeticException(bad + " elements of the gradient are not finite");
    }
    dl4j.applyUpdater(dense.reshape('c', stateShape), iteration, epoch);
    NativeArrays.copyBack(dense, gradient);
  }

  @Override
  public T getConfig() {
    return dl4j.getConfig();
  }

  @Override
  public synchronized Map<String, INDArray> getState() {
    return dl4j.getState();
  }

  @Override
  public synchronized void setState(Map<String, INDArray> state, boolean initialize) {
    dl4j.setState(state, initialize);
  }

  @Override
  public synchronized void setStateViewArray(
      INDArray view, long[] shape, char order, boolean initialize) {
    dl4j.setStateViewArray(view, shape, order, initialize);
  }
}
