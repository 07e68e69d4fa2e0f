package dev.lanestep.dl4j;

import java.util.Map;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.learning.GradientUpdater;
import org.nd4j.linalg.learning.config.Nesterovs;

/** DL4J's {@link Nesterovs}, stepped by a {@link BlockUpdater}. */
final class LanestepNesterovs extends Nesterovs implements LanestepUpdater {
  private static final long serialVersionUID = 1;

  /** For DL4J's JSON reader. */
  LanestepNesterovs() {}

  @SuppressWarnings("deprecation") // Read only to be refused.
  LanestepNesterovs(Nesterovs settings) {
    super(settings.getLearningRate(), settings.getMomentum());
    if (settings.getMomentumSchedule() != null && !settings.getMomentumSchedule().isEmpty()) {
      throw new IllegalArgumentException(
          "DL4J ignores a momentumSchedule that is a Map: pass a MapSchedule as momentumISchedule");
    }
    setLearningRateSchedule(settings.getLearningRateSchedule());
    setMomentumISchedule(settings.getMomentumISchedule());
  }

  @Override
  public LanestepNesterovs clone() {
    return new LanestepNesterovs(this);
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
