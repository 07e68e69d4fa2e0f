package dev.lanestep.dl4j;

import java.util.Map;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.learning.GradientUpdater;
import org.nd4j.linalg.learning.config.Nadam;

/** DL4J's {@link Nadam}, stepped by a {@link BlockUpdater}. */
final class LanestepNadam extends Nadam implements LanestepUpdater {
  private static final long serialVersionUID = 1;

  /** For DL4J's JSON reader. */
  LanestepNadam() {}

  LanestepNadam(Nadam settings) {
    super(
        settings.getLearningRate(),
        settings.getBeta1(),
        settings.getBeta2(),
        settings.getEpsilon());
    setLearningRateSchedule(settings.getLearningRateSchedule());
  }

  @Override
  public LanestepNadam clone() {
    return new LanestepNadam(this);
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
