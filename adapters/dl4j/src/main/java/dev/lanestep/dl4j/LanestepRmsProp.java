package dev.lanestep.dl4j;

import java.util.Map;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.learning.GradientUpdater;
import org.nd4j.linalg.learning.config.RmsProp;

/** DL4J's {@link RmsProp}, stepped by a {@link BlockUpdater}. */
final class LanestepRmsProp extends RmsProp implements LanestepUpdater {
  private static final long serialVersionUID = 1;

  /** For DL4J's JSON reader. */
  LanestepRmsProp() {}

  LanestepRmsProp(RmsProp settings) {
    super(settings.getLearningRate(), settings.getRmsDecay(), settings.getEpsilon());
    setLearningRateSchedule(settings.getLearningRateSchedule());
  }

  @Override
  public LanestepRmsProp clone() {
    return new LanestepRmsProp(this);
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
