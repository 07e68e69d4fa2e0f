package dev.lanestep.dl4j;

import java.util.Map;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.learning.GradientUpdater;
import org.nd4j.linalg.learning.config.AdaGrad;

/** DL4J's {@link AdaGrad}, stepped by a {@link BlockUpdater}. */
final class LanestepAdaGrad extends AdaGrad implements LanestepUpdater {
  private static final long serialVersionUID = 1;

  /** For DL4J's JSON reader. */
  LanestepAdaGrad() {}

  LanestepAdaGrad(AdaGrad settings) {
    super(settings.getLearningRate(), settings.getEpsilon());
    setLearningRateSchedule(settings.getLearningRateSchedule());
  }

  @Override
  public LanestepAdaGrad clone() {
    return new LanestepAdaGrad(this);
  }

  @Override
  public GradientUpdater<?> instantiate(INDArray state, boolean initialize) {
    return BlockUpdater.around(super.instantiate(state, initialize), Block.on(state, this));
  }

  @Override
  public GradientUpdater<?> instantiate(Map<String, INDArray> state, boolean initialize) {
    return BlockUpdater.around(super.instantiate(state, initialize), new Block(this));
  }
}
