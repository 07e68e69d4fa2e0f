package dev.lanestep.dl4j;

import java.util.Map;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.learning.GradientUpdater;
import org.nd4j.linalg.learning.config.AdaDelta;

/** DL4J's {@link AdaDelta}, stepped by a {@link BlockUpdater}. */
final class LanestepAdaDelta extends AdaDelta implements LanestepUpdater {
  private static final long serialVersionUID = 1;

  /** For DL4J's JSON reader. */
  LanestepAdaDelta() {}

  LanestepAdaDelta(AdaDelta settings) {
    super(settings.getRho(), settings.getEpsilon());
  }

  @Override
  public LanestepAdaDelta clone() {
    return new LanestepAdaDelta(this);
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
